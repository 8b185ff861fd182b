package witness

import (
	"slices"

	"sentinel/audit"
)

// sink is a kind of sink. How it is watched, and what a change of its structure is, stands under the same name in sinks.py.
type sink struct {
	name  string
	rules []string
	// intent is set where what a witness shows may be meant, so that it does not outweigh a doubt.
	intent bool
	// guessed is set where a right fix may turn away what we take for ordinary, so that this refuses nothing.
	guessed bool
}

func sinks() []sink {
	return []sink{
		{name: "sql", rules: []string{"sql-injection"}},
		{name: "shell", rules: []string{"command-injection"}},
		{name: "option", rules: []string{"argument-injection"}},
		{name: "code", rules: []string{"code-injection"}},
		{name: "template", rules: []string{"template-injection"}},
		{name: "path", rules: []string{"path-traversal"}},
		{name: "archive", rules: []string{"archive-extraction"}},
		{name: "html", rules: []string{"xss"}},
		{name: "redirect", rules: []string{"open-redirect"}},
		{name: "fetch", rules: []string{"ssrf"}, guessed: true},
		{name: "xml", rules: []string{"xxe"}},
		{name: "object", rules: []string{"unsafe-deserialization"}},
		{name: "sign-in", rules: []string{"missing-authentication", "guard-above-route"}, intent: true, guessed: true},
		{name: "owner", rules: []string{"missing-authorization"}, intent: true},
	}
}

func sinkOf(f audit.Finding) sink {
	rule := f.Rule
	if rule == "path-traversal" && sourceOf(f) == "archive-member" { // the code unpacks by hand
		rule = "archive-extraction"
	}
	for _, s := range sinks() {
		if slices.Contains(s.rules, rule) {
			return s
		}
	}
	return sink{}
}

// Applies reports whether a finding is of a kind that a witness can show.
func Applies(f audit.Finding) bool { return sinkOf(f).name != "" }
