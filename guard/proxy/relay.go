package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"sentinel/guard"
	"sentinel/guard/chat"
	"sentinel/guard/engine"
)

// maxHeld bounds the events that wait for a verdict.
const maxHeld = 2 * chat.MaxBody

// relay passes a stream on as it comes, but for text that could still become a match of a blocking pattern.
// From a match, a tool call or a choice's end, it holds every event until the whole has been checked.
// It sends no status before there is something to say, so that a block can still be one.
type relay struct {
	proxy  *Proxy
	w      http.ResponseWriter
	answer *http.Response
	call   *guard.Call
	watch  engine.Watch

	stream             chat.Stream
	held               []chat.Event
	heldSize, released int // in bytes; in events
	holding, started   bool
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
		r.release(len(r.held))
		r.flush()
		_, _ = source.Discard(1) // meeting the end lets the connection be used again
	}
}

// read returns nil at the stream's end.
func (r *relay) read(source *bufio.Reader) error {
	for spoken := false; ; {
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
		r.holding, spoken = r.holding || kind == chat.Decisive, spoken || kind != chat.Empty
		if r.holding {
			continue
		}
		for _, piece := range r.stream.Pieces {
			r.watch.Feed(r.released+len(r.held)-1, piece)
		}
		if free := min(r.watch.FirstHeld()-r.released, len(r.held)); spoken && free > 0 {
			r.release(free)
		}
	}
}

// release sends the first n of the held events.
func (r *relay) release(n int) {
	if !r.started {
		copyHeader(r.w.Header(), r.answer.Header)
		r.w.WriteHeader(r.answer.StatusCode)
	}
	for _, event := range r.held[:n] {
		_, _ = r.w.Write(event) // a client that has gone ends the request's context, and so the read
		r.heldSize -= len(event)
	}
	r.held, r.released, r.started = slices.Delete(r.held, 0, n), r.released+n, true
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

// fail uses the event that clients raise as an error, once the status has gone.
func (r *relay) fail(p problem) {
	switch {
	case !r.started:
		p.write(r.w)
	case r.stream.API == chat.Completions{}:
		fmt.Fprintf(r.w, "data: %s\n\n", p.body())
	default:
		fmt.Fprintf(r.w, "event: error\ndata: %s\n\n", p.body())
	}
}
