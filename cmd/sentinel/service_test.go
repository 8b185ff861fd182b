package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"sentinel/audit"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func TestServeFromInstallToReaudit(t *testing.T) {
	t.Parallel()
	c := startCluster(t, nil, "--offline")
	files := map[string]string{}
	for _, table := range []string{"closed", "merged", "pushed", "mended"} {
		files[table+".py"] = webtest.Injection(table)
	}
	r := c.GitHub.AddRepo("acme/shop", files)
	c.CreateApp("acme")
	c.GitHub.Install(r)
	c.AwaitCommit("acme/shop", r.Head("main"))
	prs := func() map[string]githubtest.PR {
		byFile := map[string]githubtest.PR{}
		for _, pr := range r.PRs() {
			for _, table := range []string{"closed", "merged", "pushed", "mended", "added"} {
				if strings.Contains(pr.Body, table+".py") {
					byFile[table] = pr
				}
			}
		}
		return byFile
	}
	opened := prs()
	if len(opened) != 4 {
		t.Fatalf("opened %+v", r.PRs())
	}

	r.Close(opened["closed"].Number)
	theirs := r.Push(opened["pushed"].Branch, map[string]string{"NOTES": "by a person"})
	r.Merge(opened["merged"].Number)
	last := r.Push("main", map[string]string{"mended.py": "A = 1\n", "pushed.py": "A = 1\n", "added.py": webtest.Injection("added")})
	c.AwaitCommit("acme/shop", last)
	states := map[string]string{}
	for table, pr := range prs() {
		states[table] = pr.State
	}
	want := map[string]string{"closed": "closed", "merged": "merged", "pushed": "open", "mended": "closed", "added": "open"}
	if diff := cmp.Diff(want, states); diff != "" || len(r.PRs()) != 5 || r.Head(opened["pushed"].Branch) != theirs {
		t.Errorf("%s\n%+v", diff, r.PRs())
	}
	for path, want := range map[string]int{"findings?state=fixed": 3, "pull-requests?state=refused": 1, "pull-requests?state=withdrawn": 1} {
		if got := len(webtest.List[any](c.Client, "/api/"+path)); got != want {
			t.Errorf("%s has %d, want %d", path, got, want)
		}
	}

	if out := c.run("search", "find_added", "--repo", "acme/shop"); !strings.HasPrefix(out, "acme/shop added.py:6 find_added") {
		t.Errorf("search printed %q", out)
	}
	c.run("kill-switch", "on")
	c.web.kill() // its servers are orphans now
	c.web = c.spawn("serve", "--offline")
	c.await(c.web, "token=")
	if !webtest.Call[store.Switch](c.Client, "GET", "/api/kill-switch", "").Active || len(c.audits()) < 2 {
		t.Error("the service forgot its switch or its audits")
	}
	c.web.signal(syscall.SIGTERM)
	if err := c.web.wait(); err != nil || !missing(c.postgresLock()) {
		t.Fatalf("the service ended with %v, or Postgres outlived it", err)
	}

	c.restoreElsewhere()
	c.run("kill-switch", "off")
	c.AwaitCommit("acme/shop", r.Push("main", map[string]string{"added.py": "A = 1\n"}))
	if added := prs()["added"]; len(c.audits()) < 3 || added.State != githubtest.Closed {
		t.Errorf("the restored service lost its audits or its App: %+v", added)
	}
}

// restoreElsewhere follows the manual's steps for a backup of the stopped service, and serves from the copy.
func (c *cluster) restoreElsewhere() {
	steps := exec.Command("sh", "-ec", `(umask 077; tar -czf backup.tar.gz -C home .)
		mkdir -m 700 restored && tar -xzf backup.tar.gz -C restored`)
	steps.Dir = c.dir
	if out, err := steps.CombinedOutput(); err != nil {
		c.T.Fatalf("%v: %s", err, out)
	}
	c.must(os.RemoveAll(c.options().Home))
	c.env = append(c.env, "SENTINEL_HOME="+filepath.Join(c.dir, "restored"))
	c.web = c.spawn("serve", "--offline")
	c.await(c.web, "token="+c.Token)
}

func TestOnlyADeadProcessLosesItsScratch(t *testing.T) {
	parent := t.TempDir()
	t.Setenv("TMPDIR", parent)
	dead, err := enterScratch()
	if err = errors.Join(err, dead.lock.Close(), os.Setenv("TMPDIR", parent)); err != nil {
		t.Fatal(err)
	}
	living, err := enterScratch()
	if removeAbandoned(parent); err != nil || !missing(dead.dir) || missing(living.dir) || os.TempDir() != living.dir || living.leave() != nil {
		t.Errorf("dead %t, living %t, %v", !missing(dead.dir), !missing(living.dir), err)
	}
}

