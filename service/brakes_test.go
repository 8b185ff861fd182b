package service_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/brakes"
	"sentinel/internal/config"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func setSwitch(s *webtest.Service, on bool) {
	webtest.Call[any](s.Client, "PUT", "/api/kill-switch", fmt.Sprintf(`{"active": %t}`, on))
}

// hangs is a model whose first calls, as many as hang says, never answer. It signals each of them.
func hangs(t *testing.T, hang int64) (*llmtest.Server, <-chan struct{}) {
	var calls atomic.Int64
	hanging := make(chan struct{}, hang)
	return llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if calls.Add(1) > hang {
			return webtest.Agree(r)
		}
		hanging <- struct{}{}
		return llmtest.Reply{Hang: true}
	}), hanging
}

func TestAnAuditIsHaltedCancelledAndHandedOver(t *testing.T) {
	t.Parallel()
	model, hanging := hangs(t, 3)
	s := webtest.Start(t, &pair, webtest.WithModel(model))
	stop := s.Work()
	s.GitHub.AddRepo("other/lib", map[string]string{"db.py": webtest.Injection("users")}).SetPrivate(false)
	id := s.Submit("other/lib")
	steer := func(verb string) { webtest.Call[any](s.Client, "POST", "/api/audits/"+id+"/"+verb, "") }

	<-hanging
	setSwitch(s, true)
	if a := s.Await(id); a.State != store.Halted || a.Complete || len(a.Findings) != 1 || len(model.Requests()) != 1 {
		t.Fatalf("after the switch: %+v", a)
	}
	if err := redisOf(t, s).FlushDB(t.Context()).Err(); err != nil || !errors.Is(s.Server.Check(t.Context()), brakes.ErrHalted) {
		t.Fatalf("the switch did not survive a wipe of Redis: %v", err)
	}
	setSwitch(s, false)
	steer("resume")

	<-hanging
	steer("cancel")
	if a := s.Await(id); a.State != store.Halted || !strings.Contains(a.Reason, "Cancelled") {
		t.Fatalf("after the cancel: %+v", a)
	}
	steer("resume")

	<-hanging
	stop()
	s.Work()
	if a := s.Await(id); !a.Complete || a.Runs != 4 || len(a.Changes) != 1 {
		t.Errorf("in the end: %+v", a)
	}
	metrics := func() string { return s.Do("GET", "/metrics", "").Body }
	s.Until("the audit to be counted", func() bool { return strings.Contains(metrics(), `sentinel_audits_total{state="done"} 1`) })
	if counts := regexp.MustCompile(`(?m)^sentinel_findings_total.*`).FindAllString(metrics(), -1); len(counts) != 1 || !strings.HasSuffix(counts[0], "} 1") {
		t.Errorf("one finding is counted as %q", counts)
	}
}

func TestNoWriteStartsAfterTheSwitch(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	s.Work()
	var thrown atomic.Bool
	s.GitHub.Fail(func(r githubtest.Request) githubtest.Fault {
		if r.IsWrite() && !thrown.Swap(true) {
			if _, err := s.Server.SetSwitch(t.Context(), store.Admin("admin"), true); err != nil {
				t.Error(err)
			}
		}
		return githubtest.Fault{}
	})
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"limits.py": webtest.UnusedImport})
	_, a := install(s, r)
	if a.State != store.Halted || len(s.GitHub.Writes()) > 1 {
		t.Fatalf("the audit is %s after %v", a.State, s.GitHub.Writes())
	}
	setSwitch(s, false)
	webtest.Call[any](s.Client, "POST", "/api/audits/"+a.ID+"/resume", "")
	if a := s.Await(a.ID); !a.Complete || len(r.PRs()) != 1 {
		t.Errorf("resumed: %+v", a)
	}
}

func TestASwitchThatCannotBeReadIsOn(t *testing.T) {
	t.Parallel()
	model, hanging := hangs(t, 1)
	s := webtest.Start(t, &pair, webtest.WithModel(model))
	s.Work()
	s.GitHub.AddRepo("other/lib", map[string]string{"db.py": webtest.Injection("users")}).SetPrivate(false)
	id, client, ctx := s.Submit("other/lib"), redisOf(t, s), t.Context()
	<-hanging
	if err := client.Eval(ctx, `redis.call('DEL', KEYS[1]); return redis.call('LPUSH', KEYS[1], 'x')`, []string{"sentinel:kill-switch"}).Err(); err != nil {
		t.Fatal(err)
	}
	s.Until("the audit to stop", func() bool {
		return webtest.Call[webtest.Audit](s.Client, "GET", "/api/audits/"+id, "").State == store.Queued
	})
	if len(model.Requests()) != 1 {
		t.Errorf("%d model calls", len(model.Requests()))
	}
	client.FlushDB(ctx)
	if a := s.Await(id); !a.Complete {
		t.Errorf("the audit did not go on by itself: %+v", a)
	}
}

func TestWithTheDaysBudgetSpentAnAuditRunsOnRules(t *testing.T) {
	t.Parallel()
	model := llmtest.New(t, webtest.Agree)
	s := webtest.Start(t, &pair, webtest.WithModel(model), func(s *config.Settings) { s.MaxDailyCost = 1 })
	if _, err := s.Store.Budget(store.Caps{Day: 1}).Reserve(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	s.Work()
	s.GitHub.AddRepo("other/lib", map[string]string{"db.py": webtest.Injection("users")}).SetPrivate(false)
	a := s.Await(s.Submit("other/lib"))
	if !a.Complete || a.Model != "" || len(model.Requests()) != 0 || !strings.Contains(fmt.Sprint(a.Checks), "budget of $1.00 is spent") {
		t.Errorf("%+v", a)
	}
}
