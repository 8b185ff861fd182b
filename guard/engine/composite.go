package engine

import (
	"context"
	"errors"
	"sync"

	"sentinel/guard/policy"
)

// composite asks several engines. The strongest action wins, and one engine's
// failure does not lose another's verdict.
type composite struct {
	children            []Engine
	firstDeny, parallel bool
}

func (b *builder) composite(settings policy.Engine) (Engine, error) {
	c := &composite{firstDeny: settings.Strategy == "first_deny", parallel: settings.Parallel}
	for _, child := range settings.Children {
		e, err := b.build(child)
		if err != nil {
			return nil, err
		}
		c.children = append(c.children, e)
	}
	return c, nil
}

func (c *composite) Request(ctx context.Context, t Turn) (Verdict, error) {
	return c.ask(ctx, t, Engine.Request)
}

func (c *composite) Response(ctx context.Context, t Turn) (Verdict, error) {
	return c.ask(ctx, t, Engine.Response)
}

func (c *composite) ask(ctx context.Context, t Turn, check func(Engine, context.Context, Turn) (Verdict, error)) (all Verdict, _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	denied := errors.New("another engine has denied the call")
	verdicts, errs := make([]Verdict, len(c.children)), make([]error, len(c.children))
	t.Request.Messages()
	var running sync.WaitGroup
	for i, child := range c.children {
		run := func() {
			verdicts[i], errs[i] = Safely(func() (Verdict, error) { return check(child, ctx, t) })
			if errors.Is(context.Cause(ctx), denied) {
				errs[i] = nil
			} else if c.firstDeny && verdicts[i].Action() == Block {
				cancel(denied)
			}
		}
		if c.parallel {
			running.Go(run)
		} else if !errors.Is(context.Cause(ctx), denied) {
			run()
		}
	}
	running.Wait()
	for _, verdict := range verdicts {
		all.Add(verdict)
	}
	return all, errors.Join(errs...)
}

func (c *composite) Watch(t Turn) (all Watch) {
	for _, child := range c.children {
		all = all.with(child.Watch(t))
	}
	return all
}

func (c *composite) Warm(ctx context.Context) (err error) {
	for _, child := range c.children {
		err = errors.Join(err, child.Warm(ctx))
	}
	return err
}

func (c *composite) Close() {
	for _, child := range c.children {
		child.Close()
	}
}

func (c *composite) Places(stored Places) (places Places) {
	for _, child := range c.children {
		places = append(places, child.Places(stored)...)
	}
	return places
}