func missing(file string) bool {
	_, err := os.Stat(file)
	return os.IsNotExist(err)
}

func TestAPausedWorkerDoesNoHarmAndNothingIsPaidTwice(t *testing.T) {
	t.Parallel()
	model := llmtest.New(t, webtest.Agree)
	c := startCluster(t, append(model.Env(), "SENTINEL_LEASE=3s"), "--no-worker")
	workers, r := c.addWorkers(2), c.addRepositories(1)[0]
	writing, paused := make(chan struct{}), make(chan struct{})
	var seen atomic.Bool
	c.GitHub.Fail(func(request githubtest.Request) githubtest.Fault {
		if request.IsWrite() && !seen.Swap(true) {
			close(writing)
			select {
			case <-paused:
			case <-t.Context().Done():
			}
		}
		return githubtest.Fault{}
	})
	c.CreateApp("acme")
	c.GitHub.Install(r)
	<-writing
	id, calls := webtest.List[store.Audit](c.Client, "/api/audits?state=running")[0].ID, len(model.Requests())
	sleeper := c.holder(id, workers)
	sleeper.signal(syscall.SIGSTOP)
	close(paused)

	a, writes := c.Await(id), len(c.GitHub.Writes())
	sleeper.signal(syscall.SIGCONT)
	c.await(sleeper, "no longer")
	if !a.Complete || a.Runs < 2 || len(r.PRs()) != 2 || calls == 0 || len(model.Requests()) != calls {
		t.Errorf("%d calls, then %d: %+v", calls, len(model.Requests()), a)
	}
	if late := c.GitHub.Writes()[writes:]; len(late) > 0 || c.record(id).State != store.Done {
		t.Errorf("on waking it wrote %v", late)
	}
}

func TestEveryAuditSurvivesChaos(t *testing.T) {
	t.Parallel()
	chaos{workers: 2, repositories: 2, rounds: 3, lease: "3s"}.run(t)
}

// holdCheckpoints has each node's checkpoint wait for an advisory lock, whose key is the node's place in the graph.
const holdCheckpoints = `
	CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		PERFORM pg_advisory_xact_lock_shared(1, array_position('{ingest,scope,security,quality,tests,diagnose,propose,validate,pr}', NEW.node));
		RETURN NEW;
	END $$;
	CREATE TRIGGER hold BEFORE INSERT ON checkpoints FOR EACH ROW EXECUTE FUNCTION hold();
	SELECT pg_advisory_lock(1, n) FROM generate_series(1, 9) n`

// A kill at random seldom lands in a short node, so this one waits until a node has done its work and not yet saved it.
func TestAnAuditSurvivesAKillInEachNode(t *testing.T) {
	t.Parallel()
	c := startCluster(t, []string{"SENTINEL_OFFLINE=true", "SENTINEL_LEASE=10m"}, "--no-worker")
	ctx, url, r := t.Context(), c.servers().DatabaseURL, c.addRepositories(1)[0]
	db, err := pgx.Connect(ctx, url)
	c.must(err)
	defer db.Close(ctx)
	_, err = db.Exec(ctx, holdCheckpoints)
	c.must(err)
	c.CreateApp("acme")
	c.GitHub.Install(r)

	killedIn := map[audit.Node]bool{}
	for range audit.Nodes() {
		worker, place := c.addWorkers(1)[0], 0
		c.Until("a checkpoint", func() bool {
			return db.QueryRow(ctx, `SELECT objid::int FROM pg_locks WHERE locktype = 'advisory' AND classid = 1 AND NOT granted`).Scan(&place) == nil
		})
		worker.kill()
		killedIn[audit.Nodes()[place-1]] = true
		// Postgres does not notice that a client has died while its statement waits.
		_, err = db.Exec(ctx, fmt.Sprintf(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE wait_event_type = 'Lock';
			SELECT pg_advisory_unlock(1, %d); UPDATE audits SET lease_until = now() WHERE state = 'running'`, place))
		c.must(err)
	}
	c.addWorkers(1)
	audits := c.audits() // a kill may also have cut short a poll, which then queues one more
	if a := c.Await(audits[len(audits)-1].ID); !a.Complete || a.Runs != 10 || len(killedIn) != 9 || len(a.Changes) != 2 {
		t.Errorf("after kills in %v: %+v", killedIn, a)
	}
	checkNoDuplicates(t, r, 2)
}
