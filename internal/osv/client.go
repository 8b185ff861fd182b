// Package osv asks the operator's OSV endpoint which advisories affect a
// package. It sends only names and versions.
package osv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"sentinel/internal/config"
	"sentinel/internal/fetch"
	"sentinel/internal/memo"
)

// maxPages bounds one answer; OSV starts a new page after about a thousand records.
const maxPages = 20

// Query is the body of a request to /v1/query.
type Query struct {
	Package   Package `json:"package"`
	Version   string  `json:"version"`
	PageToken string  `json:"page_token,omitempty"`
}

// Answer is the body of its response.
type Answer struct {
	Vulns         []Record `json:"vulns,omitempty"`
	NextPageToken string   `json:"next_page_token,omitempty"`
}

// Client asks one endpoint, and reuses its answers for a short time.
type Client struct {
	url, cacheDir string
	maxAge        time.Duration
}

// New returns a client that keeps answers in cacheDir.
func New(settings config.Scanners, cacheDir string) Client {
	url := strings.TrimRight(settings.OSVURL, "/")
	if strings.Count(url, "/") == len("//") {
		url += "/v1/query"
	}
	return Client{url, cacheDir, settings.AdvisoryMaxAge}
}

// Query lists the advisories, withdrawn ones too, that affect a version of a package.
func (c Client) Query(ctx context.Context, name, version string) ([]Record, error) {
	var all Answer
	cached := memo.In(c.cacheDir, "osv", c.url, name, version)
	if cached.Load(&all, c.maxAge) {
		return all.Vulns, nil
	}
	query := Query{Package: Package{name, "PyPI"}, Version: version}
	for range maxPages {
		page, err := c.page(ctx, query)
		if err != nil {
			return nil, fmt.Errorf("could not ask the advisory service (%w): check osv_url, or pass --offline", err)
		}
		all.Vulns = append(all.Vulns, page.Vulns...)
		if query.PageToken = page.NextPageToken; query.PageToken == "" {
			cached.Save(all)
			return all.Vulns, nil
		}
	}
	return nil, fmt.Errorf("the advisory service's answer for %s does not end", name)
}

func (c Client) page(ctx context.Context, query Query) (Answer, error) {
	body, _ := json.Marshal(query) // plain data always encodes
	response, err := fetch.Do(ctx, fetch.Request{URL: c.url, Body: body, Header: http.Header{"Content-Type": {"application/json"}}})
	if err != nil {
		return Answer{}, err
	}
	// Some other service's JSON must not read as "no advisories".
	var keys map[string]json.RawMessage
	var answer Answer
	if json.Unmarshal(response.Body, &keys) != nil || json.Unmarshal(response.Body, &answer) != nil ||
		keys == nil || len(keys) > 0 && keys["vulns"] == nil && keys["next_page_token"] == nil {
		return Answer{}, errors.New("its answer is not in OSV's format")
	}
	return answer, nil
}

// Handler answers queries as OSV does, from a function.
func Handler(lookup func(Query) Answer) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/query", func(w http.ResponseWriter, r *http.Request) {
		var query Query
		if json.NewDecoder(r.Body).Decode(&query) != nil || query.Package.Name == "" || query.Package.Ecosystem != "PyPI" {
			http.Error(w, `{"code":3,"message":"Invalid query."}`, http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(lookup(query))
	})
	return mux
}
