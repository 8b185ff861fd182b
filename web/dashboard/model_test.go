package dashboard

import (
	"flag"
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

var (
	seeds = flag.Int("seeds", 2, "how many random histories TestRandomHistories plays")
	moves = flag.Int("moves", 25, "how many steps each has")
)

const openPRLimit = 2

// model is what people have done to a repository. With GitHub's own state it says how each finding must stand.
type model struct {
	world
	visibility
	modes store.Modes
	sites []*site
	head  string // the commit that was last audited
	fresh bool   // nothing has happened since an audit that could open PRs
}

// site is a file with one injection, or without.
type site struct {
	table                                  string
	seen, dismissed, released, returned    bool
	refused, merged, outlived, disclosedPR int // PRs
}

func (s *site) file() string { return s.table + ".py" }

func TestRandomHistories(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			random, tables := rand.New(rand.NewPCG(uint64(seed), 1)), []string{"books", "orders", "users"}
			m := &model{visibility: seed%2 == 1, fresh: true}
			m.world = installed(t, m.visibility, injections(tables...), func(s *config.Settings) { s.MaxOpenPRs, s.MaxDailyPRs = openPRLimit, 1000 })
			for _, table := range tables {
				m.sites = append(m.sites, &site{table: table, seen: true})
			}
			m.head = m.repo.Head(githubtest.Main)
			history, standings := []string{"install"}, map[store.Standing]int{}
			for len(history) <= *moves && !t.Failed() {
				if name := m.step(random); name != "" {
					history = append(history, name)
					m.check(standings)
				}
			}
			t.Logf("after %s\nthe standings were %v", strings.Join(history, ", "), standings)
		})
	}
}

// step does one random thing and names it, or gives "" if that could not be done now.
func (m *model) step(random *rand.Rand) string {
	s, before, writes := m.sites[random.IntN(len(m.sites))], m.modes, len(m.GitHub.Writes())
	actions := []string{"push", "mend", "revert", "revert", "audit", "dismiss", "reopen", "reopen", "release", "release",
		"pause", "report-only", "disclose", "merge", "merge", "close", "undo-close"}
	name := actions[random.IntN(len(actions))]
	done, audited := m.onGitHub(name, s, random.Int())
	if !done {
		if done, audited = m.onDashboard(name, s, random.IntN(3) == 0); !done {
			return ""
		}
	}
	m.settle()
	if m.fresh = audited && !m.modes.Paused && !m.modes.ReportOnly; audited {
		m.see()
	}
	for _, write := range m.GitHub.Writes()[writes:] {
		if before.Paused && m.modes.Paused || m.modes.ReportOnly && !strings.Contains(write.Path, "check-runs") {
			m.t.Errorf("in the modes %+v it wrote %s", m.modes, write)
		}
	}
	return name + " " + s.table
}

func (m *model) onGitHub(name string, s *site, unique int) (done, audited bool) {
	pr, flawed := m.lastPR(s.file()), m.flawed(s, githubtest.Main)
	switch {
	case name == "push":
		m.repo.Push(githubtest.Main, map[string]string{"README": fmt.Sprint(unique)})
	case name == "mend" && flawed:
		m.repo.Push(githubtest.Main, map[string]string{s.file(): "LIMIT = 1\n"})
	case name == "revert" && !flawed:
		m.repo.Push(githubtest.Main, injections(s.table))
	case name == "merge" && pr.State == githubtest.Open && flawed:
		m.repo.Merge(pr.Number)
		s.merged = pr.Number
	case name == "close" && pr.State == githubtest.Open:
		m.repo.Close(pr.Number)
		s.refused = pr.Number
		return true, false
	case name == "undo-close" && s.refused != 0 && flawed:
		m.repo.Reopen(s.refused)
		s.refused = 0
		return true, false
	default:
		return false, false
	}
	return true, !m.modes.Paused
}

