package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"sentinel/guard/chat"
	"sentinel/guard/engine"
	"sentinel/guard/session"
	"sentinel/internal/inert"
)

// Call is one model call between its request and its replies.
type Call struct {
	identity
	guard   *Guard
	request *chat.Request
	// stored is the session's places as they were read, and turn has those to go by.
	stored engine.Places
	turn   engine.Turn
	// chained is set when the client names no session, and the provider keeps the conversation. Twin
	// is then the session by the reply's ID, if this one goes by the request's messages.
	chained bool
	twin    *Call
}

// Begin checks a request and adds any guidance to it. A session belongs to its
// client: another's with the same ID is another session. With no ID, the
// request's own messages say which conversation it continues.
func (g *Guard) Begin(ctx context.Context, client, id string, request *chat.Request) (*Call, Outcome) {
	ctx, cancel := withTimeout(ctx, g.Config.Timeout.Duration())
	defer cancel()
	c := &Call{identity: identify(client, cmp.Or(id, request.Previous), request), guard: g, request: request, chained: id == "" && (request.Stored || request.Previous != "")}
	pending, loadErr := c.load(ctx)
	verdict, checkErr := engine.Safely(func() (engine.Verdict, error) { return g.engine.Request(ctx, c.turn) })
	for i, text := range verdict.Rewrites {
		request.Rewrite(i, text)
	}
	o := Outcome{Violations: verdict.Violations, Refusal: refusal(verdict.Violations)}
	var storeErr error
	if len(pending)+len(o.Violations) > 0 {
		storeErr = c.guide(ctx, pending, &o)
	}
	return c, c.conclude(ctx, o, errors.Join(loadErr, checkErr, storeErr))
}

// load finds where the session stands, and the guidance that it is owed. What the
// store does not know, or cannot tell, is worked out from the request's messages.
func (c *Call) load(ctx context.Context) (pending []session.Guidance, err error) {
	var s session.Session
	if c.key != "" {
		s, err = c.guard.Store.Get(ctx, c.key)
	}
	c.stored = s.Places
	c.turn = engine.Turn{Request: c.request, Number: s.Turns + 1, Places: c.guard.engine.Places(s.Places)}
	pending = slices.DeleteFunc(slices.Clone(s.Pending), func(g session.Guidance) bool { return !c.continues(g.After) })
	if s.Turns > 0 && s.Tip == c.tip() {
		return pending, errors.Join(err, c.follow(ctx, s.Fork))
	}
	owed, replayErr := c.replay(ctx)
	return merge(pending, owed), errors.Join(err, replayErr)
}

// replay goes over the conversation's earlier replies. Their violations were
// reported in their time; only the last one's guidance is still owed.
func (c *Call) replay(ctx context.Context) (owed []session.Guidance, err error) {
	c.turn.Number, c.turn.Places = 1, c.guard.engine.Places(nil)
	for _, m := range c.request.Messages() {
		if m.Role != "assistant" {
			continue
		}
		if err != nil && ctx.Err() != nil {
			m.Text = "" // there is time left only for the tool calls
		}
		verdict, failure := c.retrace(ctx, m)
		if c.turn.Number, owed = c.turn.Number+1, guidance(verdict.Violations, "", false); err == nil {
			err = failure
		}
	}
	return owed, err
}

// retrace moves the call's places over an earlier reply.
func (c *Call) retrace(ctx context.Context, reply chat.Message) (engine.Verdict, error) {
	earlier := c.turn
	earlier.Replay, earlier.Replies = true, []chat.Message{reply}
	verdict, err := engine.Safely(func() (engine.Verdict, error) { return c.guard.engine.Response(ctx, earlier) })
	if verdict.Action() != engine.Block {
		c.turn.Places = c.turn.Places.With(verdict.Places)
	}
	return verdict, err
}

// Watch says what of a streamed reply must be held until Finish.
func (c *Call) Watch() engine.Watch {
	if c.guard.Config.Hold {
		return engine.Watch{All: true}
	}
	return c.guard.engine.Watch(c.turn)
}

// rechecks bounds how often replies are checked again because another call moved the session meanwhile.
const rechecks = 3

// Finish checks the replies and, unless they are refused, moves the session on.
// Unread says why the provider's answer may hold more than the replies, and refuses it whatever fail_open says.
func (c *Call) Finish(ctx context.Context, replies []chat.Message, unread error) Outcome {
	ctx, cancel := withTimeout(ctx, c.guard.Config.Timeout.Duration())
	defer cancel()
	c.turn.Replies = replies
	earlier := c.tip()
	c.extend(replies)
	for try := 0; ; try++ {
		verdict, err := engine.Safely(func() (engine.Verdict, error) { return c.guard.engine.Response(ctx, c.turn) })
		err = errors.Join(unread, err)
		o := Outcome{Violations: verdict.Violations, Rewrites: verdict.Rewrites, Refusal: refusal(verdict.Violations)}
		if o.Refusal == nil && unread != nil {
			o.Refusal = &Unchecked{unread}
		}
		delivered := o.Refusal == nil && (err == nil || c.guard.Config.FailOpen)
		if delivered && c.chained && len(replies) > 0 && replies[0].ID != "" {
			err = errors.Join(err, c.chain(ctx, replies[0].ID, verdict))
		}
		stale, storeErr := c.commit(ctx, verdict, delivered, earlier, try < rechecks)
		if stale {
			continue
		}
		if delivered {
			c.turn.Places = c.turn.Places.With(verdict.Places)
			err = errors.Join(err, c.postpone(ctx, verdict.Later))
		}
		return c.conclude(ctx, o, errors.Join(err, storeErr))
	}
}

