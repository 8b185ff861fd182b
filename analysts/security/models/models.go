// Package models holds what Sentinel knows of Python's libraries: one file a library, in the
// format of package model, each with a fixture in testdata in which every entry matters.
package models

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sentinel/analysts/security/rules"
	"sentinel/internal/config"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/flow/model"
)

//go:embed *.yml
var files embed.FS

// BuiltIn returns the libraries in the order of their files' names. Callers share them.
var BuiltIn = sync.OnceValues(func() ([]model.Library, error) {
	entries, _ := files.ReadDir(".")
	libraries := make([]model.Library, len(entries))
	for i, entry := range entries {
		content, err := files.ReadFile(entry.Name())
		if err == nil {
			libraries[i], err = model.Parse(content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	return libraries, nil
})

var shared = sync.OnceValues(func() (*flow.Model, error) { return compile(config.Libraries{}) })

// For joins the built-in libraries and a repository's own, for the rules that follow data.
func For(own config.Libraries) (*flow.Model, error) {
	if own.IsZero() {
		return shared()
	}
	return compile(own)
}

func compile(own config.Libraries) (*flow.Model, error) {
	libraries, err := BuiltIn()
	if err != nil {
		return nil, err
	}
	var compiled *flow.Model
	if err = own.Check(); err == nil {
		compiled, err = flow.Compile(rules.Following(), append(slices.Clip(libraries), library(own))...)
	}
	if err != nil {
		return nil, fmt.Errorf("libraries in %s: %w", config.RepoFile, err)
	}
	return compiled, nil
}

func library(own config.Libraries) model.Library {
	words := func(list ...string) string { return strings.ToLower(strings.Join(list, " ")) }
	var l model.Library
	for _, k := range own.Kinds {
		data := cmp.Or(k.Data, "Data of the kind "+k.Name)
		l.Kinds = append(l.Kinds, model.Kind{Name: words(k.Name), Like: model.Untrusted, Rules: words(k.Rules...), Data: data, Doubt: k.Doubt})
	}
	for _, s := range own.Sources {
		l.Sources = append(l.Sources, model.Source{Name: modelName(s.Name), Kind: words(s.Kind)})
	}
	for _, s := range own.Sinks {
		l.Sinks = append(l.Sinks, model.Sink{Name: modelName(s.Name), Rule: words(s.Rule), Args: strings.Join(s.Args, " ")})
	}
	for _, s := range own.Sanitisers {
		l.Sanitisers = append(l.Sanitisers, model.Sanitiser{Name: modelName(s.Name), Rules: words(s.Rules...)})
	}
	for _, p := range own.Propagators {
		l.Propagators = append(l.Propagators, model.Propagator{Name: modelName(p.Name), Args: strings.Join(p.Args, " ")})
	}
	return l
}

// modelName drops the brackets that people write after a call, and knows a lone name for a builtin.
func modelName(name string) string {
	if name = strings.ReplaceAll(strings.TrimSpace(name), "()", ""); !strings.Contains(name, ".") {
		return "builtins." + name
	}
	return name
}
