package mask

import (
	"cmp"
	"slices"

	"sentinel/audit"
)

// Kind says how a secret was recognised.
type Kind int

// The kinds of secret, surest first.
const (
	Known   Kind = iota // it has the format of some service's credential
	InURL               // it is the password in a URL
	Named               // it is a literal given to a name such as "password"
	Generic             // it looks generated and stands near a word such as "key"
	Sequel              // it is a further literal of a Named one, which is written in parts or is a list
	Nearby              // it stands in Python where credentials do; that is reason to hide it, and not to report it
)

// Secret is the place of something that may be a secret. Spans are in the
// file's text, as package saved decodes it.
type Secret struct {
	Kind  Kind
	Rule  string     // gitleaks's rule, for Known and Generic
	Name  audit.Span // what it is assigned to, if anything
	Value audit.Span
	Site  audit.Span // the value with its name and quotes
}

// Find lists the secrets in a file's text, in order. It errs towards finding:
// placeholders and test data are among them.
func Find(path, text string) []Secret {
	found := slices.Concat(gitleaks().find(path, text), findInURLs(text), findNamed(path, text), findNearby(path, text))
	slices.SortFunc(found, func(a, b Secret) int {
		return cmp.Or(a.Value.Start-b.Value.Start, b.Value.End-a.Value.End, int(a.Kind-b.Kind), cmp.Compare(a.Rule, b.Rule))
	})
	var merged []Secret
	for _, s := range found {
		if len(merged) == 0 || merged[len(merged)-1].Value != s.Value {
			merged = append(merged, s)
		} else if s.Kind == Named {
			last := &merged[len(merged)-1]
			last.Name, last.Site = s.Name, s.Site
		}
	}
	return merged
}
