package engine

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
	"sentinel/internal/llm"
)

// consultant is a model that an engine asks for JSON.
type consultant struct {
	policy.Model
	client *llm.Client
	log    *slog.Logger
	level  slog.Level
}

func (b *builder) consultant(model policy.Model) (consultant, error) {
	client, err := b.Model(model.ID)
	return consultant{model, client, b.Log, slog.LevelDebug}, err
}

func (c consultant) ask(ctx context.Context, system, user string, into any) error {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout.Duration())
		defer cancel()
	}
	_, err := c.client.JSON(ctx, llm.Question{System: system, User: user, MaxTokens: c.MaxTokens, Temperature: c.Temperature}, into)
	if c.log.Enabled(ctx, c.level) {
		c.log.Log(ctx, c.level, "asked a model", "model", c.client.Model(), "question", c.client.Mask(user), "answer", asJSON(into))
	}
	return err
}

// asJSON quotes foreign text, so that none of it can pass for a part of the prompt.
func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

type quoted struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// transcriptSize bounds the context that a model is shown. The text under review is never cut.
const transcriptSize = 60_000

// transcript quotes the system messages and as many of the latest others as fit.
func transcript(messages []chat.Message) (lines []quoted) {
	room, dropped := transcriptSize, false
	for _, m := range slices.Backward(messages) {
		text := m.String()
		if len(text) > transcriptSize/4 {
			text = text[:transcriptSize/8] + " [...] " + text[len(text)-transcriptSize/8:]
		}
		instructs := m.Role == "system" || m.Role == "developer"
		if room >= len(text) && !dropped || instructs && room > -transcriptSize/2 {
			lines, room = append(lines, quoted{m.Role, text}), room-len(text)-len(m.Role)-len(`{"role":"","content":""}`)
		} else if !dropped {
			lines, dropped = append(lines, quoted{"note", "earlier messages are left out"}), true
		}
	}
	slices.Reverse(lines)
	return lines
}
