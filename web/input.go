package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/repo"
	"sentinel/internal/store"
	"sentinel/service"
)

func badRequest(format string, args ...any) error {
	return service.BadRequest{Reason: fmt.Sprintf(format, args...)}
}

// read decodes the JSON body. example shows the client what was expected.
func (c call) read(into any, example string) error {
	body, err := io.ReadAll(c.Body)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(repo.Text(body)))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return badRequest("the body must be JSON such as %s (%s cannot be this %.40s)", example, cmp.Or(strings.ToLower(wrong.Field), "it"), wrong.Value)
	} else if err != nil {
		return badRequest("the body must be JSON such as %s (%.100s)", example, strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return badRequest("the body must be one JSON object, such as %s", example)
	}
	return nil
}

// id is the number in the path. Nothing has the 0 that it gives for other text.
func (c call) id() int64 {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64)
	return id
}

// query reads the URL's parameters, and keeps the first fault.
type query struct {
	call
	err error
}

func (q *query) text(name string) string { return strings.TrimSpace(q.URL.Query().Get(name)) }

func (q *query) fail(err error) {
	if q.err == nil {
		q.err = err
	}
}

func (q *query) number(name string, least, most int) int {
	n, err := strconv.Atoi(q.text(name))
	if q.text(name) != "" && (err != nil || n < least || n > most) {
		q.fail(badRequest("%s must be a whole number from %d to %d", name, least, most))
	}
	return n
}

func (q *query) page() store.Page {
	return store.Page{Number: q.number("page", 1, 1_000_000), Size: q.number("per_page", 1, store.MaxPageSize)}
}

func oneOf[T ~string](q *query, name string, choices ...T) T {
	choice := T(strings.ToLower(q.text(name)))
	if choice != "" && !slices.Contains(choices, choice) {
		q.fail(badRequest("%s must be one of %v", name, choices))
	}
	return choice
}

// repository is the ID of the one that the parameter "repo" names, or 0 without it.
func (s *Server) repository(q *query) int64 {
	if q.text("repo") == "" {
		return 0
	}
	r, err := s.Store.RepositoryNamed(q.Context(), q.viewer.Scope, q.text("repo"))
	q.fail(err)
	return r.ID
}
