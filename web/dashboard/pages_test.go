package dashboard

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	s := start(t)
	b := signedInTab(t, s)
	for path, text := range map[string]string{
		"findings": "No open findings", "repositories": "Nothing has been audited yet", "audits": "Nothing has been audited yet",
		"pull-requests": "No pull requests", "reviews": "No reviews", "activity": "Nobody has changed anything yet",
	} {
		b.open("/" + path)
		b.sees(".empty", text)
		b.inspect("empty-" + path)
	}
	s.Submit("acme/shop")
	b.open("/")
	b.sees("#summary td.critical", "–") // and not 0, before anything has looked
	b.sees("#summary", "incomplete in 1 of 1 repository")
	b.inspect("empty-overview")
	b.click("#work a.row", "acme/shop")
	b.click("#cancel", "")
	b.sees("#audit .notice", "Cancelled by the admin.")
	b.click("h1 a", "")
	b.click("button", "Delete from Sentinel")
	b.click("#delete [type=submit]", "")
	b.sees(".empty", "Nothing has been audited yet")
}

func TestBadAddresses(t *testing.T) {
	s := start(t)
	for path, text := range map[string]string{
		"/findings?severity=dire": "Severity must be one of", "/findings?group=file": "Group must be rule or advisory",
		"/repositories?page=0": "Page must be a whole number", "/audits?state=x": "State must be one of",
	} {
		expect(t, s.Client, path, http.StatusBadRequest, text)
	}
	for _, path := range []string{"/findings/x", "/reviews/x", "/repositories/0", "/repositories/99999999999999999999", "/audits/%00", "/assets/x/", "/assets/x/uplot", "/nothing"} {
		expect(t, s.Client, path, http.StatusNotFound)
	}
	expect(t, s.Client, "/findings?page=9&q=%00%FF", http.StatusOK, "The list ends before this page")
	if reply := s.NewBrowser().Do(http.MethodGet, asset("main.js"), ""); !strings.Contains(reply.Header.Get("Cache-Control"), "immutable") {
		t.Errorf("an asset is sent with %v", reply.Header)
	}
}

func TestRepositoryHistory(t *testing.T) {
	s := start(t, onlyFlow)
	s.Work()
	repository := s.GitHub.AddRepo("acme/shop", map[string]string{"a.py": webtest.Injection("books")}).SetPrivate(false)
	for _, content := range []string{"", "LIMIT = 1\n", webtest.Injection("books")} {
		if content != "" {
			repository.Push("main", map[string]string{"a.py": content})
		}
		s.Await(s.Submit(repository.URL()))
	}
	page := repositoryURL(findings(s, store.FindingFilter{})[0].RepositoryID)
	expect(t, s.Client, page, http.StatusOK, "1 new", "1 fixed", "1 returned", "1 open finding", "High <b>1</b>", "1–3 of 3")
	for n, kind := range []string{"Returned", "Fixed", "New"} {
		expect(t, s.Client, fmt.Sprint(page, "?per_page=1&page=", n+1), http.StatusOK, ">"+kind+"</span>")
	}
}

func TestModelCheckSaysWhyItFailed(t *testing.T) {
	model := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		return llmtest.Reply{Status: http.StatusUnauthorized, Text: "wrong key " + r.Header.Get("Authorization")}
	})
	s := start(t, webtest.WithModel(model), func(s *config.Settings) { s.OpenAIKey = "the-provider-key-of-a-test" })
	if page := s.Do(http.MethodPost, "/setup/model", "").Body; !strings.Contains(page, "wrong key") || strings.Contains(page, s.Server.Settings.OpenAIKey) {
		t.Errorf("the page hides the cause or shows the key: %s", page)
	}
	webtest.Call[any](s.Client, http.MethodPut, "/api/kill-switch", body("active", true))
	if s.Do(http.MethodPost, "/setup/model", ""); len(model.Requests()) != 1 {
		t.Errorf("the model got %d calls, want none with the switch on", len(model.Requests()))
	}
}
