package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sentinel/audit"
)

// The limits on a repository's settings file. Each ignore pattern is tried on each file.
const (
	maxRepoFile = 256 << 10
	maxIgnored  = 2000
)

// ParseRepo lays a repository's settings file over the operator's defaults.
// Ignore patterns, rules and library models add to the defaults; the rest replace them.
func ParseRepo(content []byte, defaults Repo) (Repo, error) {
	if len(content) > maxRepoFile {
		return Repo{}, fmt.Errorf("it is larger than %d KB: shorten it", maxRepoFile>>10)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return Repo{}, plain(err)
	}
	if len(document.Content) == 0 {
		return defaults, nil
	}
	r := defaults
	r.Ignore, r.Libraries, r.Rules = nil, Libraries{}, maps.Clone(defaults.Rules)
	r.Env = maps.Clone(defaults.Env)
	if err := r.decode(document.Content[0]); err != nil {
		return Repo{}, err
	}
	r.Ignore = slices.Concat(defaults.Ignore, r.Ignore)
	r.Libraries = r.Libraries.after(defaults.Libraries)
	if defaults.Draft == DraftAlways {
		r.Draft = DraftAlways
	}
	return r, nil
}

// DraftAlways is the value of Draft that makes every PR one.
const DraftAlways = "always"

func (r *Repo) decode(node *yaml.Node) (err error) {
	if err := conform(node, reflect.TypeFor[Repo]()); err != nil {
		return err
	}
	if err := node.Decode(r); err != nil {
		return plain(err)
	}
	if len(r.Ignore) > maxIgnored {
		return fmt.Errorf("ignore has more than %d patterns: name folders, or use wildcards", maxIgnored)
	}
	if r.MinSeverity != "" {
		if r.MinSeverity, err = audit.ParseSeverity(string(r.MinSeverity)); err != nil {
			return fmt.Errorf("min_severity: %w", err)
		}
	}
	if r.MinConfidence != "" {
		if r.MinConfidence, err = audit.ParseConfidence(string(r.MinConfidence)); err != nil {
			return fmt.Errorf("min_confidence: %w", err)
		}
	}
	if r.Review, err = parseReview(r.Review); err != nil {
		return err
	}
	if r.Draft = strings.ToLower(r.Draft); r.Draft != "" && r.Draft != "auto" && r.Draft != DraftAlways {
		return fmt.Errorf("draft is %q: use always or auto", r.Draft)
	}
	return r.checkTests()
}

// conform refuses unknown keys by line, since a misspelt one would silently do
// nothing. It also reads keys in any letter case, and a lone value as a list of one.
func conform(node *yaml.Node, t reflect.Type) error {
	if node.Kind == yaml.AliasNode || node.ShortTag() == "!!null" {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return conform(node, t.Elem())
	case reflect.Bool:
		if node.Decode(new(bool)) != nil {
			return fmt.Errorf("line %d: write true or false here", node.Line)
		}
	case reflect.String:
		if node.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: write one value here, in quotes if it holds a colon or starts with a bracket", node.Line)
		}
		if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") { // YAML would read it as a tag, and drop it
			return fmt.Errorf(`line %d: put quotes around a value that starts with !, as in "!keep.py"`, node.Line)
		}
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			only := *node
			*node = yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{&only}}
		}
		for _, item := range node.Content {
			if err := conform(item, t.Elem()); err != nil {
				return err
			}
		}
	case reflect.Struct, reflect.Map:
		if node.Kind != yaml.MappingNode {
			return fmt.Errorf("line %d: write `key: value` pairs here", node.Line)
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if err := conformPair(pair[0], pair[1], t); err != nil {
				return err
			}
		}
	}
	return nil
}

func conformPair(key, value *yaml.Node, t reflect.Type) error {
	if t != reflect.TypeFor[Variables]() {
		key.Value = strings.ToLower(key.Value)
	}
	if t.Kind() == reflect.Map {
		if value.Kind == yaml.ScalarNode && value.ShortTag() == "!!null" {
			return fmt.Errorf("line %d: give %.60q a value", key.Line, key.Value)
		}
		return conform(value, t.Elem())
	}
	key.Value = strings.NewReplacer("-", "_", "sanitizers", "sanitisers").Replace(key.Value)
	var known []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name == key.Value {
			return conform(value, field.Type)
		}
		known = append(known, name)
	}
	return fmt.Errorf("line %d: %.60q is not a setting here: use one of %s", key.Line, key.Value, strings.Join(known, ", "))
}

// plain puts a YAML error on one line, without the library's name.
func plain(err error) error {
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(typeErr.Errors[0])
	}
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasSuffix(text, "expected alphabetic or numeric character") || strings.HasPrefix(text, "unknown anchor") {
		text += `: put quotes around a value that starts with *, as in "*.py"`
	}
	return errors.New(text)
}

// Reports says whether the repository wants to hear of a finding.
func (r Repo) Reports(f audit.Finding) bool {
	on, set := r.Rules[f.Rule]
	return (on || !set) && f.Severity.Rank() >= r.MinSeverity.Rank()
}
