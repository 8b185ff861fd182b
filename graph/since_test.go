package graph

import (
	"slices"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/repo"
)

func TestABranchOnGitHubIsComparedWithItsMergeBase(t *testing.T) {
	c := newClub(t)
	base := c.Head(githubtest.Main)
	c.Push("change", map[string]string{"extra.py": "import json\n\nLIMIT = 1\n", "ruff.toml": "exclude = ['extra.py']\n"})
	for _, text := range []string{"A = 1\n", "A = 2\n"} {
		c.Push(githubtest.Main, map[string]string{"members.py": text})
	}
	g := c.opening(c.graph(nil))
	remote := g.Source.(repo.Remote)
	remote.Target.Branch = "change"
	g.Source, g.GitHub, g.Since, g.NoFix, g.Only = remote, nil, "origin/main", true, []audit.CheckName{audit.CheckFlow, audit.CheckQuality}
	if r := c.run(g); r.Since.Base != base || !slices.Equal(rulesOf(r), []string{"unused-import"}) {
		t.Errorf("compared with %s, it found %v", r.Since.Base, rulesOf(r))
	}
}