// onDashboard turns a mode on only if rare is set, so that most steps are taken with PRs allowed.
func (m *model) onDashboard(name string, s *site, rare bool) (done, audited bool) {
	flip := func(name string, mode *bool) bool { *mode = !*mode; m.setMode(name, *mode); return !*mode }
	switch {
	case name == "audit":
		m.audit()
		return true, true
	case name == "dismiss" && s.seen && !s.dismissed, name == "reopen" && s.seen && s.dismissed:
		m.decide(name, s.file())
		s.dismissed = !s.dismissed
		return true, false
	case name == "release" && m.in(s.file()).Held:
		m.decide(name, s.file())
		s.released = true
		return true, !m.modes.Paused && !m.modes.ReportOnly
	case name == "pause" && (rare || m.modes.Paused):
		return true, flip("paused", &m.modes.Paused)
	case name == "report-only" && (rare || m.modes.ReportOnly):
		return true, flip("report_only", &m.modes.ReportOnly) && !m.modes.Paused
	case name == "disclose" && m.visibility == public && (rare || m.modes.Disclose):
		return true, !flip("disclose", &m.modes.Disclose) && !m.modes.Paused && !m.modes.ReportOnly
	}
	return false, false
}

func (m *model) flawed(s *site, revision string) bool {
	return m.repo.Files(revision)[s.file()] == webtest.Injection(s.table)
}

// see is what an audit of the present head learns.
func (m *model) see() {
	m.head = m.repo.Head(githubtest.Main)
	for _, s := range m.sites {
		flawed := m.flawed(s, m.head)
		if flawed {
			s.returned, s.outlived = s.returned || !s.seen || s.merged > s.outlived, s.merged
		}
		s.seen, s.released = flawed, s.released && flawed
	}
}

// allowed lists the standings that the site's finding may have.
func (m *model) allowed(s *site, hasFix bool, openPRs int) []store.Standing {
	pr := m.lastPR(s.file())
	one := func(standing store.Standing) []store.Standing { return []store.Standing{standing} }
	switch {
	case !s.seen:
		return one(store.Fixed)
	case s.dismissed:
		return one(store.Dismissed)
	case pr.State == githubtest.Open:
		return one(store.InPR)
	case s.refused != 0:
		return one(store.Refused)
	case s.merged > s.outlived:
		return one(store.Merged)
	case m.secret(s) && hasFix:
		return one(store.Held)
	case m.modes.Paused:
		return one(store.Paused)
	case m.modes.ReportOnly:
		return one(store.ReportOnly)
	case openPRs < openPRLimit && !m.secret(s):
		return one(store.Pending)
	}
	return []store.Standing{store.Capped, store.Pending}
}

func (m *model) secret(s *site) bool {
	return m.visibility == public && !m.modes.Disclose && !s.released
}

// check holds the API to the model and to GitHub, and the pages to the API.
func (m *model) check(standings map[store.Standing]int) {
	open, held, openPRs := 0, 0, m.checkPRs()
	if r := webtest.Call[store.Repository](m.Client, http.MethodGet, "/api/repositories/1", ""); r.Head != m.head || r.Modes != m.modes {
		m.t.Errorf("the repository is %+v, want it at %s with %+v", r, m.head, m.modes)
	}
	list := expect(m.t, m.Client, "/findings?state=", http.StatusOK, fmt.Sprintf("of %d", len(m.sites)))
	for _, s := range m.sites {
		f := webtest.Call[store.FindingDetail](m.Client, http.MethodGet, "/api"+findingURL(m.in(s.file()).ID), "")
		standings[f.Standing]++
		if want := m.allowed(s, f.Change != nil, openPRs); !slices.Contains(want, f.Standing) || f.Held != (f.Standing == store.Held) || f.Returned != s.returned {
			m.t.Errorf("%s is %s (held %t, returned %t), want %v for %+v", s.file(), f.Standing, f.Held, f.Returned, want, *s)
		}
		if pr := m.lastPR(s.file()); pr.Number > s.disclosedPR {
			if s.disclosedPR = pr.Number; m.secret(s) || s.dismissed {
				m.t.Errorf("#%d was opened for %+v", pr.Number, *s)
			}
		}
		if withdrew := slices.ContainsFunc(m.lastAudit().PullRequests, func(pr audit.PullRequest) bool { return pr.Action == "closed" }); m.fresh && !withdrew && f.Standing == store.Pending {
			m.t.Errorf("an audit has just left %s for the next: %s", s.file(), f.Detail.Outcome)
		}
		m.checkPage(f, list)
		open, held = open+either(f.State == store.FindingOpen, 1, 0), held+either(f.Held, 1, 0)
	}
	tile := func(name string, n int) string { return fmt.Sprintf("%s</span><b>%d</b>", name, n) }
	expect(m.t, m.Client, "/", http.StatusOK, tile("Fixes to release", held), tile("PRs to review", openPRs), tile("High findings", open))
	page := expect(m.t, m.Client, repositoryURL(1), http.StatusOK, count(openPRs, "open PR"), either(open > 0, count(open, "open finding"), "Findings"))
	if listed := len(webtest.List[store.Finding](m.Client, "/api/findings?held=true")); listed != held || strings.Contains(page, count(held, "fix")+" held") != (held > 0) {
		m.t.Errorf("%d fixes are held, and the list has %d or the repository's page another number", held, listed)
	}
}

