package ghpr_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
)

// busy sets up an audit that closes one PR, rebuilds one and opens one.
func busy(t *testing.T) *world {
	w := newWorld(t, files{"fixed.py": evalCall, "moved.py": evalCall})
	w.server.Watch(nil) // these tests repeat exchanges that others check
	w.audit()
	w.Push(main, files{"fixed.py": "pass\n", "moved.py": "x = " + evalCall, "new.py": evalCall})
	return w
}

// busyWrites is how many writes that audit makes.
const busyWrites = 13

func (w *world) wantSettled() {
	w.t.Helper()
	equal(w.t, "states", w.states(), []string{closed, open, open})
	for i, file := range []string{"moved.py", "new.py"} {
		pr := w.PRs()[i+1]
		equal(w.t, "files", w.Files(pr.Branch), changed(w.Files(main), files{file: strings.Replace(w.Files(main)[file], evalCall, safeCall, 1)}))
		equal(w.t, "labels", pr.Labels, []string{ghpr.LabelReview})
	}
	equal(w.t, "PR 1", w.input().State.PRs[0].State, audit.PRWithdrawn)
	w.quietly()
}

func TestALostAnswerNeverDoublesAWrite(t *testing.T) {
	for n := range int64(busyWrites) {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			w := busy(t)
			var writes atomic.Int64
			w.server.Fail(func(r githubtest.Request) githubtest.Fault {
				if r.IsWrite() && writes.Add(1) == n+1 {
					return githubtest.Fault{Status: []int{githubtest.Cut, http.StatusGatewayTimeout}[n%2], AfterEffect: true}
				}
				return githubtest.Fault{}
			})
			equal(t, "outcomes", w.audit(), byFile{"moved.py": ghpr.Rebuilt, "new.py": ghpr.Opened})
			equal(t, "branches", len(w.Branches()), 3)
			w.wantSettled()
		})
	}
}

func TestATimeOutAfterThePROpened(t *testing.T) {
	w := newWorld(t, one())
	options := w.server.Options()
	options.Timeout = time.Second
	w.connect(w.server.Token, options)
	w.server.FailNext(1, http.MethodPost, "/pulls", githubtest.Fault{Status: githubtest.Hang, AfterEffect: true})
	equal(t, "outcomes", w.audit(), byFile{"app.py": ghpr.Opened})
	equal(t, "states", w.states(), []string{open})
}

func TestTheGateStopsEveryWriteAndTheNextAuditFinishes(t *testing.T) {
	halted := errors.New("halted")
	for n := range busyWrites + 1 {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			w := busy(t)
			before, asked := len(w.server.Writes()), 0
			in := w.input()
			result, err := w.handle.Apply(t.Context(), ghpr.NewPlan(in), ghpr.Hooks{Gate: func(context.Context) error {
				if asked++; asked > n {
					return halted
				}
				return nil
			}})
			equal(t, "halted", errors.Is(err, halted), n < busyWrites)
			equal(t, "writes", len(w.server.Writes())-before, n)
			equal(t, "unfinished", kinds(t, in, result.Outcomes)["new.py"] == ghpr.Unfinished, len(w.PRs()) == 2)
			w.audit()
			w.wantSettled()
		})
	}
}

func TestTheGateIsAskedAgainBeforeARetry(t *testing.T) {
	w := newWorld(t, one())
	var on atomic.Bool
	w.server.Fail(func(r githubtest.Request) githubtest.Fault {
		if on.Store(on.Load() || r.IsWrite()); r.IsWrite() {
			return githubtest.RateLimited(0)
		}
		return githubtest.Fault{}
	})
	_, err := w.handle.Apply(t.Context(), ghpr.NewPlan(w.input()), ghpr.Hooks{Gate: func(context.Context) error {
		return map[bool]error{true: errors.ErrUnsupported}[on.Load()]
	}})
	equal(t, "stopped, and writes", []any{errors.Is(err, errors.ErrUnsupported), len(w.server.Writes())}, []any{true, 1})
}

func TestABranchLeftByAnOlderAuditIsReplaced(t *testing.T) {
	w := newWorld(t, one())
	w.server.FailNext(99, http.MethodPost, "/pulls", githubtest.Fault{Status: http.StatusBadGateway})
	_, err := w.handle.Apply(t.Context(), ghpr.NewPlan(w.input()), ghpr.Hooks{})
	equal(t, "unavailable", errors.Is(err, ghpr.ErrUnavailable), true)
	w.server.Fail(nil)
	head := w.Push(main, files{"README.md": "Newer.\n"})
	w.audit()
	equal(t, "parents", w.Commit(w.PRs()[0].Branch).Parents, []string{head})
}

func TestRacingWorkersUnderRandomFaults(t *testing.T) {
	faults := []githubtest.Fault{{Status: 502}, {Status: 502, AfterEffect: true}, {Status: githubtest.Cut, AfterEffect: true},
		githubtest.RateLimited(0), {Status: http.StatusTooManyRequests}}
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := busy(t)
			var mu sync.Mutex
			random := rand.New(rand.NewPCG(seed, 1))
			in := w.input()
			w.server.Fail(func(githubtest.Request) githubtest.Fault {
				mu.Lock()
				defer mu.Unlock()
				if i := random.IntN(4 * len(faults)); i < len(faults) {
					return faults[i]
				}
				return githubtest.Fault{}
			})
			var workers sync.WaitGroup
			for range 3 {
				handle := must(ghpr.NewClient(w.server.Token, w.server.Options())).Repo("acme/shop")
				workers.Go(func() { _, _ = handle.Apply(t.Context(), ghpr.NewPlan(in), ghpr.Hooks{}) })
			}
			workers.Wait()
			w.server.Fail(nil)
			w.audit()
			w.wantSettled()
		})
	}
}

