package bump_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/fixer/bump"
	"sentinel/internal/config"
	"sentinel/internal/osvtest"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/toolchain"
)

// realTools installs what the tests run, before one of them changes the operator's index. It gives Poetry's folder.
func realTools(t *testing.T) string {
	t.Helper()
	tools := toolchain.New(config.Default().Tools, false)
	if _, err := tools.Path(t.Context(), toolchain.PipAudit); err != nil {
		t.Fatal(err)
	}
	bin, err := tools.Env(t.Context(), "poetry", "poetry==2.5.4", "pip")
	if err != nil {
		t.Fatal(err)
	}
	return bin
}

// run writes a repository to a folder, runs a command of uv, poetry or pip there, and reads the folder again.
func (b bench) run(t *testing.T, bin string, repository files, command string) files {
	t.Helper()
	dir, words := t.TempDir(), strings.Fields(command)
	for name, content := range repository {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	program, err := filepath.Join(bin, words[0]), error(nil)
	if words[0] == "uv" {
		if program, err = b.tools.Path(t.Context(), toolchain.UV); err != nil {
			t.Fatal(err)
		}
	}
	cmd := toolchain.Command(t.Context(), program, words[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"), "UV_PYTHON="+filepath.Join(bin, "python"), "UV_FIND_LINKS=", "PIP_FIND_LINKS=",
		"UV_DEFAULT_INDEX="+b.tools.Indexes()[0], "UV_NATIVE_TLS=true",
		"POETRY_VIRTUALENVS_CREATE=false", "POETRY_KEYRING_ENABLED=false", "POETRY_CACHE_DIR="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s\n%v", command, err, out, repository)
	}
	after := files{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if content, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil {
			after[entry.Name()] = string(content)
		}
	}
	return after
}

// Jinja2 3.1 needs MarkupSafe 2, so each case moves two pins. The packages come from the real index.
func TestJinja2(t *testing.T) {
	bin := realTools(t)
	b := newBench(t, osvtest.Advisory("PYSEC-2019-217", "jinja2", "2.10.1"), osvtest.Advisory("GHSA-cpwx-vrp4-4pq7", "jinja2", "3.1.6"))
	for _, c := range []struct{ manifest, text, lock, check string }{
		{"requirements.in", "Jinja2==2.10  # templates\nMarkupSafe==1.1.1\nsix==1.16.0\n",
			"uv pip compile -q --generate-hashes requirements.in -o requirements.txt",
			"pip install -q --require-hashes --target installed -r requirements.txt"},
		{"pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n" +
			"dependencies = [\n  'Jinja2==2.10',  # templates\n  'MarkupSafe==1.1.1', 'six==1.16.0',\n]\n", "uv lock", "uv lock --check"},
		{"pyproject.toml", "[tool.poetry]\npackage-mode = false\n\n[tool.poetry.dependencies]\npython = '^3.9'\n" +
			"Jinja2 = '2.10'  # templates\nMarkupSafe = '1.1.1'\nsix = '1.16.0'\n", "poetry lock", "poetry check --lock"},
	} {
		t.Run(c.lock, func(t *testing.T) {
			got := b.bump(t, b.run(t, bin, files{c.manifest: c.text}, c.lock))
			want := strings.NewReplacer("2.10", "3.1.6", "1.1.1", "2.0.0").Replace(c.text)
			if got.files[c.manifest] != want || got.left != 0 || got.change.Title != "Bump jinja2 from 2.10 to 3.1.6" {
				t.Fatalf("got %+v", got)
			}
			b.run(t, bin, got.files, c.check)
			if c.lock == "uv lock" {
				sameLock(t, b.run(t, bin, files{c.manifest: want}, c.lock)["uv.lock"], got.files["uv.lock"])
			}
		})
	}
}

func sameLock(t *testing.T, theirs, ours string) {
	t.Helper()
	if diff := cmp.Diff(strings.Split(theirs, "\n"), strings.Split(ours, "\n")); diff != "" {
		t.Errorf("the lock is not what its tool writes (-theirs +ours):\n%s", diff)
	}
}

// Here packages come and go, and a range must give way. The tool, asked to lock again, must find nothing to change.
func TestLocksAreAsTheirToolsWriteThem(t *testing.T) {
	bin := realTools(t)
	index := serveIndex(t)
	b := newBench(t, advisories()...)
	for _, c := range []struct{ text, lock, again, file string }{
		{"[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9,<3.12'\ndependencies = ['pages[i18n]>=1,<2', 'marks<2']\n",
			"uv lock", "uv lock --refresh", "uv.lock"},
		{"[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.9'\npages = '^1.0'\n[tool.poetry.group.dev.dependencies]\nwords = '1.0'\n" +
			"[[tool.poetry.source]]\nname = 'local'\nurl = '" + index + "/simple'\n", "poetry lock", "poetry lock", "poetry.lock"},
	} {
		got := b.bump(t, b.run(t, bin, files{"pyproject.toml": c.text}, c.lock))
		if got.left != 0 || !strings.Contains(got.change.Summary, "Nothing needs legacy any more") || !strings.Contains(got.change.Summary, "limited pages to") {
			t.Fatalf("%s: got %+v", c.file, got)
		}
		sameLock(t, b.run(t, bin, got.files, c.again)[c.file], got.files[c.file])
	}
}

// The tools wrote each fixture, and accepted what it becomes.
func TestOtherLocks(t *testing.T) {
	realTools(t)
	index := serveIndex(t)
	b := newBench(t, advisories()...)
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		before, want := files{}, files{}
		for name, text := range projecttest.Files(t, path) {
			text = strings.ReplaceAll(text, "$INDEX", index)
			if name, ok := strings.CutPrefix(name, "after/"); ok {
				want[name] = text
			} else {
				before[name] = text
			}
		}
		got := b.bump(t, before)
		for name, text := range want {
			if diff := cmp.Diff(text, got.files[name]); diff != "" {
				t.Errorf("%s: %s %s", path, got.reasons, diff)
			}
		}
	}
}

func TestJoinedBumpsLeaveTheLockInStep(t *testing.T) {
	bin := realTools(t)
	index := serveIndex(t)
	b := newBench(t, append(advisories(), osvtest.Advisory("GHSA-4", "lingo", "1.1"))...)
	before := b.run(t, bin, files{"pyproject.toml": "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.9'\n" +
		"pages = '1.0'\nlingo = '1.0'\n[[tool.poetry.source]]\nname = 'local'\nurl = '" + index + "/simple'\n"}, "poetry lock")
	p, findings := b.detect(t, before)
	change, err := bump.New(b.tools, b.settings).Join(t.Context(), p, findings)
	if err != nil {
		t.Fatal(err)
	}
	got := b.apply(t, p, before, change)
	if got.left != 0 || change.Title != "Bump lingo and pages" || len(change.Findings) != len(findings) {
		t.Fatalf("got %+v", got)
	}
	sameLock(t, b.run(t, bin, got.files, "poetry lock")["poetry.lock"], got.files["poetry.lock"])
}

func TestACooldownLeavesOutOnlyWhatIsTooNew(t *testing.T) {
	bin := realTools(t)
	serveIndex(t)
	b := newBench(t, osvtest.Advisory("GHSA-5", "fresh", "1.1"), osvtest.Advisory("GHSA-6", "fresh", "2.0"))
	const project = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['fresh==1.0']\n"
	byUV := func(settings string) files {
		return b.run(t, bin, files{"pyproject.toml": project + "[tool.uv]\n" + settings}, "uv lock")
	}
	for name, c := range map[string]struct {
		before files
		want   string
	}{
		"uv":             {byUV("exclude-newer = '1 week'\n"), "1.1"},
		"uv, by package": {byUV("exclude-newer-package = {fresh = '1 week'}\n"), "1.1"},
		"PDM":            {files{"pyproject.toml": project + "[tool.pdm.resolution]\nexclude-newer = '7d'\n"}, "1.1"},
		"none":           {files{"pyproject.toml": project}, "2.0"},
	} {
		if got := b.bump(t, c.before); got.change.Title != "Bump fresh from 1.0 to "+c.want {
			t.Errorf("%s: got %q, %s", name, got.change.Title, got.reasons)
		}
	}
}
