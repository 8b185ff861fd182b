package llm

import (
	"cmp"
	"encoding/json"
	"strings"
)

type anthropicTurn struct {
	Role    string `json:"role"`
	Content []any  `json:"content"`
}

// anthropicTurns writes a conversation for Anthropic, which wants a turn's
// thinking and all its tool calls back, and their results in one turn.
// langchaingo keeps only the first part of each message.
func anthropicTurns(messages []Message, thinking bool) (turns []anthropicTurn) {
	for _, m := range messages {
		role, blocks := User, m.blocks(thinking)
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

func (m Message) blocks(thinking bool) (blocks []any) {
	type block = map[string]any
	if m.Role == ToolResult {
		return []any{block{"type": "tool_result", "tool_use_id": m.ToolCallID, "content": cmp.Or(m.Content, noResult)}}
	}
	if thinking && len(m.Native) > 0 {
		for _, native := range m.Native {
			blocks = append(blocks, native)
		}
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

// nativeBlocks gives the content of an Anthropic response as it came.
func nativeBlocks(body []byte) []json.RawMessage {
	var response struct{ Content []json.RawMessage }
	_ = json.Unmarshal(body, &response) // another provider's response has none
	return response.Content
}
