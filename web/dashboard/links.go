package dashboard

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"

	"sentinel/internal/store"
)

func repositoryURL(id int64) string { return fmt.Sprint("/repositories/", id) }

func findingURL(id int64) string { return fmt.Sprint("/findings/", id) }

func auditURL(id string) string { return "/audits/" + url.PathEscape(id) }

// link is a path with parameters, given as names and values in turn. An empty value is left out.
func link(path string, parameters ...string) string {
	return amend(&url.URL{Path: path}, parameters...)
}

// amend is the address with some parameters changed, at its first page unless they name another.
func amend(u *url.URL, parameters ...string) string {
	query := u.Query()
	query.Del("page")
	for i := 0; i < len(parameters); i += 2 {
		if query.Del(parameters[i]); parameters[i+1] != "" {
			query.Set(parameters[i], parameters[i+1])
		}
	}
	return (&url.URL{Path: u.Path, RawQuery: query.Encode()}).String()
}

func (v visit) param(name string) string { return v.URL.Query().Get(name) }

// paging is the place of one page in a list.
type paging struct {
	url                 *url.URL
	number, size, total int
	more                bool // the total is only as far as was counted
}

func (v visit) paging(p store.Page, total int) paging {
	if p.Size == 0 {
		p.Size = store.DefaultPageSize
	}
	return paging{url: v.URL, number: max(p.Number, 1), size: p.Size, total: total}
}

func (p paging) first() int { return min((p.number-1)*p.size, p.total) }

func (p paging) last() int { return min(p.number*p.size, p.total) }

// past reports a page beyond the end of the list.
func (p paging) past() bool { return p.number > 1 && p.first() == p.last() }

func (p paging) to(number int) string { return amend(p.url, "page", strconv.Itoa(number)) }

// body is the JSON that a button sends to the API.
func body(name string, value any) string {
	text, _ := json.Marshal(map[string]any{name: value}) // of booleans, numbers and strings
	return string(text)
}

func numbers(id int64) string { return body("numbers", []int64{id}) }
