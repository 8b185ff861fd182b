package validate

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

func zipped(files map[string]string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		file, _ := w.Create(name)
		_, _ = file.Write([]byte(content))
	}
	_ = w.Close()
	return out.Bytes()
}

func wheel(name, version string, files map[string]string) []byte {
	info := name + "-" + version + ".dist-info/"
	all := map[string]string{
		info + "METADATA": fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, files["requires"]),
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info + "RECORD": "",
	}
	maps.Copy(all, files)
	return zipped(all)
}

// privateIndex serves files behind a password, as the operator's extra index.
func privateIndex(t *testing.T, files map[string][]byte) func(*Options) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		base := path.Base(r.URL.Path)
		var page string
		for name, content := range files {
			if strings.HasPrefix(name, base+"-") {
				page += fmt.Sprintf(`<a href="/files/%s#sha256=%s">%[1]s</a>`, name, audit.Hash(content))
			}
		}
		switch _, password, _ := r.BasicAuth(); {
		case password != "pw":
			w.WriteHeader(http.StatusUnauthorized)
		case files[base] != nil:
			_, _ = w.Write(files[base])
		case page != "":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, page)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("PIP_EXTRA_INDEX_URL", strings.Replace(server.URL, "//", "//me:pw@", 1)+"/simple")
	return func(o *Options) { o.Tools = toolchain.New(config.Default().Tools, false) }
}

// backend is a build back end that needs nothing, and tries to write outside as it builds.
const backend = `import os, zipfile
def build_wheel(out, *_):
    try: open(%q, "w")
    except OSError: pass
    with zipfile.ZipFile(os.path.join(out, "fromsource-2.0-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("fromsource.py", "")
        wheel.writestr("fromsource-2.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: fromsource\nVersion: 2.0\n")
        wheel.writestr("fromsource-2.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("fromsource-2.0.dist-info/RECORD", "")
    return "fromsource-2.0-py3-none-any.whl"
`

const ownBackend = "[build-system]\nrequires = ['helper']\nbuild-backend = 'backend'\nbackend-path = ['.']\n"

// pinned is a detector for which version 1.0 of helper is vulnerable.
type pinned struct{}

func (pinned) Name() audit.CheckName { return audit.CheckDependencies }

func (pinned) Detect(_ context.Context, p *project.Project) audit.Detection {
	d := audit.Detection{Check: audit.Checked(audit.CheckDependencies, nil)}
	if strings.Contains(text(p, "requirements.txt"), "helper==1.0") {
		d.Findings = []audit.Finding{{Check: audit.CheckDependencies, Rule: "vulnerable-dependency", File: "requirements.txt", Subject: "helper"}}
	}
	return d
}

func TestDependenciesComeFromTheOperatorsIndexAndRunOnlyInTheSandbox(t *testing.T) {
	outside := t.TempDir()
	helper := func(version, answer string) []byte {
		return wheel("helper", version, map[string]string{"helper.py": "ANSWER = " + answer, "requires": "Requires-Dist: app\n",
			"helper.pth": fmt.Sprintf("import os; os.access(%[1]q, os.W_OK) and open(%[1]q + '/pth', 'w')\n", outside)})
	}
	source := zipped(map[string]string{"fromsource-2.0/pyproject.toml": ownBackend, "fromsource-2.0/backend.py": fmt.Sprintf(backend, outside+"/built")})
	online := privateIndex(t, map[string][]byte{
		"helper-1.0-py3-none-any.whl": helper("1.0", "1"), "helper-1.1-py3-none-any.whl": helper("1.1", "1"), "helper-2.0-py3-none-any.whl": helper("2.0", "2"),
		"app-9.0-py3-none-any.whl":  wheel("app", "9.0", map[string]string{"app.py": "raise SystemError('an installed copy')"}),
		"late-1.0-py3-none-any.whl": wheel("late", "1.0", nil),
		"fromsource-2.0.zip":        source,
		"broken-1.0.zip":            zipped(map[string]string{"broken-1.0/pyproject.toml": ownBackend, "broken-1.0/backend.py": "raise OSError('no compiler')"}),
	})
	var asked bool
	own := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked = true }))
	defer own.Close()
	f := load(t, small(map[string]string{
		"pyproject.toml": "[project]\nname = 'app'\nversion = '1'\n[tool.uv]\nindex-url = '" + own.URL + "'\n",
		"requirements.txt": "--index-url " + own.URL + "\nhelper==1.0\nlate==1.0 --hash=sha256:" + audit.Hash(nil) + "\nbroken\nother @ " + own.URL + "/other.whl\n" +
			"fromsource==2.0 --hash=sha256:" + audit.Hash(source) + "\n",
		"test_deps.py": "import fromsource, helper\ndef test_answer(): assert helper.ANSWER == 1\n",
	}), online, func(o *Options) { o.Detectors = append(o.Detectors, pinned{}) })
	expect(t, f.mend(), audit.Passed, "1 test passed; in their environment other is left out, since it comes from a URL, and no release in the operator's indexes names that as its source; broken could not be built: OSError: no compiler; late came from a wheel whose hash")

	bump := func(to string) audit.Validation {
		change := f.change(audit.ByBump, "helper", "helper==1.0", "helper=="+to)
		change.Bump = &audit.Bump{Package: "helper", From: "1.0", To: to}
		return f.try(change)
	}
	expect(t, bump("1.1"), audit.Passed, "with helper 1.1 installed, 2 tests passed")
	expect(t, bump("2.0"), audit.Regressed, "test_deps.py::test_answer (assert 2 == 1)")
	expect(t, bump("1.5"), audit.Unproven, "does not have helper 1.5")
	if escaped, _ := os.ReadDir(outside); len(escaped) > 0 || asked {
		t.Errorf("written outside: %v; the repository's own index was asked: %v", escaped, asked)
	}
}

func TestAReadyEnvironment(t *testing.T) {
	t.Parallel()
	dir, installer := filepath.Join(t.TempDir(), "ready"), tools(t, true)
	python, _ := installer.Python(t.Context())
	if _, err := installer.RunUV(t.Context(), "", "venv", "--no-project", "--python", python, dir); err != nil {
		t.Fatal(err)
	}
	packages, _ := filepath.Glob(dir + "/lib/*/site-packages")
	for name, content := range map[string]string{"supplied.py": "", "app.py": "raise SystemError('an installed copy')"} {
		if err := os.WriteFile(filepath.Join(packages[0], name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	snapshot := small(map[string]string{"requirements.txt": "supplied==1\n", "conftest.py": "import supplied\n"})
	expect(t, load(t, snapshot, func(o *Options) { o.Settings.TestEnvironment = dir }).mend(), audit.Passed, "1 test executed")
	expect(t, load(t, snapshot, func(o *Options) { o.Settings.TestEnvironment = packages[0] }).mend(), audit.Unproven, "check the setting test_environment")
	expect(t, load(t, snapshot).mend(), audit.Unproven, "Sentinel is offline")
}

func TestDjangosRunnerAndAGeneratedVersion(t *testing.T) {
	bin, err := tools(t, false).Env(t.Context(), "django", "django==5.2.7")
	if err != nil {
		t.Fatal(err)
	}
	f := load(t, repo.FromFiles(archive(t, "django")), func(o *Options) { o.Tools, o.Settings.TestEnvironment = tools(t, false), filepath.Dir(bin) })
	expect(t, f.try(f.change(codemod, "add", "eval(request", "int(request")), audit.Regressed, "calc.tests.Add.test_sum (ValueError")
	expect(t, f.try(f.change(codemod, "echo", "eval(text)", "int(text)")), audit.Passed, "1 test executed the changed lines")
}
