package dashboard

import (
	"net/http"
	"strings"
	"testing"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func TestAFindingFollowsItsPullRequest(t *testing.T) {
	t.Parallel()
	w := installed(t, private, injections("books"))
	b, page := signedInTab(t, w.Service), findingURL(w.in("books.py").ID)

	w.push(map[string]string{"README": "shop"})
	b.open(page)
	b.sees(".diff .added", "name = ?")
	b.sees(".proofs", "Compiles: passed")
	b.sees(".standing a", "Review the pull request")
	patch := w.Do(http.MethodGet, eval[string](b, `document.querySelector("[data-download]").pathname`), "")
	if name := patch.Header.Get("Content-Disposition"); !strings.Contains(patch.Body, "+++ b/books.py") || !strings.Contains(name, "filename=shop-") {
		t.Errorf("the patch is %s: %s", name, patch.Body)
	}

	// The dialog names the open PR, and forgets a reason that was not sent.
	b.click(".standing button", "Dismiss")
	b.sees("#dismiss .notice", "acme/shop #1 stays open")
	b.fill("#dismiss input", "second thoughts")
	b.click("#dismiss [data-close]", "")
	b.click(".standing button", "Dismiss")
	b.until(`document.querySelector("#dismiss[open] input")?.value === ""`)
	b.fill("#dismiss input", "test data\r")
	b.sees(".standing", "#1 stays open")
	w.audit()
	b.click(".standing button", "Reopen")
	b.sees(".heading .state", "#1 open")
	if text := eval[string](b, `document.querySelector(".standing").innerText`); strings.Contains(text, "dismissed") {
		t.Errorf("reopened, it says %q", text)
	}

	// It is merged and reverted with no audit between.
	w.setMode("paused", true)
	w.repo.Merge(1)
	w.push(injections("books"))
	b.sees(".standing", "Its fix is merged")
	w.audit()
	b.sees(".heading .badge", "Returned")
	b.sees(".about", "after #1 was merged")
	b.click(".standing button", "End the pause")
	b.sees(".heading .state", "#2 open")
	b.open("/activity")
	for _, line := range []string{"dismissed SQL injection (books.py:9): test data", "paused the repository", "ended the pause"} {
		b.sees("td", line)
	}
}

func TestAHeldFixOutlastsDecisionsAndModes(t *testing.T) {
	t.Parallel()
	w := installed(t, public, injections("books", "orders", "users"))
	b := signedInTab(t, w.Service)

	w.decide("dismiss", "books.py")
	w.audit()
	w.decide("reopen", "books.py")
	w.setMode("report_only", true)
	w.audit()
	b.open("/")
	b.sees(".tile", "Fixes to release\n3")
	w.setMode("report_only", false)

	w.setMode("paused", true)
	b.open(findingURL(w.in("books.py").ID))
	b.click(".standing button", "Release the fix")
	b.sees("#release .notice", "acme/shop is paused")
	b.inspect("release")
	b.click("#release [type=submit]", "")
	b.sees("#toast", "Released. acme/shop is paused")
	b.click(".standing button", "End the pause")
	b.sees(".heading .state", "#1 open")
	w.settle()

	// Someone else is quicker.
	b.open("/findings?held=true")
	b.click("#pick-all", "")
	b.click("#bulk button", "Release 2 fixes")
	b.sees("#release", "This makes 2 fixes public")
	w.decide("dismiss", "orders.py")
	b.click("#release [type=submit]", "")
	b.sees("#release .error", "SQL injection (orders.py:9) was dismissed by the admin (test data), so nothing was released")
	b.sees(".pager", "1–1 of 1")
	w.stands("users.py", store.Held)

	b.open(repositoryURL(1))
	b.click("#disclose", "")
	b.sees("#disclosure", "This makes 1 held fix public")
	b.sees("#disclosure li", "users.py:9")
	b.click("#disclosure [data-close]", "")
	if w.settle(); eval[bool](b, `document.querySelector("#disclose").checked`) || len(w.repo.PRs()) != 1 {
		t.Error("it published without a confirmation")
	}
	b.click("#disclose", "")
	b.click("#disclosure [type=submit]", "")
	b.sees("#heading", "2 open PRs")
}

func TestADecisionThatNoLongerAppliesIsRefused(t *testing.T) {
	t.Parallel()
	w := installed(t, public, injections("books", "users"))
	books, users := w.in("books.py").ID, w.in("users.py").ID
	w.decide("release", "books.py")
	w.push(map[string]string{"users.py": githubtest.Deleted})
	for _, c := range []struct{ verb, body, want string }{
		{"release", numbers(books), "was already released by the admin"},
		{"reopen", numbers(books), "is open already"},
		{"release", numbers(users), "is gone from the code"},
		{"dismiss", strings.Replace(body("numbers", []int64{books, users}), "}", `, "reason": "x"}`, 1), "is gone from the code, so nothing was dismissed"},
	} {
		if reply := w.Do(http.MethodPost, "/api/findings/"+c.verb, c.body); reply.StatusCode != http.StatusConflict || !strings.Contains(reply.Body, c.want) {
			t.Errorf("%s %s = %d %s", c.verb, c.body, reply.StatusCode, reply.Body)
		}
	}
	w.stands("books.py", store.InPR)
}

func TestAFixThatOverlapsAnOpenPullRequestSaysSo(t *testing.T) {
	t.Parallel()
	w := installed(t, public, injections("books"))
	w.decide("release", "books.py")
	w.setMode("paused", true)
	query := "    cursor.execute(f\"SELECT * FROM books WHERE name = '{name}'\")\n"
	w.push(map[string]string{"books.py": webtest.Injection("books") + "\n\ndef find_books():\n    name = request.args[\"name\"]\n    cursor = sqlite3.connect(\"shop.db\").cursor()\n" + query})
	w.audit()
	w.decide("release", "books.py")
	w.setMode("paused", false)

	b := signedInTab(t, w.Service)
	b.open(findingURL(w.in("books.py").ID))
	b.sees(".standing", "Released by the admin. An open pull request changes the same code")
	b.sees(".standing a", "Review #1")
	w.repo.Close(1)
	b.click(".standing button", "Audit now")
	b.sees("#audit .state", "Done")
	w.stands("books.py", store.InPR)
}
