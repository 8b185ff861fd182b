package model

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func compile(text string) (*Model, error) {
	l, err := Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return Compile([]Rule{{ID: "sql", Forms: []string{"fragments"}}, {ID: "shell", Kinds: []string{Untrusted, Unseen}}}, l)
}

func TestBracesExpand(t *testing.T) {
	if diff := cmp.Diff([]string{"a.x", "a.b.x", "c.y", "c.z", "d.y", "d.z"}, Expand("a.{,b.}x {c,d}.{y, z}")); diff != "" {
		t.Error(diff)
	}
}

func TestMistakesAreNamedOnLoad(t *testing.T) {
	for text, want := range map[string]string{
		"sinks: [{name: a.b, rul: sql}]":                                            "field rul not found",
		"sinks: [{name: a.b, rule: sequel}]":                                        `"sequel" is not a rule`,
		"sinks: [{name: a.b, rule: sql, form: fragment}]":                           `sql knows only ["fragments"]`,
		"sinks: [{name: a.b, rule: sql, args: '-1'}]":                               `"-1" is not an argument`,
		"sinks: [{rule: sql}]":                                                      "has no name",
		"sources: [{name: a.b, kind: mail}]":                                        `"mail" is not a kind`,
		"sources: [{name: a.b, safe: sequel}]":                                      `"sequel" is not a rule`,
		"routers: [{name: a.b, kind: mail}]":                                        `"mail" is not a kind`,
		"effects: [{name: a.b, does: quit}]":                                        "`does: quit`",
		"propagators: [{name: a.b, as: txt}]":                                       "`as: txt`",
		"handlers: [{name: a.b, methods: '('}]":                                     "missing closing )",
		"aliases: [{name: a.b}]":                                                    "a.b has no type",
		"kinds: [{name: mail}]":                                                     "needs a name, and data",
		"kinds: [{name: untrusted, data: A}]":                                       "declared twice",
		"kinds: [{name: a, data: A, like: b}]":                                      `"b" is not a kind`,
		"kinds: [{name: a, data: A, like: b}, {name: b, data: B, like: untrusted}]": "is itself like",
	} {
		if _, err := compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestRulesMindKindsWithoutADoubtFirst(t *testing.T) {
	m, err := compile(`kinds:
  - {name: file, like: untrusted, data: A file, doubt: Its author is unknown.}
  - {name: tool, like: untrusted, data: An argument}
  - {name: name, like: untrusted, data: A name, rules: shell}`)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]KindID{{0, 3, 2}, {0, 3, 1, 4, 2}}, m.Minds); diff != "" || m.Outside != 0b11101 {
		t.Errorf("outside is %b: %s", m.Outside, diff)
	}
}
