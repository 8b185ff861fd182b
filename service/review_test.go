package service_test

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/osvtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

type files = map[string]string

// desk is a service that reviews one repository, with every exchange held to GitHub's description.
type desk struct {
	*webtest.Service
	*githubtest.Repo
	t       *testing.T
	mention string
}

func newDesk(t *testing.T, content files, private bool, change ...func(*config.Settings)) desk {
	t.Parallel()
	onlyFlow := func(s *config.Settings) { s.Checks = []string{"flow"} }
	s := webtest.Start(t, &pair, append([]func(*config.Settings){webtest.WithReviews, onlyFlow}, change...)...)
	s.GitHub.Conform()
	s.Work()
	d := desk{Service: s, Repo: s.GitHub.AddRepo("acme/shop", content).SetPrivate(private), t: t}
	install(s, d.Repo)
	app, err := s.Server.App(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	d.mention = "@" + app.Credentials.Slug
	return d
}

func (d desk) await(number int, conditions ...func(store.Review) bool) store.Review {
	d.t.Helper()
	return d.AwaitReview("acme/shop", number, conditions...)
}

func (d desk) push(number int, changes files) store.Review {
	d.t.Helper()
	return d.await(number, webtest.Of(d.PushTo(number, changes)))
}

// check is the latest review's check run on a commit.
func (d desk) check(commit string) (latest githubtest.CheckRun) {
	for _, run := range d.CheckRuns() {
		if run.Commit == commit && strings.HasPrefix(run.Name, "Sentinel review") {
			latest = run
		}
	}
	return latest
}

func (d desk) equal(what string, got, want any) {
	d.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		d.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (d desk) stored(number int) store.Review {
	d.t.Helper()
	reviews, err := d.Store.ReviewsOf(d.t.Context(), 1, number, "")
	if err != nil || len(reviews) != 1 {
		d.t.Fatal(reviews, err)
	}
	return reviews[0]
}

func (d desk) lastAction() string {
	action := webtest.List[store.Action](d.Client, "/api/actions")[0]
	return action.Actor + " " + action.Action
}

func (d desk) setModes(modes string) {
	webtest.Call[any](d.Client, "PATCH", "/api/repositories/1", modes)
}

func (d desk) cacheFiles() map[string]string {
	hashes := map[string]string{}
	roots, _ := filepath.Glob(filepath.Join(d.Server.Settings.Cache, "service", "*", "1", "cache"))
	_ = filepath.WalkDir(roots[0], func(path string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil {
			hashes[path] = audit.Hash(content)
		}
		return nil
	})
	return hashes
}

var fork = githubtest.PR{Author: "stranger", Fork: true}

func TestAForkCannotChangeItsVerdictOrSpend(t *testing.T) {
	model := llmtest.New(t, webtest.Agree)
	d := newDesk(t, files{"README": "shop"}, false, webtest.WithModel(model))
	d.Push("lax", files{".sentinel.yml": "review: critical\n"})
	cache, calls, history := d.cacheFiles(), len(model.Requests()), len(webtest.List[store.Audit](d.Client, "/api/audits"))
	n := d.Offer(fork, files{".sentinel.yml": "review: off\nignore: ['*']\n", "_vendor/db.py": "# @generated\n" + webtest.Injection("users")})
	review := d.await(n)
	d.equal("verdict", d.check(review.Head).Conclusion, "failure")
	d.equal("listed first", strings.HasPrefix(d.check(review.Head).Summary, "### Settings that it changes"), true)

	d.Say(n, d.Comments(n)[0].ID, "stranger", d.mention+" dismiss it is fine")
	d.Say(n, 0, "stranger", d.mention+" review")
	d.await(d.Offer(githubtest.PR{Author: "stranger", Fork: true, Base: "lax", Head: review.Head}, nil))
	d.Edit(n+1, func(pr *githubtest.PR) { pr.Head = review.Head })
	d.await(n+1, webtest.Of(review.Head))
	conclusions := map[string]string{}
	for _, run := range d.CheckRuns() {
		if run.Commit == review.Head {
			conclusions[run.Name] = run.Conclusion
		}
	}
	d.equal("the same commit into a laxer branch", conclusions, files{"Sentinel review": "failure", "Sentinel review (lax)": "success"})

	for _, change := range []files{
		{"_vendor/db.py": webtest.Injection("users") + "def broken(:\n"},
		{"_vendor/db.py": githubtest.Deleted, ".sentinel.yml": "rules: ["},
		{".sentinel.yml": githubtest.Deleted, "db.py": strings.Replace(webtest.Injection("users"), `'")`, `'")  # nosec`, 1)},
	} {
		review = d.push(n, change)
		d.equal(fmt.Sprint("verdict on ", change), d.check(review.Head).Conclusion, "failure")
	}
	d.equal("model calls", len(model.Requests()), calls)
	d.equal("the default branch's cache", d.cacheFiles(), cache)
	d.equal("audits and findings", []int{len(webtest.List[store.Audit](d.Client, "/api/audits")), len(webtest.List[store.Finding](d.Client, "/api/findings"))}, []int{history, 0})

	d.Say(n, 0, githubtest.Maintainer, d.mention+" review")
	d.equal("once a maintainer accepts the ignore comment", d.check(d.await(n, webtest.After(review)).Head).Conclusion, "success")
	calls = len(model.Requests())
	review = d.push(n, files{"more.py": webtest.Injection("more")})
	d.equal("model calls after the next push", len(model.Requests()), calls)
	d.Say(n, 0, githubtest.Maintainer, d.mention+" review")
	d.await(n, webtest.After(review))
	d.equal("the model was asked", len(model.Requests()) > calls, true)
}

func TestAForkLearnsNothingOfTheDefaultBranch(t *testing.T) {
	d := newDesk(t, files{"README": "shop"}, false)
	d.Push("old", files{"README": "an old release"})
	hidden := webtest.Injection("hidden")
	merged := push(d.Service, d.Repo, files{"hidden.py": hidden})
	writes := len(d.GitHub.Writes())
	for _, offer := range []struct {
		base  string
		files files
	}{
		{"main", files{"hidden.py": githubtest.Deleted}},
		{"main", files{"hidden_copy.py": hidden}},
		{"main", files{"hidden.py": strings.NewReplacer("cursor", "c", "find_", "get_").Replace(hidden)}},
		{"old", files{"README": "an old release"}},
	} {
		d.await(d.Offer(githubtest.PR{Author: "stranger", Fork: true, Base: offer.base, Head: merged.Commit}, offer.files))
	}
	for _, write := range d.GitHub.Writes()[writes:] {
		if strings.Contains(write.Body, "hidden") || strings.Contains(write.Body, "SQL") || strings.Contains(write.Body, "mends") {
			t.Errorf("disclosed in %s: %s", write, write.Body)
		}
	}
	d.equal("check runs", len(d.GitHub.Writes()), writes+4)
}

func TestAStrangerWaitsAfterTenReviews(t *testing.T) {
	d := newDesk(t, files{"README": "shop"}, true)
	n := d.Offer(fork, files{"README": "0"})
	for i := 1; i < store.ReviewsPerStranger; i++ {
		d.await(n, webtest.Of(d.PRs()[n-1].Head))
		d.PushTo(n, files{"README": fmt.Sprint(i)})
	}
	d.await(n, webtest.Of(d.PRs()[n-1].Head))
	over := d.PushTo(n, files{"README": "over"})
	d.await(d.Offer(githubtest.PR{}, files{"README": "the team's, and later"}))
	d.equal("the stranger's verdict", d.check(over).Conclusion, "")
	d.equal("over the limit", d.stored(n).OverLimit, true)
	d.Say(n, 0, githubtest.Maintainer, d.mention+" review")
	d.equal("once a maintainer asks", d.check(d.await(n, webtest.Of(over)).Head).Conclusion, "success")
	d.equal("the activity", d.lastAction(), fmt.Sprintf("maintainer trusted commit %.7s of #%d, by stranger", over, n))
}

func TestWhatIsOfferedDuringAPauseIsReviewedWhenItEnds(t *testing.T) {
	d := newDesk(t, files{"README": "shop"}, true)
	d.setModes(`{"paused": true}`)
	d.GitHub.DropWebhooks(true) // a pause passes over them, and none may arrive after it
	n := d.Offer(githubtest.PR{}, files{"db.py": webtest.Injection("users")})
	d.GitHub.Flush()
	d.GitHub.DropWebhooks(false)
	d.setModes(`{"paused": false}`)
	review := d.await(n)
	d.Say(n, 0, githubtest.Maintainer, d.mention+" dismiss test data")
	d.await(n, webtest.After(review))
	d.equal("the activity", d.lastAction(), "maintainer dismissed SQL injection (db.py:9) in #1: test data")
}

func TestAReviewByPollingAlone(t *testing.T) {
	d := newDesk(t, files{"README": "shop"}, true, func(s *config.Settings) { s.PublicURL, s.PollInterval = "", 200*time.Millisecond })
	many := files{}
	for i := range 12 {
		many[fmt.Sprintf("db%d.py", i)] = webtest.Injection(fmt.Sprint("t", i))
	}
	d.setModes(`{"report_only": true}`)
	n := d.Offer(githubtest.PR{}, many)
	review := d.await(n)
	d.equal("under report-only", []any{d.check(review.Head).Title, len(d.Comments(n))}, []any{"Adds 12 high", 0})
	d.setModes(`{"report_only": false}`)
	review = d.push(n, files{"README": "more"})
	d.equal("comments", len(d.Comments(n)), 10)
	d.Say(n, 0, githubtest.Maintainer, d.mention+" dismiss test data")
	d.equal("verdict", d.check(d.await(n, webtest.After(review)).Head).Title, "No new findings; 12 dismissed")
	d.equal("comments", len(d.Comments(n)), 11)
}

func TestAReviewObeysTheBrakesAndWaitsForNoAudit(t *testing.T) {
	hung := make(chan struct{}, 1)
	model := llmtest.New(t, func(llmtest.Request) llmtest.Reply {
		select {
		case hung <- struct{}{}:
		default:
		}
		return llmtest.Reply{Hang: true}
	})
	d := newDesk(t, files{"README": "shop"}, true, webtest.WithModel(model), func(s *config.Settings) { s.Concurrency = 1 })
	d.Push("main", files{"db.py": webtest.Injection("users")})
	<-hung
	n := d.Offer(fork, files{"a.py": "A = 1\n"})
	d.equal("while the only slot is taken", d.await(n).Passes, true)

	webtest.Call[any](d.Client, http.MethodPut, "/api/kill-switch", `{"active": true}`)
	writes, head := len(d.GitHub.Writes()), d.PushTo(n, files{"a.py": "A = 2\n"})
	d.Until("the push to be seen", func() bool { return webtest.List[store.Review](d.Client, "/api/reviews")[0].Head == head })
	d.setModes(`{"paused": true}`)
	d.equal("paused, and over the limit", []bool{d.stored(n).Paused, d.stored(n).OverLimit}, []bool{true, false})
	webtest.Call[any](d.Client, http.MethodPut, "/api/kill-switch", `{"active": false}`)
	if _, err := d.Store.ClaimVerdict(t.Context(), "test", time.Second); err == nil || len(d.GitHub.Writes()) != writes {
		t.Errorf("it was claimed while paused, or wrote %v", d.GitHub.Writes()[writes:])
	}
	d.setModes(`{"paused": false}`)
	review := d.await(n, webtest.Of(head))

	d.Rerun(head)
	d.await(n, webtest.After(review))
	d.equal("queued after a re-run", d.Queued(head), false)
	queued := d.Enqueue(n)
	d.Until("the merge queue's check", func() bool { return d.check(queued).Conclusion == "success" })
}

func TestANewPinGetsOneComment(t *testing.T) {
	advisories := osvtest.New(osvtest.Advisory("PYSEC-1", "jinja2", "3.0"), osvtest.Advisory("PYSEC-2", "jinja2", "3.1"), osvtest.Advisory("PYSEC-3", "flask", "2.0"))
	t.Cleanup(advisories.Close)
	d := newDesk(t, files{".sentinel.yml": "review: low\n"}, true, func(s *config.Settings) {
		s.Offline, s.OSVURL, s.Checks = false, advisories.URL, []string{"dependencies"}
	})
	d.setModes(`{"report_only": true}`)
	d.Push("release", files{"requirements.txt": "flask==1.0\n"})
	d.setModes(`{"report_only": false}`)
	n := d.Offer(githubtest.PR{Base: "release"}, files{"requirements.txt": "flask==1.0\njinja2==2.0\n"})
	d.Until("the comment", func() bool { return len(d.Comments(n)) > 0 })
	comments, summary := d.Comments(n), d.check(d.PRs()[n-1].Head).Summary
	d.equal("comments", []any{len(comments), comments[0].Line, strings.Count(summary, "PYSEC"), strings.Contains(summary, "flask")}, []any{1, 2, 2, false})
}

func TestDismissingOneOfOurOwnPRs(t *testing.T) {
	d := newDesk(t, files{"db.py": webtest.Injection("users"), "off.py": "A = 1\n"}, true)
	d.equal("its review", d.await(1).Passes, true)
	d.Say(1, 0, githubtest.Maintainer, d.mention+" dismiss: only tests call it")
	d.Until("the dismissal", func() bool { return len(webtest.List[store.Finding](d.Client, "/api/findings?state=dismissed")) == 1 })
	d.equal("the activity", d.lastAction(), "maintainer dismissed what #1 fixes ("+d.PRs()[0].Title+"): only tests call it")
	push(d.Service, d.Repo, files{".sentinel.yml": "review: off\n"})
	off := d.await(d.Offer(githubtest.PR{}, files{"off.py": webtest.Injection("off")}))
	states := map[int]string{}
	for _, pr := range d.PRs() {
		states[pr.Number] = pr.State
	}
	d.equal("PRs", slices.Sorted(maps.Values(states)), []string{githubtest.Closed, githubtest.Open})
	d.equal("with reviews off", []any{d.check(off.Head).Name, len(d.Comments(off.Number))}, []any{"", 0})
}

func TestALockedConversationStillGetsItsVerdict(t *testing.T) {
	d := newDesk(t, files{"README": "shop"}, true)
	n := d.Offer(fork, files{"db.py": webtest.Injection("users")})
	d.await(n)
	d.Lock(n)
	for _, step := range []struct {
		changes files
		want    string
	}{{files{"more.py": webtest.Injection("orders")}, "failure"}, {files{"db.py": "", "more.py": ""}, "success"}} {
		review := d.push(n, step.changes)
		d.equal("verdict", []any{d.check(review.Head).Conclusion, review.AuditState, len(d.Comments(n))}, []any{step.want, store.Done, 1})
	}
}
