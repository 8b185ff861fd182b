package llm

import (
	"fmt"
	"strings"
	"unicode"
)

const codeCutPrompt = "prompt_cut"

// cutPrompt notices a server of the operator's that dropped part of the prompt to fit its
// context, as Ollama does with no error: it then reports fewer tokens than the text could have.
func (x *exchange) cutPrompt(reported int) error {
	words, size := 0, 0
	for _, m := range x.request.Messages {
		size += len(m.Content)
		for range strings.FieldsFuncSeq(m.Content, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			words++
		}
	}
	const shortestContext, mostBytesInToken = 1024, 6
	if least := min(words, size/mostBytesInToken); x.model.route.KeyVariable == "" && reported >= shortestContext && reported < least {
		return &ProviderError{Model: x.model.name, Code: codeCutPrompt, Message: fmt.Sprintf(
			"its server read %d tokens of a prompt of more than %d: give it a context of 32,000 or more, as with OLLAMA_CONTEXT_LENGTH", reported, least)}
	}
	return nil
}
