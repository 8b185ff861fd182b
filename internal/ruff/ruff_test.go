package ruff

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/config"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

func TestOnlyTheRepositorysSettingsCount(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.toml")
	if err := os.WriteFile(outside, []byte("not settings"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := repo.FromFiles(map[string]string{
		"pyproject.toml":  "\ufeff[tool.ruff]\r\nrequired-version = '==0.1.0'\r\nfix = true\r\nextend = 'base.toml'\r\nexclude = ['old']\r\n",
		"base.toml":       "[lint]\nselect = ['F401']\nper-file-ignores = {'kept.py' = ['F401']}\n",
		"sub/ruff.toml":   "extend = '" + outside + "'\nlint.select = ['F401']\n",
		"a.py":            "é = 1; import os\n",
		"kept.py":         "import os\n",
		"old/b.py":        "import os\n",
		"sub/c.py":        "import os\n",
		"sub/__init__.py": "import os\n",
	})
	got, err := Check(t.Context(), toolchain.New(config.Default().Tools, false), s, []string{"a.py", "kept.py", "old/b.py", "sub/c.py"})
	want := []Diagnostic{
		{"a.py", "F401", "`os` imported but unused", Position{1, 15}},
		{"sub/c.py", "F401", "`os` imported but unused", Position{1, 8}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestSettingsForAnotherReleaseOfRuff(t *testing.T) {
	for name, settings := range map[string]string{
		"a removed rule":   "[tool.ruff]\nselect = ['F', 'ANN101']",
		"several":          "[tool.ruff]\nlint.select = ['F', 'ANN101', 'E999', 'PT004']",
		"an unknown rule":  "[tool.ruff]\nselect = ['F']\nignore = ['ZZZ9']",
		"removed settings": "[tool.ruff]\nshow-source = true\nformat = 'grouped'\nlint.from-the-future = 1",
		"a newer Python":   "[tool.ruff]\ntarget-version = 'py399'",
		"preview":          "[tool.ruff]\npreview = true\nselect = ['F']",
	} {
		s := repo.FromFiles(map[string]string{
			"pyproject.toml": settings + "\nper-file-ignores = {'kept.py' = ['F401']}\n", "samples/ruff.toml": "select = 1",
			"a.py": "import os\n", "kept.py": "import os\n", "old.py": "print 'x'\n",
		})
		found, err := Check(t.Context(), toolchain.New(config.Default().Tools, false), s, []string{"a.py", "kept.py", "old.py"})
		var got []string
		for _, d := range found {
			got = append(got, d.File+" "+d.Code)
		}
		if diff := cmp.Diff([]string{"a.py F401", "old.py " + InvalidSyntax}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
