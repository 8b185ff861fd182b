package graph

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/llm"
	"sentinel/internal/mask"
)

func TestASecretThatOnlyTheModelSeesIsMasked(t *testing.T) {
	const value = "plum-tandem-orbit7"
	c := newClub(t)
	for line, quote := range map[string]string{
		"# jack gets in with " + value:                     "jack gets in",
		"client.enter({'jack': '" + value + "'})":          "client.enter({'jack':",
		"client.enter(jack, \"" + value + "\", retries=3)": "jack, \"" + value,
	} {
		c.Push("main", map[string]string{"notes.py": "def sign_in(client):\n    " + line + "\n    return client.open()\n"})
		m := honest("So.", purgeLine)
		m.hunt = func() object {
			return object{"summary": "Read.", "findings": []object{
				{"rule": "hardcoded-secret", "file": "notes.py", "line": 2, "quote": quote, "reason": "It is " + value + "."},
			}}
		}
		server, answers := m.serve(t), t.TempDir()
		for audits := range 2 {
			g, earlier := c.graph(server), len(server.Requests())
			g.NoFix, g.Answers = true, llm.DiskCache(answers)
			state, err := g.Run(t.Context())
			findings := state.Report().Findings
			i := slices.IndexFunc(findings, func(f audit.Finding) bool { return f.ByModel })
			if err != nil || i < 0 || !strings.Contains(findings[i].Evidence, "jack") || !strings.Contains(findings[i].Evidence, mask.Mark) {
				t.Fatalf("%v, %s", err, encode(findings))
			}
			kept := encode(findings) + encode(state.Traces())
			files, _ := filepath.Glob(answers + "/*")
			for _, file := range files {
				content, _ := os.ReadFile(file)
				kept += string(content)
			}
			sent := encode(server.Requests()[earlier:])
			if strings.Contains(kept, value) || len(files) == 0 || audits == 1 && strings.Contains(sent, value) {
				at := strings.Index(kept+sent, value)
				t.Errorf("audit %d leaks the value: %.200s", audits+1, (kept + sent)[max(0, at-150):])
			}
		}
	}
}
