package semgrep

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sentinel/internal/repo"
)

// rule is one semgrep rule, cut down to the keys that only match.
type rule map[string]any

// parseRules returns the rules that are safe to run, and an error if there were others.
func parseRules(content []byte) ([]rule, error) {
	if len(content) > repo.MaxSourceSize {
		return nil, fmt.Errorf("it is larger than %d MB: split it", repo.MaxSourceSize>>20)
	}
	var file struct{ Rules []map[string]any }
	if err := yaml.Unmarshal(content, &file); err != nil {
		line, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "yaml: "), "\n")
		return nil, fmt.Errorf("it is not a file of semgrep rules (%s)", strings.TrimSuffix(line, ":"))
	} else if file.Rules == nil {
		return nil, errors.New("it has no `rules:` list")
	}
	var rules []rule
	var refusal error
	for _, r := range file.Rules {
		if err := rule(r).confine(); err != nil {
			refusal = fmt.Errorf("the rule %.80q was left out: %w", fmt.Sprint(r["id"]), err)
		} else {
			rules = append(rules, r)
		}
	}
	return rules, refusal
}

// confine drops the keys that matching does not need, among them validators,
// which send requests, and refuses a rule that cannot work without fetching or running something.
func (r rule) confine() error {
	if mode, ok := r["mode"]; ok && mode != "search" && mode != "taint" {
		return errors.New("only the search and taint modes are run")
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return errors.New("its keys must be text")
	}
	if strings.Contains(string(encoded), `"pattern-where-python":`) || r["r2c-internal-project-depends-on"] != nil {
		return errors.New("it would run code or resolve dependencies")
	}
	maps.DeleteFunc(r, func(key string, _ any) bool {
		return !slices.Contains([]string{
			"id", "message", "severity", "languages", "metadata", "paths", "options", "mode", "min-version", "max-version",
			"pattern", "patterns", "pattern-either", "pattern-regex", "match", "taint",
			"pattern-sources", "pattern-sinks", "pattern-sanitizers", "pattern-propagators",
		}, key)
	})
	if _, ok := r["id"].(string); !ok {
		return errors.New("it has no id")
	}
	return nil
}

// filter gives a test of whether the rule could apply to a file. It errs towards yes.
func (r rule) filter() func(file string) bool {
	var globs, literals []string
	for _, include := range r.includes() {
		globs = append(globs, "**/"+strings.TrimPrefix(strings.TrimPrefix(include, "**"), "/"))
		literals = append(literals, longestLiteral(include))
	}
	included, endings := repo.Matcher(globs), r.endings()
	return func(file string) bool {
		holds := func(literal string) bool { return strings.Contains(file, literal) }
		return (endings == nil || slices.Contains(endings, path.Ext(file))) && (globs == nil || slices.ContainsFunc(literals, holds) && included(file))
	}
}

func (r rule) includes() []string {
	paths, _ := r["paths"].(map[string]any)
	return texts(paths["include"])
}

// longestLiteral gives a text that every match of a glob holds, which is far quicker to look for.
func longestLiteral(glob string) (longest string) {
	if strings.ContainsAny(glob, `[{\`) {
		return ""
	}
	for _, part := range strings.FieldsFunc(glob, func(r rune) bool { return strings.ContainsRune("*?/ ", r) }) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	return longest
}

// endings lists the file endings of the rule's languages, or nil if we do not know them all.
func (r rule) endings() []string {
	var endings []string
	for _, language := range texts(r["languages"]) {
		switch strings.ToLower(language) {
		case "python", "python2", "python3", "py":
			endings = append(endings, ".py", ".pyi")
		case "yaml":
			endings = append(endings, ".yml", ".yaml")
		default:
			return nil
		}
	}
	return endings
}

// texts reads a value that is one scalar or a list of them.
func texts(value any) []string {
	list, ok := value.([]any)
	if !ok && value != nil {
		list = []any{value}
	}
	var all []string
	for _, item := range list {
		all = append(all, fmt.Sprint(item))
	}
	return all
}
