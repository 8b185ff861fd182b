package access

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func sessionPoisoning() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "session-poisoning", Title: "Untrusted data in the session", CWE: []int{501}, Severity: audit.Low,
			Doc: "Request data is stored in the session without being checked, under a key that says who the visitor is or what they " +
				"may do, or under a key that the request chooses. Later code trusts what it finds there. A value stored only at a " +
				"sign-in is not reported.",
			Advice: "Validate the value first, or store an identifier that the server looked up.",
		},
		Aliases: "session",
		Reaches: "the session",
		Flow:    flow.Rule{Narrow: narrowSession},
		Amend:   doubtKey,
		Doubt: func(_ *rule.Application, f *audit.Finding) string {
			return rule.When(len(f.Facts.Sources) > 0 && naming.SpeaksOf(f.Symbol, "proxy remote sso forward"), "A proxy in front may be meant to say who the visitor is.")
		},
		Once: true,
	}
}

// narrowSession passes over a function that checks credentials, since the name that it stores has then been vouched for.
func narrowSession(u flow.Use) *flow.Value {
	if key := u.Argument("0"); strings.HasSuffix(u.Callee, "__setitem__") && strings.Trim(key.Text(), flow.Hole+flow.TaintedHole) != "" && !isTrustedKey(key.Text()) {
		return nil
	}
	for n := range rule.Region(u.Site).Find(syntax.Identifier, syntax.String) {
		if n.Span().Start < u.Site.Span().Start && (naming.Mentions(n, "password passwd pwd authenticate checkpw") || rule.NamesPassword(n.Name())) {
			return nil
		}
	}
	return u.Operand
}

// isTrustedKey tells who a visitor is, and what they may do or owe, from their own preferences and selections.
func isTrustedKey(key string) bool {
	return strings.Contains(strings.ToLower(key), "user") || naming.Among(strings.ToLower(key), "id name") || naming.SpeaksOf(key,
		"uid login logged account customer member email role roles admin staff auth authenticated verified permission permissions "+
			"privilege group tenant org price total balance discount")
}

// doubtKey is sure only of a key that the request chooses, or that is the visitor's identity or role itself.
func doubtKey(f *audit.Finding, site syntax.Node) {
	const nearby = 6 // steps, beyond which a key has mostly been given a prefix
	key := site.First().Field(syntax.FieldSubscript)
	name, _ := key.StringValue()
	if key.OK() && (key.Span() != f.Facts.Operand || len(f.Path) > nearby) && !naming.Among(strings.Join(naming.Words(name), ""), "user userid uid role admin isadmin") {
		f.Lower("That later code trusts this entry is guessed from its key.")
	}
}