func TestRateLimitsAreObeyed(t *testing.T) {
	hour := time.Now().Add(time.Hour)
	both := githubtest.Exhausted(hour)
	both.Header.Set("Retry-After", "600")
	for name, c := range map[string]struct {
		fault githubtest.Fault
		wait  time.Duration
	}{
		"retry-after first": {both, 10 * time.Minute},
		"then the reset":    {githubtest.Exhausted(hour), time.Hour},
		"else a minute":     {githubtest.Fault{Status: http.StatusTooManyRequests}, time.Minute},
		"and for a 422":     {githubtest.TooQuickly(), time.Minute},
		"also for a 403":    {githubtest.Fault{Status: http.StatusForbidden, Message: "You have exceeded a secondary rate limit."}, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, one())
			w.connect(w.server.Token, ghpr.Options{URL: w.server.URL, MaxWait: time.Second})
			w.server.FailNext(1, http.MethodGet, "", c.fault)
			for range 2 {
				_, err := w.handle.Info(t.Context())
				limit, ok := errors.AsType[*ghpr.RateLimitError](err)
				if !ok || time.Until(limit.Until).Round(time.Minute) != c.wait {
					t.Errorf("got %v", err)
				}
			}
			equal(t, "requests", len(w.server.Requests()), 1)
		})
	}
}

func TestAPRSubmittedTooQuicklyIsSentAgain(t *testing.T) {
	w := newWorld(t, one())
	w.connect(w.server.Token, ghpr.Options{URL: w.server.URL, Pace: 2 * time.Millisecond})
	w.server.FailNext(2, http.MethodPost, "/pulls", githubtest.TooQuickly())
	equal(t, "outcomes", w.audit(), byFile{"app.py": ghpr.Opened})
	tries := slices.DeleteFunc(w.server.Writes(), func(r githubtest.Request) bool { return !strings.HasSuffix(r.Path, "/pulls") })
	if len(tries) != 3 || tries[1].Time.Sub(tries[0].Time) < 120*time.Millisecond {
		t.Errorf("it tried %v", tries)
	}
}

func TestAFileThatGitHubRefusesStopsNoOtherPR(t *testing.T) {
	w := newWorld(t, changed(shop(), files{"app.py": "KEY = 'leaked'\n" + one()["app.py"]}))
	w.ProtectPushes("leaked")
	equal(t, "outcomes", w.audit(), byFile{"app.py": ghpr.Unwritable, "lib/tools.py": ghpr.Opened})
}

func TestARepositoryWithoutPRsIsStillAudited(t *testing.T) {
	w := newWorld(t, one())
	w.TurnOffPRs()
	equal(t, "outcomes", w.quietly(), byFile{"app.py": ghpr.Unwritable})
}

func TestWritesAreSerialAndPaced(t *testing.T) {
	server := newServer(t)
	options := server.Options()
	options.Pace = 10 * time.Millisecond
	client := must(ghpr.NewClient(server.Token, options))
	var audits sync.WaitGroup
	for _, name := range []string{"acme/a", "acme/b"} {
		w := &world{t: t, server: server, Repo: server.AddRepo(name, one()), handle: client.Repo(name)}
		audits.Go(func() { w.audit() })
	}
	audits.Wait()
	writes := server.Writes()
	equal(t, "writes", len(writes), 12)
	for i, write := range writes[1:] {
		if gap := write.Time.Sub(writes[i].Time); gap < options.Pace {
			t.Errorf("%s came %s after the write before it", write, gap)
		}
	}
}

func TestHooksSeeEachPR(t *testing.T) {
	w := newWorld(t, shop())
	var seen []string
	w.hooks.Reserve = func(_ context.Context, branch string) (bool, error) {
		return strings.Contains(branch, "injection"), nil
	}
	w.hooks.Record = func(_ context.Context, pr audit.PullRequest) error {
		seen = append(seen, fmt.Sprint(pr.Action, " ", pr.Number, " ", w.PRs()[0].Labels))
		return nil
	}
	equal(t, "outcomes", w.audit(), byFile{"app.py": ghpr.Opened, "lib/tools.py": ghpr.Capped})
	equal(t, "recorded before its labels", seen, []string{"opened 1 []"})
}

func TestErrorsNameTheCauseAndNoToken(t *testing.T) {
	w := newWorld(t, one())
	for token, want := range map[string]string{"ghp_wrong": "wrong or has expired", w.server.AddUser("stranger"): "check the name"} {
		w.connect(token, w.server.Options())
		_, err := w.handle.State(t.Context(), "")
		if !errors.Is(err, ghpr.ErrNoAccess) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v", err)
		}
	}
	w.connect(w.server.Token, w.server.Options())
	if _, err := w.handle.State(t.Context(), "absent"); !errors.Is(err, ghpr.ErrNoAccess) || !strings.Contains(err.Error(), `"absent"`) {
		t.Errorf("got %v", err)
	}
}
