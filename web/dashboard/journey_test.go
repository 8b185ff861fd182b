package dashboard

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"sentinel/audit"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func shop() map[string]string {
	return map[string]string{"shop.py": webtest.Injection("books"), "limits.py": webtest.UnusedImport}
}

func TestFromFirstRunToPullRequest(t *testing.T) {
	s := start(t)
	repository := s.GitHub.AddRepo("acme/shop", shop()).SetPrivate(false)
	b := newTab(t, s)

	b.open("/")
	b.fill("[name=token]", "a guess\r")
	b.sees(".error", "That is not the admin token.")
	b.inspect("sign-in")
	b.fill("[name=token]", webtest.Token+"\r")
	b.sees("h1", "Set up Sentinel")
	b.inspect("first-run")

	// Auditing needs nothing else, and the page follows from before a worker has it.
	b.fill("#first-audit input", "not a repository\r")
	b.until(`document.querySelector("#first-audit .error").innerText`)
	b.open("/")
	b.fill("#first-audit input", repository.URL()+"\r")
	b.sees(".notice", "No worker is running")
	s.Work()
	b.sees("[data-node=security] li", "SQL injection at shop.py:9")
	b.sees("[data-node=quality] li", "limits.py:1")
	b.sees("#audit .state", "Done")
	b.sees("#checks tr", "Not checked\tsemgrep")
	b.click("a.row", "SQL injection")
	b.sees(".line.hit", `cursor.execute(f"SELECT * FROM books WHERE name = '{name}'")`)
	b.sees(".path", `name = request.args["name"]`)
	b.sees(".diff .added", `cursor.execute("SELECT * FROM books WHERE name = ?", (name,))`)
	b.sees(".proofs", "Compiles: passed")
	expect(t, s.Client, eval[string](b, `document.querySelector(".detail [data-download]").pathname`), 200, "+++ b/shop.py")

	b.click("nav a", "Setup")
	b.fill("#create-app input", "acme\r")
	b.click("#confirm", "")
	b.until(`location.pathname.endsWith("/installations/new")`)
	b.click("#confirm", "")
	b.sees("h1", "Overview")
	s.Until("the fix to be held", func() bool { return len(findings(s, store.FindingFilter{Held: true})) == 1 })

	b.open("/findings?held=true")
	b.click("a.row", "SQL injection")
	b.click(".detail button", "Release the fix")
	b.click("#release [type=submit]", "")
	b.sees("#toast", "Released")
	s.Until("the released fix's PR", func() bool { return findings(s, store.FindingFilter{Rule: "sql-injection"})[0].PullRequest != 0 })
	b.open("/pull-requests")
	b.sees("tr", "Draft")
	b.inspect("pull-requests")

	dismissByKeyboard(t, s, b)
	b.click("nav a", "Repositories")
	b.click("a.row", "acme/shop")
	b.sees("#history", "the admin · Risk accepted")
	b.click("#paused", "")
	b.sees("#heading .badge", "Paused")
	if r := must(s.Store.RepositoryNamed(t.Context(), store.Everything(), "acme/shop")); r.Modes != (store.Modes{Paused: true}) {
		t.Errorf("modes = %+v, want only paused", r.Modes)
	}

	b.click("button", "Sign out")
	b.sees("h1", "Sign in")
	b.open("/findings?state=dismissed")
	b.click("#github", "")
	b.sees("a.row", "SQL injection") // back where it was going
}

func dismissByKeyboard(t *testing.T, s *webtest.Service, b tab) {
	t.Helper()
	b.press("gf")
	b.sees(".pager", "1–2 of 2")
	b.press("/")
	b.fill("[type=search]:focus", "shop.py")
	b.sees(".pager", "1–1 of 1")
	b.until(`location.search === "?q=shop.py" && !document.activeElement.blur()`)
	b.press("jxd")
	b.sees("#bulk", "1 selected")
	b.inspect("dismiss")
	b.fill("#dismiss input", "Risk accepted\r")
	b.sees(".empty", "No findings match")
	if got := findings(s, store.FindingFilter{State: store.FindingDismissed}); len(got) != 1 || got[0].Dismissal != "Risk accepted" || got[0].File != "shop.py" {
		t.Errorf("dismissed = %+v", got)
	}
}

func TestKillSwitchHaltsARunningAudit(t *testing.T) {
	var answering atomic.Bool
	model := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if !answering.Load() {
			return llmtest.Reply{Hang: true}
		}
		return webtest.Agree(r)
	})
	s := start(t, webtest.WithModel(model), onlyFlow)
	s.Work()
	id := s.Submit(s.GitHub.AddRepo("acme/shop", shop()).SetPrivate(false).URL())
	b := signedInTab(t, s)
	other := b.another()
	other.open("/findings")
	b.open(auditURL(id))
	b.sees("[data-node=security] .took", "running")
	s.Until("a model call", func() bool { return len(model.Requests()) > 0 })
	b.inspect("audit-running")

	// After a reload and a dropped connection, each event shows once.
	line := relay(t, s.URL)
	b.url = line.url
	b.open(auditURL(id))
	b.sees("[data-node=scope] li", "files in scope")
	line.cut()
	b.sees("#connection", "Reconnecting")
	line.mend()
	b.click("#flip", "Halt all")
	b.click("#halt-all [type=submit]", "")
	b.sees("#audit .state", "Halted")
	b.sees("#audit .notice", "The kill switch halted this audit.")
	other.sees("#switch", "Set by the admin")
	other.sees("#halt", "The kill switch is on")
	if a := s.Await(id); a.State != store.Halted || s.Server.Check(context.Background()) == nil {
		t.Fatalf("the audit is %s, or the real switch is off", a.State)
	}
	b.sees("[data-node=security] .took", "stopped")
	b.sees("#checks tr", "Stopped\tsecurity")
	b.sees("[data-node=pr] .took", "not reached")
	if log := eval[string](b, `document.querySelector("[data-node=scope] ol").innerText`); strings.Count(log, "files in scope") != 1 {
		t.Errorf("the scope lane shows %q", log)
	}
	b.click("#resume", "")
	b.sees("#toast", "kill switch")
	b.inspect("audit-halted")

	answering.Store(true)
	other.click("#flip", "Turn off")
	b.sees("#switch", "Kill switch off")
	b.until(`!document.querySelector("main").innerText.includes("switch is on")`)
	b.click("#resume", "")
	b.sees("[data-node=security] li", "Overseer: Honest")
	b.sees("#audit .state", "Done")
	b.sees("#totals", "1 candidate ·")
	b.sees("#totals", "model call")
	if page := eval[string](b, `document.querySelector("main").innerText`); strings.Contains(page, "switch is on") || strings.Count(page, "SQL injection at") != 1 {
		t.Errorf("after the resume the page says %s", page)
	}
	if traces := webtest.List[audit.Trace](s.Client, "/api"+auditURL(id)+"/traces"); len(traces) < 2 || traces[0].Verdict != nil || traces[len(traces)-1].Verdict == nil {
		t.Errorf("want the halted run's trace and then the whole one's, got %+v", traces)
	}

	b.open("/setup")
	b.click("#check-model button", "")
	b.sees("#check-model", "The model answered.")
}
