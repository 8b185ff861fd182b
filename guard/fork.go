package guard

import (
	"context"
	"crypto/sha256"
	"slices"

	"sentinel/guard/chat"
	"sentinel/guard/session"
)

// fork records the choices that a client might take in place of the first. A session with no ID is told by its messages anyway.
func (c *Call) fork() *session.Fork {
	if c.anonymous || len(c.turn.Replies) < 2 {
		return nil
	}
	fork, first := &session.Fork{From: c.turn.Places}, markOf(c.turn.Replies[0])
	for _, reply := range c.turn.Replies[1:] {
		if mark := markOf(reply); mark != first {
			fork.Others = append(fork.Others, mark)
		}
	}
	return fork
}

// follow moves the call to the choice that its request continues, if that was not the first.
func (c *Call) follow(ctx context.Context, fork *session.Fork) (err error) {
	if fork == nil {
		return nil
	}
	for _, m := range slices.Backward(c.request.Messages()) {
		if m.Role != "assistant" {
			continue
		}
		if slices.Contains(fork.Others, markOf(m)) {
			c.turn.Places = c.guard.engine.Places(fork.From)
			_, err = c.retrace(ctx, m)
		}
		break
	}
	return err
}

func markOf(reply chat.Message) string {
	who := identity{hash: sha256.New()}
	who.add(reply)
	return who.mark()
}
