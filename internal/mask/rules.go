package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaksconfig "github.com/zricethezav/gitleaks/v8/config"
)

// pattern is a regular expression that is compiled when first used: compiling
// all of gitleaks's takes longer than scanning most repositories.
type pattern struct {
	compiled func() *regexp.Regexp
	searcher func() searcher
}

// anyName opens many rules. It only widens a match, and makes matching many times slower.
const anyName = `[\w.-]{0,50}?`

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *pattern) UnmarshalText(text []byte) error {
	source := strings.ReplaceAll(string(text), anyName, "")
	p.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	p.searcher = sync.OnceValue(func() searcher { return newSearcher(source) })
	return nil
}

func matchesAny(patterns []pattern, text string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.compiled().MatchString(text) })
}

// rule is one rule of gitleaks's default configuration.
type rule struct {
	ID          string
	Regex, Path pattern
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist
}

// allowlist names what a rule matches that is no secret.
type allowlist struct {
	Condition, RegexTarget string
	Regexes, Paths         []pattern
	StopWords              []string
}

func (a allowlist) allows(file, line, match, secret string) bool {
	target := secret
	switch a.RegexTarget {
	case "line":
		target = line
	case "match":
		target = match
	}
	if a.Condition == "AND" {
		return matchesAny(a.Paths, file) && matchesAny(a.Regexes, target)
	}
	secret = strings.ToLower(secret)
	return slices.ContainsFunc(a.StopWords, func(word string) bool { return strings.Contains(secret, word) }) ||
		matchesAny(a.Regexes, target) || matchesAny(a.Paths, file)
}

// keyword is a text that must be near for a rule to match.
type keyword struct {
	text string
	rule *rule
}

// ruleSet is gitleaks's default configuration, arranged so that few rules run on little text.
type ruleSet struct {
	Allowlist allowlist
	Rules     []*rule

	wide     []*rule            // these span lines, or suit one kind of file, and run on a whole file
	keywords [1 << 14][]keyword // of the other rules, by their first two letters
}

var gitleaks = sync.OnceValue(func() *ruleSet {
	set := &ruleSet{}
	if err := toml.Unmarshal([]byte(gitleaksconfig.DefaultConfig), set); err != nil {
		panic("gitleaks's embedded rules: " + err.Error())
	}
	set.Allowlist.Paths = nil // a secret is hidden wherever it is
	// gitleaks knows only the older installation tokens, of a fixed length.
	installation := &rule{ID: "github-app-token", Entropy: 3, Keywords: []string{"ghs_"}}
	_ = installation.Regex.UnmarshalText([]byte(`ghs_\d+_[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}`)) // it cannot fail
	set.Rules = append(set.Rules, installation)
	for _, r := range set.Rules {
		switch {
		case r.Regex.compiled == nil:
		case r.Path.compiled != nil || r.ID == "private-key" || strings.HasPrefix(r.ID, "curl-"):
			set.wide = append(set.wide, r)
		default:
			for _, word := range r.Keywords {
				word = strings.ToLower(word)
				set.keywords[letters(word, 0)] = append(set.keywords[letters(word, 0)], keyword{word, r})
			}
		}
	}
	return set
})

// letters hashes two bytes, whatever their letter case.
func letters(text string, i int) int { return int(text[i]&0x5f)<<7 | int(text[i+1]&0x5f) }
