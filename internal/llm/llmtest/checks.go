package llmtest

import "regexp"

var checkNote = regexp.MustCompile(`(?m)^\^ .*\bcheck (\d+)$`)

// Checks answers every check on the checklist of a review of the code.
func Checks(r Request) (answers []string) {
	for _, match := range checkNote.FindAllStringSubmatch(r.Text(), -1) {
		answers = append(answers, match[1]+" sound")
	}
	return answers
}