func (m *model) lastAudit() webtest.Audit {
	return m.Await(webtest.List[store.Audit](m.Client, "/api/audits?per_page=1")[0].ID)
}

func (m *model) checkPRs() (open int) {
	ours, theirs := webtest.List[store.PullRequest](m.Client, "/api/pull-requests?per_page=200"), m.repo.PRs()
	if len(ours) != len(theirs) {
		m.t.Errorf("the API has %d PRs, and GitHub %d", len(ours), len(theirs))
	}
	for _, pr := range ours {
		want := map[string]audit.PRState{githubtest.Open: audit.PROpen, githubtest.Merged: audit.PRMerged, githubtest.Closed: audit.PRWithdrawn}[theirs[pr.Number-1].State]
		if slices.ContainsFunc(m.sites, func(s *site) bool { return s.refused == pr.Number }) {
			want = audit.PRRefused
		}
		if open += either(want == audit.PROpen, 1, 0); pr.State != want {
			m.t.Errorf("#%d is %s, want %s", pr.Number, pr.State, want)
		}
	}
	if page := expect(m.t, m.Client, "/pull-requests?state=open", http.StatusOK); strings.Count(page, "acme/shop #") != open {
		m.t.Errorf("the page does not list %d open PRs", open)
	}
	return open
}

var (
	standingSection = regexp.MustCompile(`(?s)data-standing="(.*?)".*?<p class="words">(.*?)</p>(.*?)</section>`)
	controlText     = regexp.MustCompile(`>([^<>]+)</(?:button|a)>`)
)

func (m *model) checkPage(f store.FindingDetail, list string) {
	words := html.EscapeString(standingLabel(f.Finding).text)
	page := expect(m.t, m.Client, findingURL(f.ID), http.StatusOK, words)
	_, row, _ := strings.Cut(list, `href="`+findingURL(f.ID)+`"`)
	if row, _, _ = strings.Cut(row, "</tr>"); !strings.Contains(row, words) || strings.Contains(row, ">Returned<") != hasReturned(f.Finding) {
		m.t.Errorf("%s is %s, and its row is %s", f.File, f.Standing, row)
	}
	if shown := strings.Contains(page, `class="code diff"`) && strings.Contains(page, "Validation"); !shown && (f.Held || f.Standing == store.InPR) {
		m.t.Errorf("%s is %s, and its page lacks the diff or its validation", f.File, f.Standing)
	}
	section := standingSection.FindStringSubmatch(page)
	var controls []string
	for _, c := range controlText.FindAllStringSubmatch(section[3], -1) {
		controls = append(controls, c[1])
	}
	want := map[store.Standing]string{store.Dismissed: "Reopen", store.InPR: "Review the pull request", store.Refused: "Reopen it on GitHub",
		store.Merged: "Audit now", store.Held: "Release the fix", store.Paused: "End the pause", store.ReportOnly: "Allow pull requests",
		store.Capped: "See the other findings", store.Pending: "Audit now"}[f.Standing]
	offered := slices.DeleteFunc([]string{want, either(f.State == store.FindingOpen, "Dismiss", "")}, func(text string) bool { return text == "" })
	if section[1] != string(f.Standing) || !slices.Equal(controls, offered) || !strings.Contains(strings.ToLower(section[2]), strings.ToLower(want)) {
		m.t.Errorf("%s is %s; its page says %s: %q, and offers %q", f.File, f.Standing, section[1], section[2], controls)
	}
}
