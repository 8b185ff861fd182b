package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"sentinel/guard"
	"sentinel/guard/chat"
)

// maxHeld bounds the events that wait for a verdict.
const maxHeld = 2 * chat.MaxBody

// relay passes a stream on as it comes, until a tool call, a choice's end or
// suspect words. From there it holds every event until the whole has been checked.
// It sends no status before there is something to say, so that a block can still be one.
type relay struct {
	proxy  *Proxy
	w      http.ResponseWriter
	answer *http.Response
	call   *guard.Call
	watch  func(tail string) bool

	stream           chat.Stream
	held             []chat.Event
	heldSize         int
	holding, started bool
}

func (r *relay) run(ctx context.Context, source *bufio.Reader) {
	if err := r.read(source); err != nil {
		r.abandon(ctx, err)
		return
	}
	var unread error
	if r.stream.Unreadable {
		unread = chat.ErrUnreadable
	}
	outcome := r.call.Finish(ctx, r.stream.Replies(), unread)
	switch {
	case !r.started && !r.proxy.report(r.w, outcome):
	case outcome.Refusal != nil:
		r.fail(refused(outcome.Refusal))
	default:
		r.stream.Rewrite(r.held, outcome.Rewrites)
		if outcome.Failure != nil {
			r.w.Header().Set(http.TrailerPrefix+"X-Sentinel-Unchecked", "true")
		}
		r.release()
		r.flush()
		_, _ = source.Discard(1) // meeting the end lets the connection be used again
	}
}

// read returns nil at the stream's end.
func (r *relay) read(source *bufio.Reader) error {
	for r.holding = r.watch(""); ; {
		if waiting, _ := source.Peek(source.Buffered()); r.started && !bytes.Contains(waiting, []byte("\n\n")) {
			r.flush()
		}
		event, readErr := chat.ReadEvent(source)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		kind, err := r.stream.Add(event)
		if r.held, r.heldSize = append(r.held, event), r.heldSize+len(event); r.heldSize > maxHeld {
			return chat.ErrTooLarge
		}
		if err != nil || readErr != nil || kind == chat.Done {
			return err
		}
		r.holding = r.holding || kind == chat.Decisive || kind == chat.Words && r.watch(r.stream.Tail)
		if !r.holding && (r.started || kind != chat.Empty) {
			r.release()
		}
	}
}

func (r *relay) release() {
	if !r.started {
		copyHeader(r.w.Header(), r.answer.Header)
		r.w.WriteHeader(r.answer.StatusCode)
	}
	for _, event := range r.held {
		_, _ = r.w.Write(event) // a client that has gone ends the request's context, and so the read
	}
	r.held, r.heldSize, r.started = nil, 0, true
}

func (r *relay) flush() { _ = http.NewResponseController(r.w).Flush() }

// abandon ends a stream that broke. What was held is dropped, and the text that
// was delivered is still checked, so that hanging up hides nothing from the policy.
func (r *relay) abandon(ctx context.Context, cause error) {
	r.fail(r.proxy.unreachable(ctx, cause))
	if r.started {
		replies := r.stream.Replies()
		for i := range replies {
			replies[i].Calls = nil
		}
		r.call.Finish(context.WithoutCancel(ctx), replies, nil)
	}
}

// fail uses the event that OpenAI's clients raise as an error, once the status has gone.
func (r *relay) fail(p problem) {
	if r.started {
		fmt.Fprintf(r.w, "data: %s\n\n", p.body())
	} else {
		p.write(r.w)
	}
}
