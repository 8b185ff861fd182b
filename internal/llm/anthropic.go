package llm

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

type block = map[string]any

type anthropicTurn struct {
	Role    string `json:"role"`
	Content []any  `json:"content"`
}

// forAnthropic replaces the conversation, since langchaingo keeps only the first part of each message.
func (x *exchange) forAnthropic(body []byte, refused uint32) []byte {
	signer := x.model.name
	if refused&noThinkingBlocks != 0 {
		signer = ""
	}
	turns := anthropicTurns(x.request.Messages, signer)
	if x.request.Continues && refused&noPromptCache == 0 {
		body = markForCache(body, turns)
	}
	body, _ = sjson.SetBytes(body, "messages", turns)
	return body
}

// markForCache has Anthropic keep two prefixes for five minutes: the tools and
// instructions, which an agent's other conversations share, and all so far,
// with which the next turn starts.
func markForCache(body []byte, turns []anthropicTurn) []byte {
	mark := block{"type": "ephemeral"}
	if system := gjson.GetBytes(body, "system").Str; system != "" {
		body, _ = sjson.SetBytes(body, "system", []block{{"type": "text", "text": system, "cache_control": mark}})
	}
	if len(turns) > 0 {
		content := turns[len(turns)-1].Content
		if last, ok := content[len(content)-1].(block); ok {
			last["cache_control"] = mark
		}
	}
	return body
}

// anthropicTurns puts all of a turn's tool calls in one message, and their
// results in the next. The signer's own turns go back with their thinking.
func anthropicTurns(messages []Message, signer string) (turns []anthropicTurn) {
	for _, m := range messages {
		role, blocks := User, m.blocks(signer)
		if m.Role == Assistant {
			role = Assistant
		}
		switch last := len(turns) - 1; {
		case m.Role == System || len(blocks) == 0:
		case last >= 0 && turns[last].Role == role:
			turns[last].Content = append(turns[last].Content, blocks...)
		default:
			turns = append(turns, anthropicTurn{role, blocks})
		}
	}
	return turns
}

// blocks leaves out blank text, which Anthropic sometimes writes and never takes.
func (m Message) blocks(signer string) (blocks []any) {
	if m.Role == ToolResult {
		return []any{block{"type": "tool_result", "tool_use_id": m.ToolCallID, "content": cmp.Or(m.Content, nothing)}}
	}
	for _, b := range m.original.by(signer).Array() {
		if b.Get("type").Str != "text" || strings.TrimSpace(b.Get("text").Str) != "" {
			blocks = append(blocks, json.RawMessage(b.Raw))
		}
	}
	if blocks != nil {
		return blocks
	}
	if strings.TrimSpace(m.Content) != "" {
		blocks = append(blocks, block{"type": "text", "text": m.Content})
	}
	for _, call := range m.ToolCalls {
		blocks = append(blocks, block{"type": "tool_use", "id": call.ID, "name": call.Function.Name, "input": json.RawMessage(call.replayed().Arguments)})
	}
	return blocks
}
