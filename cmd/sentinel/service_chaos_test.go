package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"sentinel/audit"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/servers"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

// chaos audits each repository once a round, after a push that brings one more
// finding, while workers are killed, the servers fail and GitHub misbehaves.
type chaos struct {
	workers, repositories, rounds int
	lease                         string
}

// chaosResult is what happened.
type chaosResult struct {
	audits, prs, kills, faults, resumed int
	killedIn                            map[audit.Node]int
}

// findingRounds keeps a repository's PRs, with the two that it starts with, within the cap.
const findingRounds = 3

func (x chaos) run(t testing.TB) (result chaosResult) {
	c := startCluster(t, []string{"SENTINEL_OFFLINE=true", "SENTINEL_LEASE=" + x.lease, "SENTINEL_POLL_INTERVAL=20s"}, "--no-worker")
	own := c.servers()
	random, workers, repositories := rand.New(rand.NewPCG(1, 2)), c.addWorkers(x.workers), c.addRepositories(x.repositories)
	c.CreateApp("acme")
	c.GitHub.Install(repositories[0], repositories[1:]...)
	faults := misbehave(c.GitHub)

	var accepted []string
	for round := range x.rounds {
		for _, r := range repositories {
			if round < findingRounds {
				r.Push("main", map[string]string{fmt.Sprintf("round%d.py", round): webtest.Injection(fmt.Sprint("round", round))})
			}
			accepted = append(accepted, c.insist(r.FullName()))
		}
		for range (x.workers + 1) / 2 {
			time.Sleep(time.Duration(random.IntN(1200)) * time.Millisecond)
			victim := random.IntN(len(workers))
			workers[victim].kill()
			workers[victim] = c.addWorkers(1)[0]
			result.kills++
		}
		switch round {
		case x.rounds / 3:
			c.wipeRedis(own)
		case 2 * x.rounds / 3:
			c.crashPostgres(own)
		}
		c.Until("the queue to shorten", func() bool { return c.unfinished() <= 4*x.workers+x.repositories })
	}
	c.Until("the last audit", func() bool { return c.unfinished() == 0 })

	result.audits, result.faults = len(accepted), faults()
	for _, id := range accepted {
		c.Await(id)
	}
	for _, a := range c.audits() {
		if result.resumed += a.Run - 1; a.State != store.Done || !a.Complete {
			t.Errorf("%+v\n%+v", a, c.Await(a.ID).Checks)
		}
	}
	for _, r := range repositories {
		result.prs += checkNoDuplicates(t, r, 2+min(x.rounds, findingRounds))
	}
	result.killedIn = interrupted(t, own.DatabaseURL, c.audits())
	return result
}

// misbehave has about one request in twelve go wrong, and gives a count of them.
func misbehave(github *githubtest.Server) (count func() int) {
	var mu sync.Mutex
	random, n := rand.New(rand.NewPCG(3, 4)), 0
	github.Fail(func(r githubtest.Request) githubtest.Fault {
		mu.Lock()
		defer mu.Unlock()
		faults := []githubtest.Fault{{Status: 502}, {Status: 503, AfterEffect: true}, {Status: githubtest.Cut, AfterEffect: true}, githubtest.RateLimited(0)}
		switch opens := r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/pulls"); {
		case opens && n > 100 && random.IntN(10) == 0: // each takes the client's whole time-out, which a short run cannot spare
			faults = []githubtest.Fault{{Status: githubtest.Hang, AfterEffect: true}, githubtest.RateLimited(2)}
		case random.IntN(12) > 0 && (!opens || random.IntN(2) > 0):
			return githubtest.Fault{}
		}
		n++
		return faults[random.IntN(len(faults))]
	})
	return func() int { mu.Lock(); defer mu.Unlock(); return n }
}

func (c *cluster) wipeRedis(own *servers.Servers) {
	options, err := redis.ParseURL(own.RedisURL)
	c.must(err)
	client := redis.NewClient(options)
	defer client.Close()
	c.must(client.FlushAll(c.T.Context()).Err())
}

// crashPostgres ends the cluster's Postgres without a checkpoint, and has it recover.
func (c *cluster) crashPostgres(own *servers.Servers) {
	content, err := os.ReadFile(c.postgresLock())
	c.must(err)
	var pid int
	_, err = fmt.Sscan(string(content), &pid)
	c.must(err)
	c.must(syscall.Kill(pid, syscall.SIGQUIT))
	c.Until("Postgres to end", func() bool { return syscall.Kill(pid, 0) != nil })
	c.must(own.Revive(c.T.Context()))
}

// insist submits until the service accepts.
func (c *cluster) insist(repository string) string {
	var a store.Audit
	c.Until("an audit to be accepted", func() bool {
		reply := c.Do(http.MethodPost, "/api/audits", `{"repo": "`+repository+`"}`)
		return reply.StatusCode == http.StatusAccepted && json.Unmarshal([]byte(reply.Body), &a) == nil
	})
	return a.ID
}

// unfinished counts the audits that are queued or running, as very many if the service cannot say.
func (c *cluster) unfinished() int {
	time.Sleep(100 * time.Millisecond)
	var load store.Load
	if reply := c.Do(http.MethodGet, "/api/status", ""); reply.StatusCode != http.StatusOK || json.Unmarshal([]byte(reply.Body), &load) != nil {
		return 1 << 30
	}
	return load.Queued + load.Running
}

func checkNoDuplicates(t testing.TB, r *githubtest.Repo, want int) int {
	branches := map[string]bool{}
	for _, pr := range r.PRs() {
		branches[pr.Branch] = pr.State == githubtest.Open
	}
	if len(r.PRs()) != want || len(branches) != want {
		t.Errorf("%s has %d PRs for %d fixes: %v", r.FullName(), len(r.PRs()), want, branches)
	}
	return len(r.PRs())
}

// interrupted counts, by node, the starts that no end followed.
func interrupted(t testing.TB, databaseURL string, audits []store.Audit) map[audit.Node]int {
	db, err := store.Open(t.Context(), databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	open := map[audit.Node]int{}
	for _, a := range audits {
		events, err := db.Events(t.Context(), store.Everything(), a.ID, 0, 10000)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range events {
			open[e.Node] += map[audit.EventKind]int{audit.NodeStarted: 1, audit.NodeEnded: -1}[e.Kind]
		}
	}
	return open
}

func BenchmarkServiceChaos(b *testing.B) {
	result := chaos{workers: 4, repositories: 20, rounds: 10, lease: "15s"}.run(b)
	b.Logf("nodes that a kill interrupted: %v", result.killedIn)
	for unit, n := range map[string]int{"audits": result.audits, "PRs": result.prs, "kills": result.kills, "faults": result.faults, "resumes": result.resumed} {
		b.ReportMetric(float64(n), unit)
	}
}
