package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// call is one API request, handled under the server's lock.
type call struct {
	*Server
	request *http.Request
	header  http.Header // of the answer
	body    gjson.Result
	actor   *actor
	repo    *Repo
	pull    *pull
}

type reply struct {
	status int
	body   any // []byte is sent as it is
}

func ok(body any) reply      { return reply{http.StatusOK, body} }
func created(body any) reply { return reply{http.StatusCreated, body} }
func notFound() reply        { return refuse(http.StatusNotFound, "Not Found") }

func refuse(status int, message string) reply {
	return reply{status, object{"message": message, "documentation_url": "https://docs.github.com/rest"}}
}

func invalid(message string) reply { return refuse(http.StatusUnprocessableEntity, message) }

// failedValidation has its cause in the list of errors, as GitHub's answers about PRs do.
func failedValidation(resource, message string) reply {
	r := invalid("Validation Failed")
	r.body.(object)["errors"] = []object{{"resource": resource, "code": "custom", "message": message}}
	return r
}

func (r route) name() string { return strings.ReplaceAll(r.pattern, "...", "") }

func (s *Server) serve(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		logged := Request{Method: request.Method, Path: strings.TrimPrefix(request.URL.Path, apiRoot), Route: r.name(), Body: string(body)}
		fault := s.faultFor(logged)
		if fault.Status != 0 && !fault.AfterEffect {
			s.log(logged, fault.Status)
			fault.answer(w, request, s.closing)
			return
		}
		status, content := s.handle(r, &call{Server: s, request: request, header: w.Header(), body: gjson.ParseBytes(body)})
		if watch := s.log(logged, status); watch != nil {
			watch(Exchange{Request: logged, HTTP: request, Status: status, Header: w.Header(), Answer: content})
		}
		if fault.Status != 0 {
			fault.answer(w, request, s.closing)
			return
		}
		w.WriteHeader(status)
		_, _ = w.Write(content)
	})
}

func (s *Server) handle(r route, c *call) (status int, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer, admitted := c.admit(r)
	if admitted {
		answer = r.handle(c)
	}
	if len(s.outbox) > 0 {
		s.pending.Go(s.Flush)
	}
	if raw, isRaw := answer.body.([]byte); isRaw {
		return answer.status, raw
	}
	c.header.Set("Content-Type", "application/json; charset=utf-8")
	content, err := json.Marshal(answer.body)
	s.check(err)
	return answer.status, content
}

func (c *call) text(key string) string { return c.body.Get(key).String() }

func (c *call) query(key string) string { return c.request.URL.Query().Get(key) }

func (c *call) number(key string) int64 {
	n, _ := strconv.ParseInt(c.request.PathValue(key), 10, 64)
	return n
}

// page cuts out the page that the request asks for, and links to the next.
func page[T any](c *call, items []T, show func(T) object) []object {
	size, _ := strconv.Atoi(c.query("per_page"))
	number, _ := strconv.Atoi(c.query("page"))
	size, number = min(cmp.Or(size, 30), 100), max(number, 1)
	shown := []object{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		shown = append(shown, show(item))
	}
	if number*size < len(items) {
		c.linkNext("page", number+1)
	}
	return shown
}

func (c *call) linkNext(key string, value any) {
	query := c.request.URL.Query()
	query.Set(key, fmt.Sprint(value))
	c.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, c.URL, c.request.URL.Path, query.Encode()))
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// first is nil when no item is wanted.
func first[T any](items []*T, wanted func(*T) bool) *T {
	if found := filter(items, wanted); len(found) > 0 {
		return found[0]
	}
	return nil
}
