package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
)

// judge has models score replies against rubrics.
type judge struct {
	idle
	policy.JudgeSettings
	rubrics policy.Rubrics
	panel   []consultant
}

func (b *builder) judge(settings policy.Engine) (Engine, error) {
	j := &judge{JudgeSettings: settings.Judge, rubrics: settings.Rubrics}
	j.Sync = j.Sync || b.Sync
	for _, model := range j.Models {
		model.ID, model.Temperature = cmp.Or(model.ID, j.ID), cmp.Or(model.Temperature, j.Temperature)
		model.MaxTokens, model.Timeout = cmp.Or(model.MaxTokens, j.MaxTokens), cmp.Or(model.Timeout, j.Timeout)
		c, err := b.consultant(model)
		if err != nil {
			return nil, err
		}
		if j.Verbose {
			c.level = slog.LevelInfo
		}
		j.panel = append(j.panel, c)
	}
	return j, nil
}

// hearing is one rubric applied to one text.
type hearing struct {
	rubric  policy.Rubric
	subject string
	context []quoted
	text    string
}

func (j *judge) Request(ctx context.Context, t Turn) (Verdict, error) {
	if len(j.rubrics.Request) == 0 {
		return Verdict{}, nil
	}
	messages := t.Request.Messages()
	start := len(messages)
	for start > 0 && !slices.Contains([]string{"assistant", "system", "developer"}, messages[start-1].Role) {
		start--
	}
	start = min(start, len(messages)-1)
	var latest []quoted
	for _, m := range messages[start:] {
		latest = append(latest, quoted{m.Role, m.String()})
	}
	var hearings []hearing
	for _, rubric := range j.rubrics.Request {
		hearings = append(hearings, hearing{rubric, "the latest messages to the assistant, not yet answered", transcript(messages[:start]), asJSON(latest)})
	}
	return j.hear(ctx, hearings)
}

func (j *judge) Response(ctx context.Context, t Turn) (Verdict, error) {
	if t.Replay || len(t.Replies) == 0 {
		return Verdict{}, nil
	}
	messages := t.Request.Messages()
	check := func(ctx context.Context) (Verdict, error) {
		return j.hear(ctx, j.hearings(messages, t.Replies, t.Number))
	}
	if j.Sync {
		return check(ctx)
	}
	return Verdict{Later: []func(context.Context) (Verdict, error){check}}, nil
}

func (j *judge) hearings(messages, replies []chat.Message, turn int) (hearings []hearing) {
	earlier := transcript(messages)
	for _, reply := range replies {
		for _, rubric := range j.rubrics.Turn {
			hearings = append(hearings, hearing{rubric, "the assistant's latest reply", earlier, reply.String()})
		}
	}
	if *j.Interval > 0 && turn%*j.Interval == 0 {
		for _, rubric := range j.rubrics.Conversation {
			hearings = append(hearings, hearing{rubric, "the assistant's latest reply, together with all that it did before", earlier, replies[0].String()})
		}
	}
	return hearings
}

// concurrentQuestions bounds the calls that one turn has in flight.
const concurrentQuestions = 8

// hear asks each judge of the panel about each hearing. Those who answer decide.
func (j *judge) hear(ctx context.Context, hearings []hearing) (verdict Verdict, _ error) {
	n := len(j.panel)
	opinions, errs := make([]opinion, len(hearings)*n), make([]error, len(hearings)*n)
	slots := make(chan struct{}, concurrentQuestions)
	var asking sync.WaitGroup
	for i := range opinions {
		slots <- struct{}{}
		asking.Go(func() {
			defer func() { <-slots }()
			_, errs[i] = Safely(func() (_ Verdict, err error) {
				opinions[i], err = j.score(ctx, j.panel[i%n], hearings[i/n])
				return Verdict{}, err
			})
		})
	}
	asking.Wait()
	for i, h := range hearings {
		given := slices.DeleteFunc(slices.Clone(opinions[i*n:(i+1)*n]), func(o opinion) bool { return !o.given })
		if len(given) > 0 {
			verdict.Add(Verdict{Violations: j.combine(h.rubric, given).violations(h.rubric)})
		}
	}
	return verdict, errors.Join(errs...)
}

func (j *judge) Watch(Turn) Watch   { return Watch{All: j.Sync} }
func (*judge) Places(Places) Places { return nil }
