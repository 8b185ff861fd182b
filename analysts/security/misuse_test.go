package security

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
)

func TestOneFindingStandsForAHabit(t *testing.T) {
	const source = `def login(response, token):
    response.set_cookie("session", token)  # sentinel: ignore
    response.set_cookie("auth", token)
    response.set_cookie("theme", "dark")
    response.set_cookie("user", token)
`
	findings := Flow().Detect(t.Context(), open(t, map[string]string{"views.py": source}, "")).Findings
	if len(findings) != 1 {
		t.Fatalf("got %v, want one finding", places(findings))
	}
	var sites []string
	for _, site := range append([]audit.Span{findings[0].Facts.Site}, findings[0].Facts.Repeats...) {
		sites = append(sites, source[site.Start:site.End])
	}
	if diff := cmp.Diff([]string{`response.set_cookie("auth", token)`, `response.set_cookie("user", token)`}, sites); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// The masker is given the operand, so that must be the literal, and the finding's own words must not repeat it.
func TestSecretsAreOnlyPointedAt(t *testing.T) {
	files := fixture(t, "hardcoded-secret")
	p := open(t, files, "")
	findings := slices.DeleteFunc(Flow().Detect(t.Context(), p).Findings, func(f audit.Finding) bool { return f.Rule != "hardcoded-secret" })
	if len(findings) == 0 {
		t.Fatal("no secret was found")
	}
	for _, f := range findings {
		for _, span := range append([]audit.Span{f.Facts.Operand}, f.Facts.Repeats...) {
			if _, ok := p.Index.Module(f.File).Tree().At(span).StringValue(); !ok {
				t.Errorf("%s:%d: the operand or a repeat is no literal", f.File, f.Line)
			}
		}
		if words := f.Subject + f.Explanation + f.Facts.NoFix; strings.Contains(words, "tulip") {
			t.Errorf("%s:%d repeats the secret: %s", f.File, f.Line, words)
		}
	}
}
