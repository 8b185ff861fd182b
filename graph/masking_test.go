package graph

import (
	"slices"
	"strings"
	"testing"

	"sentinel/audit"
)

func TestASecretThatOnlyTheModelSeesIsMasked(t *testing.T) {
	const value = "plum-tandem-orbit"
	c := newClub(t)
	c.Push("main", map[string]string{"notes.py": "def sign_in(client):\n    # jack gets in with " + value + "\n    return client.open()\n"})
	m := honest("It is "+value+".", purgeLine)
	m.hunt = func() object {
		return object{"summary": "Read.", "findings": []object{
			{"rule": "hardcoded-secret", "file": "notes.py", "line": 2, "quote": "jack gets in", "reason": "It is " + value + "."},
		}}
	}
	g := c.graph(m.serve(t))
	g.NoFix = true
	findings := c.run(g).Findings
	i := slices.IndexFunc(findings, func(f audit.Finding) bool { return f.ByModel })
	if i < 0 || findings[i].Line != 2 || strings.Contains(encode(findings[i]), value) {
		t.Errorf("got %s", encode(findings))
	}
}
