package ghpr

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// BranchPrefix starts the name of every branch that Sentinel may write.
const BranchPrefix = "sentinel/"

// effect says how a request is paced and retried.
type effect int

const (
	// reads change no content, so they are neither paced nor gated.
	reads effect = iota
	// repeatable writes do no more when made twice than when made once.
	repeatable
	// single writes are never sent again blindly.
	single
)

// endpoint is one entry of the allow-list. In its path "*" stands for one
// segment, a final "**" for the rest, and "repo" for a repository by name or ID.
type endpoint struct {
	method, path string
	effect       effect
	accepts      func(body fields) bool
}

// fields is a request's JSON body.
type fields map[string]any

func allowList() []endpoint {
	const get, post, patch = http.MethodGet, http.MethodPost, http.MethodPatch
	return []endpoint{
		{get, "repo", reads, nil},
		{get, "repo/git/ref/heads/**", reads, nil},
		{get, "repo/git/commits/*", reads, nil},
		{get, "repo/git/trees/*", reads, nil},
		{get, "repo/git/blobs/*", reads, nil},
		{get, "repo/pulls", reads, nil},
		{get, "repo/pulls/*", reads, nil},
		{get, "repo/pulls/*/comments", reads, nil},
		{get, "repo/issues/*/comments", reads, nil},
		{get, "repo/compare/*", reads, nil},
		{get, "repo/collaborators/*/permission", reads, nil},
		{get, "repo/issues/*/events", reads, nil},
		{get, "repo/commits/*/check-runs", reads, nil},
		{get, "repo/check-suites/*", reads, nil},
		{get, "repo/commits/*/status", reads, nil},
		{get, "repo/installation", reads, nil},
		{get, "search/issues", reads, nil},
		{get, "user", reads, nil},
		{get, "user/installations", reads, nil},
		{get, "user/installations/*/repositories", reads, nil},
		{get, "installation/repositories", reads, nil},
		{get, "app/installations", reads, nil},
		{get, "app/installations/*", reads, nil},
		{post, "app/installations/*/access_tokens", reads, nil},

		{post, "repo/git/blobs", repeatable, nil},
		{post, "repo/git/trees", repeatable, func(b fields) bool { return b.text("base_tree") != "" }},
		{post, "repo/git/commits", repeatable, only("message", "tree", "parents")},
		{post, "repo/git/refs", single, func(b fields) bool { return ownRef(b.text("ref")) }},
		{patch, "repo/git/refs/heads/" + BranchPrefix + "*", repeatable, func(b fields) bool { return b["force"] == false }},
		{http.MethodDelete, "repo/git/refs/heads/" + BranchPrefix + "*", single, nil},
		{post, "repo/pulls", single, func(b fields) bool { return ownRef("refs/heads/" + b.text("head")) }},
		{patch, "repo/pulls/*", repeatable, only("title", "body", "state")},
		{post, "repo/pulls/*/requested_reviewers", repeatable, nil},
		{post, "repo/pulls/*/reviews", single, func(b fields) bool { return b.text("event") == "COMMENT" }},
		{patch, "repo/pulls/comments/*", repeatable, only("body")},
		{post, "repo/issues/*/labels", repeatable, nil},
		{post, "repo/check-runs", single, nil},
		{patch, "repo/check-runs/*", single, nil},
		{post, "app-manifests/*/conversions", single, nil},
	}
}

func (b fields) text(key string) string {
	text, _ := b[key].(string)
	return text
}

func only(keys ...string) func(fields) bool {
	return func(b fields) bool {
		for key := range b {
			if !slices.Contains(keys, key) {
				return false
			}
		}
		return true
	}
}

func ownRef(ref string) bool {
	name, ok := strings.CutPrefix(ref, "refs/heads/"+BranchPrefix)
	return ok && name != "" && name == slug(name)
}

// allowed finds a request on the allow-list.
func allowed(api *url.URL, method string, u *url.URL, body []byte) (effect, error) {
	rest, below := strings.CutPrefix(u.Path, api.Path)
	plain := path.Clean(u.Path) == u.Path && strings.Count(u.EscapedPath(), "/") == strings.Count(u.Path, "/")
	if below && plain && u.Scheme == api.Scheme && u.Host == api.Host {
		parts := segments(rest)
		for _, e := range allowList() {
			if e.method == method && e.matches(parts) && e.passes(body) {
				return e.effect, nil
			}
		}
	}
	return 0, fmt.Errorf("%s %s%s is not among the requests that Sentinel may make", method, u.Host, u.EscapedPath())
}

// segments splits a path, with the part that names a repository as one. GitHub
// redirects a renamed repository to its ID.
func segments(rest string) []string {
	parts := strings.Split(rest, "/")
	switch {
	case parts[0] == "repos" && len(parts) >= 3:
		return append([]string{"repo"}, parts[3:]...)
	case parts[0] == "repositories" && len(parts) >= 2:
		return append([]string{"repo"}, parts[2:]...)
	}
	return parts
}

func (e endpoint) matches(parts []string) bool {
	want := strings.Split(e.path, "/")
	if want[len(want)-1] == "**" && len(parts) > len(want) {
		parts = parts[:len(want)]
	}
	return slices.EqualFunc(want, parts, func(w, p string) bool { return w == p || w[0] == '*' })
}

func (e endpoint) passes(body []byte) bool {
	var b fields
	return e.accepts == nil || json.Unmarshal(body, &b) == nil && e.accepts(b)
}
