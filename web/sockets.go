package web

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"sentinel/internal/store"
	"sentinel/service"
)

const (
	// lookEvery bounds the delay when a notice is lost with Redis.
	lookEvery = 2 * time.Second
	// pingEvery keeps proxies from closing a quiet socket.
	pingEvery    = 25 * time.Second
	sendPatience = 30 * time.Second
	eventsARead  = 500
)

// feed sends what is new to the viewer, and reports whether that was the last.
type feed func(ctx context.Context, viewer store.Viewer, send func(any) error) (done bool, err error)

// socket runs a feed on each notice of the topic. The viewer is read anew each
// time, so that signing out or losing a repository ends the socket too.
func (s *Server) socket(c call, topic service.Topic, next feed) (any, error) {
	if c.Header.Get("Upgrade") == "" {
		return nil, refusal{http.StatusUpgradeRequired, "this route is a WebSocket"}
	}
	options := &websocket.AcceptOptions{}
	if s.public != nil {
		options.OriginPatterns = []string{s.public.String()}
	}
	conn, err := websocket.Accept(c.w, c.Request, options) // it refuses other origins, and answers itself
	if err != nil {
		return answered{}, nil
	}
	defer conn.CloseNow() //nolint:errcheck // it has usually been closed
	code, reason := websocket.StatusNormalClosure, ""
	if err := s.pump(conn.CloseRead(c.Context()), c.Request, conn, topic, next); err != nil {
		code, reason = websocket.StatusTryAgainLater, "connect again"
		if errors.Is(err, ErrSignedOut) || errors.Is(err, store.ErrNotFound) {
			code, reason = websocket.StatusPolicyViolation, "this is no longer yours to see"
		}
	}
	conn.Close(code, reason)
	return answered{}, nil
}

func (s *Server) pump(ctx context.Context, r *http.Request, conn *websocket.Conn, topic service.Topic, next feed) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	patiently := func(do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, sendPatience)
		defer cancel()
		return do(ctx)
	}
	send := func(message any) error {
		return patiently(func(ctx context.Context) error { return wsjson.Write(ctx, conn, message) })
	}
	notices, look, ping := s.Listen(ctx, topic), time.Tick(lookEvery), time.Tick(pingEvery)
	for {
		viewer, err := s.Viewer(r)
		if err != nil {
			return err
		}
		if done, err := next(ctx, viewer, send); done || err != nil {
			return err
		}
		select {
		case <-notices:
		case <-look:
		case <-ping:
			err = patiently(conn.Ping)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

func (s *Server) auditEvents(c call) (any, error) {
	id, q := c.PathValue("id"), &query{call: c}
	after := q.number("after", 0, math.MaxInt32)
	if _, err := s.Store.Audit(c.Context(), c.viewer.Scope, id); err != nil || q.err != nil {
		return nil, cmp.Or(err, q.err)
	}
	return s.socket(c, service.AuditTopic(id), func(ctx context.Context, viewer store.Viewer, send func(any) error) (bool, error) {
		a, err := s.Store.Audit(ctx, viewer.Scope, id) // before the events, so that an ended audit's are all read
		for more := true; more && err == nil; {
			var events []store.Event
			events, err = s.Store.Events(ctx, viewer.Scope, id, after, eventsARead)
			for _, e := range events {
				e.Text = service.NameSettings(e.Text)
				if err := send(e); err != nil {
					return false, err
				}
				after = e.Seq
			}
			more = len(events) == eventsARead
		}
		return a.State.Ended(), err
	})
}

func (s *Server) switchEvents(c call) (any, error) {
	var sent time.Time
	return s.socket(c, service.SwitchTopic, func(ctx context.Context, _ store.Viewer, send func(any) error) (bool, error) {
		setting, err := s.Store.Switch(ctx)
		if err != nil || setting.At.Equal(sent) {
			return false, err
		}
		sent = setting.At
		return false, send(setting)
	})
}
