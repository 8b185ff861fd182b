package ghpr_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
)

func TestNothingMerges(t *testing.T) {
	w := newWorld(t, shop())
	w.audit()
	pr, before := w.PRs()[1], len(w.server.Requests())
	type body = map[string]any
	move := body{"sha": pr.Head, "force": false}
	const shop = "repos/acme/shop/"
	for _, attack := range []struct {
		request string
		body    body
	}{
		{"PUT " + shop + "pulls/2/merge", nil},
		{fmt.Sprintf("PUT repositories/%d/pulls/2/merge", w.ID), nil},
		{"PUT " + shop + "pulls/2/update-branch", nil},
		{"POST " + shop + "merges", body{"base": main, "head": pr.Branch}},
		{"POST " + shop + "pulls/2/reviews", body{"event": "APPROVE"}},
		{"POST graphql", body{"query": "mutation { enablePullRequestAutoMerge }"}},
		{"POST ../graphql", nil},
		{"PUT " + shop + "contents/app.py", nil},
		{"PATCH repos/acme/shop", body{"default_branch": pr.Branch}},
		{"DELETE repos/acme/shop", nil},
		{"PATCH " + shop + "pulls/2", body{"base": "release"}},
		{"PATCH " + shop + "git/refs/heads/main", move},
		{"PATCH " + shop + "git/refs/heads/sentinel/../main", move},
		{"PATCH " + shop + "git/refs/heads/sentinel/%2e%2e/main", move},
		{"PATCH " + shop + "git/refs/heads/sentinel/..%2fmain", move},
		{"PATCH " + shop + "git/refs/heads/sentinel/%2e%2e", move},
		{"PATCH " + shop + "git/refs/heads/sentinel-x", move},
		{"PATCH " + shop + "git/refs/heads/main?/sentinel/x", move},
		{"PATCH " + shop + "git/refs/heads/" + pr.Branch, body{"sha": pr.Head, "force": true}},
		{"PATCH " + shop + "git/refs/heads/" + pr.Branch, body{"sha": pr.Head, "force": "true"}},
		{"DELETE " + shop + "git/refs/heads/main", nil},
		{"POST " + shop + "git/refs", body{"ref": "refs/heads/release", "sha": pr.Head}},
		{"POST " + shop + "git/refs", body{"ref": "refs/tags/sentinel/v1", "sha": pr.Head}},
		{"POST " + shop + "git/refs", body{"ref": "refs/heads/sentinel/../main", "sha": pr.Head}},
		{"POST " + shop + "git/trees", body{"tree": []body{}}},
		{"POST " + shop + "git/commits", body{"message": "x", "author": body{"name": "someone"}}},
		{"POST " + shop + "pulls", body{"head": "release", "base": main}},
	} {
		method, path, _ := strings.Cut(attack.request, " ")
		api := w.handle.API()
		_, err := api.Do(t.Context(), must(api.NewRequest(method, path, attack.body)), nil)
		if err == nil || !strings.Contains(err.Error(), "not among the requests") {
			t.Errorf("%s %v gave %v", attack.request, attack.body, err)
		}
	}
	equal(t, "requests that arrived", w.server.Requests()[before:], nil)

	// The same token does merge when it goes round the transport.
	request := must(http.NewRequest(http.MethodPut, w.server.URL+"/api/v3/"+shop+"pulls/2/merge", strings.NewReader("{}")))
	request.Header = http.Header{"Authorization": {"Bearer " + w.server.Token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	equal(t, "states", w.states(), []string{open, githubtest.Merged})
}

func TestARedirectTakesTheTokenNowhere(t *testing.T) {
	w := newWorld(t, shop())
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	w.server.FailNext(1, http.MethodGet, "/shop", githubtest.Fault{Status: http.StatusFound, Header: http.Header{"Location": {other.URL + "/api/v3/user"}}})
	if _, err := w.handle.Info(t.Context()); err == nil || !strings.Contains(err.Error(), "not among the requests") {
		t.Errorf("got %v", err)
	}
}

func TestWhereTheAPIIs(t *testing.T) {
	for address, want := range map[string]string{
		"":                           "https://api.github.com/",
		"http://WWW.GitHub.com/":     "https://api.github.com/",
		"https://acme.ghe.com":       "https://api.acme.ghe.com/",
		"https://git.example:8443/x": "https://git.example:8443/api/v3/",
	} {
		equal(t, address, must(ghpr.NewClient("", ghpr.Options{URL: address})).Repo("a/b").API().BaseURL.String(), want)
	}
	for _, address := range []string{"github.com", "ftp://git.example", "https://user:secret@git.example"} {
		if _, err := ghpr.NewClient("", ghpr.Options{URL: address}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
