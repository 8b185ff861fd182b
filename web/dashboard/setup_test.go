package dashboard

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func TestSetupsFirstFormWritesNothing(t *testing.T) {
	t.Parallel()
	w := installed(t, private, map[string]string{"README": "shop"})
	w.GitHub.DropWebhooks(true)
	w.repo.Push(githubtest.Main, injections("books"))
	b, writes := signedInTab(t, w.Service), len(w.GitHub.Writes())
	b.open("/setup/model") // as on a reload after the model's check
	b.fill("#first-audit input", "acme/shop\r")
	b.sees("#audit .state", "Done")
	b.sees("#audit .meta", "Writes nothing to GitHub")
	b.sees("[data-node=pr]:has(h3.idle) .took", "nothing written")
	b.sees("[data-node=propose] h3.good", "Propose")

	// A slow double click, the second half of which comes before the next page does.
	first := eval[string](b, `location.pathname`)
	eval[bool](b, `{ const button = document.querySelector("#rerun"), send = fetch;
		window.fetch = (...call) => send(...call).then(answer => {
			const json = answer.json.bind(answer);
			answer.json = () => json().finally(() => setTimeout(() => button.click()));
			return answer;
		});
		button.click(); button.dispatchEvent(new MouseEvent("click", {bubbles: true, detail: 2})); true }`)
	b.until(`location.pathname !== %s`, first)
	w.settle()
	if audits := webtest.List[store.Audit](w.Client, "/api/audits"); len(audits) != 3 || len(w.GitHub.Writes()) != writes {
		t.Errorf("%d audits, want 3, wrote %v", len(audits), w.GitHub.Writes()[writes:])
	}
	w.stands("books.py", store.Pending)
}

func TestADeletedAppCanBeReplaced(t *testing.T) {
	t.Parallel()
	w := installed(t, private, injections("books"))
	w.decide("dismiss", "books.py")
	w.GitHub.DropWebhooks(true)
	w.GitHub.Uninstall(webtest.List[store.Repository](w.Client, "/api/repositories")[0].InstallationID)
	w.GitHub.Fail(func(r githubtest.Request) (fault githubtest.Fault) {
		if strings.HasPrefix(r.Path, "/app/") {
			fault = githubtest.Fault{Status: http.StatusNotFound, Message: "Integration not found"}
		}
		return fault
	})
	b := signedInTab(t, w.Service)
	b.open("/setup")
	b.sees(".checklist .error", "GitHub refuses this App: it was deleted")
	if done := eval[int](b, `document.querySelectorAll(".checklist .done").length`); done != 1 {
		t.Errorf("%d steps are ticked, want only the first audit", done)
	}
	b.inspect("app-deleted")
	b.fill("#create-app input", "https://github.com/acme\r")
	b.sees("#create-app .error", "Give the organisation's name alone")

	w.GitHub.Fail(nil)
	b.fill("#create-app input", "acme")
	b.click("#create-app button", "Create another")
	b.click("#confirm", "Create")
	b.click("#confirm", "Install")
	b.sees("h1", "Overview")
	w.settle()
	if r := webtest.List[store.Repository](w.Client, "/api/repositories"); len(r) != 1 || !r[0].Served {
		t.Errorf("the repositories are %+v", r)
	}
	w.stands("books.py", store.Dismissed)

	// Whoever created it for the organisation is an admin, and no other member.
	expect(t, w.Client, "/setup", http.StatusOK, githubtest.Maintainer+", who created the App")
	w.GitHub.AddUser("guest")
	w.repo.AddCollaborator("guest")
	for login, status := range map[string]int{githubtest.Maintainer: http.StatusOK, "guest": http.StatusForbidden} {
		browser := w.NewBrowser()
		w.GitHub.BrowseAs(login)
		expect(t, browser, "/login/github", http.StatusOK)
		expect(t, browser, "/setup", status)
	}
}

func TestABrokenSignInLeadsBackToTheForm(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.CreateApp("acme")
	b := newTab(t, s)
	for path, text := range map[string]string{
		"/login/github/callback?error=access_denied&state=x":  "The sign-in was cancelled on GitHub",
		"/login?token=" + url.QueryEscape(webtest.Token[:10]): "That link is cut off",
	} {
		b.open(path)
		b.sees(".error", text)
		b.sees("#github", "Sign in with GitHub")
	}
	b.fill("[name=token]", webtest.Token+"\r")
	b.sees("h1", "Set up Sentinel")
}

func TestAPrivateRepositoryAsksForTheApp(t *testing.T) {
	t.Parallel()
	s := start(t, onlyFlow)
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"a.py": "A = 1\n"})
	id := s.Await(s.Submit("acme/shop")).ID
	if page := expect(t, s.Client, auditURL(id), http.StatusOK, `<a href="/setup">Install the App on it</a>`); strings.Contains(page, "token") {
		t.Error("the page speaks of a token")
	}
	if strings.Contains(expect(t, s.Client, "/setup", http.StatusOK), "(done)") {
		t.Error("a failed audit ticks a step")
	}
	s.CreateApp("acme")
	b := signedInTab(t, s)
	b.open(auditURL(id))
	b.click("#audit .notice a", "Install the App on it")
	b.click("#confirm", "Install")
	b.open(auditURL(s.AwaitCommit("acme/shop", r.Head(githubtest.Main)).ID))
	b.sees("[data-node=validate]:has(h3.idle) .took", "no fixes")
}

func TestAnAuditSaysWhyGitHubKeepsItWaiting(t *testing.T) {
	t.Parallel()
	for want, status := range map[string]int{"503 Service Unavailable": http.StatusServiceUnavailable, "no answer in 10s": githubtest.Hang} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := start(t, onlyFlow)
			s.Work()
			s.GitHub.AddRepo("acme/shop", map[string]string{"a.py": "A = 1\n"}).SetPrivate(false)
			s.GitHub.Fail(func(githubtest.Request) githubtest.Fault { return githubtest.Fault{Status: status} })
			b := signedInTab(t, s)
			b.open(auditURL(s.Submit("acme/shop")))
			b.sees("#audit .notice", "GitHub is unavailable ("+want+")")
			b.until(`/Try \d of 10 failed. (The next try is in \d+ s|It is being tried again now)/.test(document.querySelector("#audit").innerText)`)
			s.GitHub.Fail(nil)
			b.sees("#audit .state", "Done")
			b.until(`!document.querySelector("#audit").innerText.includes("unavailable")`)
		})
	}
}
