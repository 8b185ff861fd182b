package githubtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/tidwall/gjson"

	"sentinel/audit"
	"sentinel/internal/npmtest"
	"sentinel/internal/toolchain"
)

// description is GitHub's own, cut down to the test server's routes so that it loads quickly.
var description = sync.OnceValues(func() (*openapi3.T, error) {
	whole, err := npmtest.File("@octokit/openapi@24.0.0", "generated/api.github.com.json")
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(filepath.Dir(whole), audit.Hash([]byte(fmt.Sprint(Routes())))[:12])
	cut := filepath.Join(dir, "routes.json")
	if err := toolchain.Build(context.Background(), dir, func() error { return cutDown(whole, cut) }); err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromFile(cut)
})

func cutDown(from, to string) error {
	var whole struct {
		Paths, Components map[string]map[string]json.RawMessage
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, &whole); err != nil {
		return err
	}
	type section = map[string]map[string]json.RawMessage
	paths, components := section{}, section{}
	reference := regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)"`)
	var keep func(into section, group, name string, value json.RawMessage)
	keep = func(into section, group, name string, value json.RawMessage) {
		if into[group] == nil {
			into[group] = map[string]json.RawMessage{}
		} else if into[group][name] != nil {
			return
		}
		into[group][name] = value
		for _, m := range reference.FindAllStringSubmatch(string(value), -1) {
			keep(components, m[1], m[2], whole.Components[m[1]][m[2]])
		}
	}
	for _, route := range Routes() {
		method, path, _ := strings.Cut(route, " ")
		operation := whole.Paths[path][strings.ToLower(method)]
		if operation == nil {
			return fmt.Errorf("GitHub has no %s", route)
		}
		keep(paths, path, strings.ToLower(method), operation)
	}
	content, err = json.Marshal(object{"openapi": "3.0.3", "paths": paths, "components": components})
	return errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, 0o644))
}

// Conform fails the test for any later request or answer that GitHub's description does not allow.
func (s *Server) Conform() {
	t := s.t
	t.Helper()
	spec, err := description()
	if err != nil {
		t.Fatal(err)
	}
	s.Watch(func(e Exchange) {
		if err := conforms(spec, e); err != nil {
			t.Errorf("%s: %.600s", e.Request.Route, err)
		}
	})
}

func conforms(spec *openapi3.T, e Exchange) error {
	method, path, _ := strings.Cut(e.Request.Route, " ")
	item := spec.Paths.Value(path)
	if item == nil {
		return fmt.Errorf("%s is not a route", e.Request.Path)
	}
	request := e.HTTP.Clone(context.Background())
	request.Body = io.NopCloser(strings.NewReader(e.Request.Body))
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: map[string]string{"owner": "by-id", "repo": "by-id"},
		Route:   &routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)},
		Options: &openapi3filter.Options{SkipSettingDefaults: true, IncludeResponseStatus: e.Status < 300},
	}
	for part := range strings.SplitSeq(path, "/") {
		if name := strings.Trim(part, "{}"); name != part && e.HTTP.PathValue(name) != "" {
			input.PathParams[name] = e.HTTP.PathValue(name)
		}
	}
	if err := declared(input.Route.Operation, e); err != nil {
		return err
	}
	if err := openapi3filter.ValidateRequest(context.Background(), input); err != nil || strings.Contains(request.Header.Get("Accept"), "raw") {
		return err
	}
	return openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: e.Status, Header: e.Header, Body: io.NopCloser(bytes.NewReader(e.Answer)), Options: input.Options,
	})
}

// declared is stricter than the description, which lets unknown parameters and fields pass.
func declared(operation *openapi3.Operation, e Exchange) error {
	for name := range e.HTTP.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("there is no parameter %q", name)
		}
	}
	if operation.RequestBody == nil {
		return nil
	}
	known := operation.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties
	for name := range gjson.Parse(e.Request.Body).Map() {
		if len(known) > 0 && known[name] == nil {
			return fmt.Errorf("there is no field %q", name)
		}
	}
	return nil
}