// chain keeps the session under its reply's ID, by which the next request may continue it. The session
// of the reply before stays as it was, since a client may go on from there again.
func (c *Call) chain(ctx context.Context, reply string, verdict engine.Verdict) error {
	if !c.anonymous {
		c.identity, c.stored = identify(c.client, reply, c.request), nil
		return nil
	}
	c.twin = &Call{identity: identify(c.client, reply, c.request), guard: c.guard, request: c.request, turn: c.turn}
	_, err := c.twin.commit(ctx, verdict, true, "", false)
	return err
}

// commit stores a verdict. If mayRetry and the session has moved since it was
// read, it stores nothing and takes up the new places instead.
func (c *Call) commit(ctx context.Context, verdict engine.Verdict, delivered bool, earlier string, mayRetry bool) (stale bool, err error) {
	var latest session.Session
	err = c.update(ctx, func(s session.Session) session.Session {
		latest = s
		if stale = mayRetry && !c.anonymous && s.Turns > 0 && !reflect.DeepEqual(s.Places, c.stored); stale {
			return s
		}
		if !delivered {
			if s.Turns == 0 {
				s.Places = c.turn.Places
			}
			return c.note(s, verdict.Violations, earlier, false)
		}
		if c.anonymous {
			s.Turns = 0
		}
		s.Fork = c.fork()
		s.Turns, s.Places, s.Tip = max(s.Turns+1, c.turn.Number), c.turn.Places.With(verdict.Places), c.tip()
		return c.note(s, verdict.Violations, c.tip(), false)
	})
	if stale = stale && err == nil; stale {
		c.stored, c.turn.Places = latest.Places, c.guard.engine.Places(latest.Places)
	}
	return stale, err
}

// storeTimeout bounds a write that must be made even though the check ran out of time.
const storeTimeout = 5 * time.Second

func (c *Call) update(ctx context.Context, change func(session.Session) session.Session) error {
	if c.key == "" {
		return nil
	}
	ctx, cancel := withTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return c.guard.Store.Update(ctx, c.key, func(s session.Session) session.Session {
		s.Client, s.ID = c.client, c.id
		return change(s)
	})
}

// postpone makes checks after the reply is delivered. What they find falls on the session's next request.
func (c *Call) postpone(ctx context.Context, checks []func(context.Context) (engine.Verdict, error)) error {
	g := c.guard
	for _, check := range checks {
		select {
		case g.backlog <- struct{}{}:
		default:
			return errors.New("too many replies are waiting for the judge")
		}
		g.later.Go(func() {
			defer func() { <-g.backlog }()
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), g.Config.Timeout.Duration())
			defer cancel()
			defer context.AfterFunc(g.life, cancel)()
			c.checkLate(ctx, check)
		})
	}
	return nil
}

func (c *Call) checkLate(ctx context.Context, check func(context.Context) (engine.Verdict, error)) {
	verdict, err := engine.Safely(func() (engine.Verdict, error) { return check(ctx) })
	missed := err != nil
	for at := c; at != nil && (missed || len(verdict.Violations) > 0); at = at.twin {
		err = errors.Join(err, at.update(ctx, func(s session.Session) session.Session {
			if missed {
				s.Pending = merge(s.Pending, []session.Guidance{{Missed: true, After: at.tip()}})
			}
			return at.note(s, verdict.Violations, at.tip(), true)
		}))
	}
	c.conclude(ctx, Outcome{Violations: verdict.Violations}, err)
}

// conclude applies fail_open, and records and reports the outcome.
func (c *Call) conclude(ctx context.Context, o Outcome, failure error) Outcome {
	g := c.guard
	if errors.Is(failure, context.DeadlineExceeded) {
		failure = fmt.Errorf("%w: allow more time with check_timeout (now %s), or with the model's own timeout", failure, g.Config.Timeout.Duration())
	}
	o.Session, o.State, o.Failure = c.id, c.turn.Places.State(), failure
	if failure != nil {
		g.Log.WarnContext(ctx, "a check failed", "session", c.id, "error", failure)
		if o.Refusal == nil && !g.Config.FailOpen {
			o.Refusal = &Unchecked{failure}
		}
	}
	for _, v := range o.Violations {
		g.Log.InfoContext(ctx, "violation", "session", c.id, "rule", v.Rule, "action", v.Action)
		err := g.Store.Record(context.WithoutCancel(ctx), session.Violation{
			Time: time.Now(), Client: c.client, Session: c.id,
			Engine: v.Engine, Rule: v.Rule, Severity: v.Severity, Action: v.Action.String(), Message: inert.Clip(v.Message, 600),
		})
		if err != nil {
			g.Log.WarnContext(ctx, "a violation was not recorded", "error", err)
		}
	}
	if g.Observe != nil {
		g.Observe(ctx, o)
	}
	return o
}
