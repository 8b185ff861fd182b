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
		{"a.py", "F401", "`os` imported but unused", Position{1, 15}, Position{1, 17}},
		{"sub/c.py", "F401", "`os` imported but unused", Position{1, 8}, Position{1, 10}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}
