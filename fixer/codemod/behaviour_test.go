package codemod

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sentinel/internal/project/projecttest"
	"sentinel/internal/servers/serverstest"
	"sentinel/internal/toolchain"
)

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// TestBehaviour runs every fixture under real Python, libraries and Postgres, before and after its fixes.
func TestBehaviour(t *testing.T) {
	bin, err := tools().Env(t.Context(), "codemod-tests", "flask==3.1.0", "django==5.1.4", "sqlalchemy==2.0.36",
		"pyyaml==6.0.2", "lxml==5.3.0", "pyjwt==2.10.1", "requests==2.32.3", "ldap3==2.9.1", "psycopg2-binary==2.9.10", "asyncpg==0.30.0",
		"fastapi==0.115.6", "tornado==6.4.2", "python-decouple==3.8")
	if err != nil {
		t.Fatal(err)
	}
	root, arguments := t.TempDir(), []string{"testdata/run.py"}
	for _, f := range append(fixtures(t), generated()...) {
		if f.check == "" {
			continue
		}
		p := projecttest.Open(t, f.files)
		after := contents(patched(t, p, FixAll(t.Context(), p, detect(t, p, f.rules...))...))
		for version, files := range map[string]map[string]string{"before": maps.Clone(f.files), "after": after} {
			files["check.py"] = f.check
			write(t, filepath.Join(root, f.name, version), files)
			arguments = append(arguments, filepath.Join(root, f.name, version))
		}
	}
	command := exec.CommandContext(t.Context(), filepath.Join(bin, "python"), arguments...)
	var servers serverstest.Pair
	t.Cleanup(servers.Close)
	command.Env = append(os.Environ(), "DATABASE_URL="+servers.Empty(t))
	var stderr strings.Builder
	command.Stderr = &stderr
	if out, err := command.Output(); err != nil || len(out) > 0 {
		t.Errorf("%v\n%s\n%s", err, strings.ReplaceAll(string(out), root, ""), stderr.String())
	}
}

// TestEachPatchAloneAddsNoLint holds each patch, and all of a fixture's together,
// to ruff's checks of syntax, names, unused imports and their order.
func TestEachPatchAloneAddsNoLint(t *testing.T) {
	ruff, err := tools().Path(t.Context(), toolchain.Ruff)
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	for _, f := range fixtures(t) {
		p := projecttest.Open(t, f.files)
		write(t, filepath.Join(root, f.name, "before"), f.files)
		results := FixAll(t.Context(), p, detect(t, p, f.rules...))
		write(t, filepath.Join(root, f.name, "all"), contents(patched(t, p, results...)))
		for _, r := range results {
			for name, content := range contents(patched(t, p, r)) {
				if content != f.files[name] {
					write(t, filepath.Join(root, f.name, r.Findings[0].ID), map[string]string{name: content})
				}
			}
		}
	}
	out, err := exec.CommandContext(t.Context(), ruff, "check", "--isolated", "--no-cache", "--exit-zero", "--select=E4,E7,F,I,W",
		"--config=lint.isort.known-first-party=['store']", "--output-format=json", root).Output()
	var complaints []struct{ Code, Filename, Message string }
	if err != nil || json.Unmarshal(out, &complaints) != nil {
		t.Fatalf("ruff: %v: %s", err, out)
	}
	type place struct{ fixture, version, file, code string }
	counts := map[place]int{}
	for _, c := range complaints {
		parts := strings.SplitN(strings.TrimPrefix(c.Filename, root+"/"), "/", 3)
		counts[place{parts[0], parts[1], parts[2], c.Code}]++
	}
	for at, count := range counts {
		if count > counts[place{at.fixture, "before", at.file, at.code}] {
			t.Errorf("new lint: %+v", at)
		}
	}
}

// TestFormattedFilesStayFormatted checks that the formatter has nothing to change in what the fixes make of its own output.
func TestFormattedFilesStayFormatted(t *testing.T) {
	ruff, err := tools().Path(t.Context(), toolchain.Ruff)
	if err != nil {
		t.Fatal(err)
	}
	for _, width := range []string{"79", "100"} {
		root, all := t.TempDir(), fixtures(t)
		format := func(flags ...string) {
			command := exec.CommandContext(t.Context(), ruff, append([]string{"format", "--isolated", "--no-cache", "--line-length=" + width}, flags...)...)
			command.Dir = root
			if out, err := command.CombinedOutput(); err != nil {
				t.Errorf("at %s columns: %v\n%s", width, err, out)
			}
		}
		for _, f := range all {
			write(t, filepath.Join(root, f.name), f.files)
		}
		format()
		for _, f := range all {
			for name := range f.files {
				content, _ := os.ReadFile(filepath.Join(root, f.name, name))
				f.files[name] = string(content)
			}
			f.files["ruff.toml"] = "line-length = " + width + "\n"
			p := projecttest.Open(t, f.files)
			write(t, filepath.Join(root, f.name), contents(patched(t, p, FixAll(t.Context(), p, detect(t, p, f.rules...))...)))
		}
		format("--diff")
	}
}

// TestFilesKeepTheirForm checks that a file saved another way gets the same fixes, saved that way.
func TestFilesKeepTheirForm(t *testing.T) {
	forms := map[string]func(string) string{
		"BOM and CRLF":     func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"latin-1":          func(s string) string { return "# coding: latin-1\n# caf\xe9, copyright\n" + s },
		"no last line end": func(s string) string { return strings.TrimSuffix(s, "\n") },
	}
	for _, f := range fixtures(t) {
		p := projecttest.Open(t, f.files)
		want := contents(patched(t, p, FixAll(t.Context(), p, detect(t, p, f.rules...))...))
		for name, form := range forms {
			if name == "latin-1" && f.rules[0] == "unused-import" {
				continue // ruff reads only UTF-8
			}
			files := maps.Clone(f.files)
			for path, content := range files {
				if strings.HasSuffix(path, ".py") {
					files[path] = form(content)
				}
			}
			saved := projecttest.Open(t, files)
			for path, got := range contents(patched(t, saved, FixAll(t.Context(), saved, detect(t, saved, f.rules...))...)) {
				if strings.HasSuffix(path, ".py") && strings.TrimSuffix(got, "\n") != strings.TrimSuffix(form(want[path]), "\n") {
					t.Errorf("%s/%s with %s becomes:\n%q", f.name, path, name, got)
				}
			}
		}
	}
}
