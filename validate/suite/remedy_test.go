package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/validate/ci"
	"sentinel/validate/environment"
)

func TestRemedies(t *testing.T) {
	snapshot := repo.FromFiles(map[string]string{
		"pyproject.toml": "[project]\nname = 'app'\n[dependency-groups]\nother = ['PyYAML', 'sphinx']\n", "manage.py": "",
		"requirements.txt": "django-feeds @ git+https://example.test/a.git\nflask @ https://example.test/a.whl\n", "site/local.example.py": "", "site/own.py.ci": "", "site/keys.py": "SIGNING_KEY = os.getenv('SECRET')\n",
		"site/settings.py": "A, B, C = os.environ['REGION'], env.db('DATABASE_URL'), env('OTHER', default=1)\n",
		"compose.yml":      "services:\n  db:\n    image: mariadb:11\n    environment: [MARIADB_USER=app, 'MARIADB_PASSWORD=${PW:-pw}']\n",
	})
	setup := Setup{Suite: Suite{Root: ".", Invocation: Invocation{Runner: Django, Dir: ".", Args: []string{"manage.py", "test"}}}}
	setup.snapshot, setup.plan = snapshot, environment.PlanFor(snapshot, manifest.Read(snapshot, nil), ".", setup.Wants)
	for complaint, want := range map[string]string{
		"ModuleNotFoundError: No module named 'yaml'":                                                       "pyyaml",
		"ModuleNotFoundError: No module named 'pkg_resources'":                                              "setuptools",
		"ModuleNotFoundError: No module named 'undeclared'":                                                 "",
		"fixture 'mocker' not found":                                                                        "pytest-mock",
		"KeyError: 'APP_SECRET_KEY'":                                                                        "APP_SECRET_KEY=for-tests",
		"ValueError: Missing staticfiles manifest entry for 'a'":                                            "{. python manage.py collectstatic --noinput",
		"TypeError: __call__() got an unexpected keyword argument 'wrapper'":                                "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",
		"TemplateSyntaxError: add requires 2 arguments":                                                     "",
		"No module named 'django_feeds'":                                                                    "",
		"ModuleNotFoundError: No module named 'site.local'":                                                 "{. cp site/local.example.py site/local.py",
		"No module named 'site.own'":                                                                        "{. cp site/own.py.ci site/own.py",
		"ImproperlyConfigured: The SIGNING_KEY setting must not be empty.":                                  "SIGNING_KEY=for-tests SECRET=for-tests",
		"KeyError: 'REGION'":                                                                                "REGION=test DATABASE_URL=sqlite:////tmp/tests.sqlite3",
		"ImportError: failed to find libmagic.  Check your installation":                                    "libmagic",
		"OSError: [Errno 30] Read-only file system: '/data'":                                                "/data",
		"FileNotFoundError: [Errno 2] No such file or directory: '/app/backend/data'":                       "/app/backend",
		"OSError: [Errno 30] Read-only file system: '/shop-data/'":                                          "/shop-data",
		"OSError: [Errno 30] Read-only file system: '/etc/app'":                                             "",
		"CalledProcessError: Command '['git', 'describe']' returned non-zero exit status 128.":              "{. " + emptyCommit,
		"ImproperlyConfigured: Error loading psycopg2 or psycopg module":                                    "psycopg2-binary",
		"No module named 'fastapi'":                                                                         "fastapi",
		"ConnectionRefusedError: 5432":                                                                      "",
		`OperationalError: connection to server at "localhost" (::1), port 5433 failed: Connection refused`: "postgres://localhost:5433",
		`OperationalError: could not translate host name "pg" to address`:                                   "postgres://pg:5432",
		`FATAL: role "shop" does not exist`:                                                                 "postgres://shop@localhost:5432",
		"OperationalError: (psycopg.OperationalError) [Errno -2] Name or service not known":                 "postgres://localhost:5432",
		"ConnectionError: Error -2 connecting to cache:6380. Name or service not known.":                    "redis://cache:6380",
		`OperationalError: (2005, "Unknown server host 'db' (-2)")`:                                         "mysql://db:3306 mysql://app:pw@db:3306",
	} {
		report := Report{Tests: []Test{{Outcome: Failed, Message: complaint}}}
		adjusted, ok := setup.Remedy(t.Context(), report)
		got := strings.Trim(fmt.Sprint(adjusted.Packages, adjusted.Libraries, adjusted.Vars, adjusted.Services, adjusted.Private, adjusted.Steps), "[] }")
		if _, again := (Setup{Suite: adjusted, snapshot: snapshot, plan: setup.plan}).Remedy(t.Context(), report); got != want || again || ok != (want != "") {
			t.Errorf("%s: got %q, want %q; proposed again: %v", complaint, got, want, again)
		}
	}
}

func TestAMissedServerIsWhereTheVariablesSay(t *testing.T) {
	setup := Setup{Suite: Suite{Root: ".", Vars: []string{"SQL_HOST=pg", "SQL_USER=shop", "SQL_DATABASE=orders", "CACHE=redis://cache"}}, snapshot: repo.FromFiles(nil)}
	adjusted, _ := setup.Remedy(t.Context(), Report{Problems: []string{"OperationalError: couldn't get a connection after 10.00 sec"}})
	if got := fmt.Sprint(adjusted.Services); got != "[postgres://localhost:5432 postgres://shop@pg:5432/orders]" {
		t.Error(got)
	}
}

func TestAStallSaysWhereItIs(t *testing.T) {
	for content, want := range map[string]string{"": "30ms outside any test", "1 2\nkey name": "10ms for one test", "0 2\nkey name": "30ms for one test"} {
		scratch := t.TempDir()
		written := os.WriteFile(filepath.Join(scratch, runningFile), []byte(content), 0o644)
		if err := errors.Join(written, awaitStall(t.Context(), scratch, 10*time.Millisecond, new(atomic.Int64), func(position) {})); !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestACommandForAFewTestsIsASideSuite(t *testing.T) {
	files := []string{"app/views.py", "deploy/test_stack.py"}
	for i := range 10 {
		files = append(files, fmt.Sprintf("app/tests/test_%d.py", i))
	}
	for paths, want := range map[string]bool{"deploy": true, "app/tests": false, "": false} {
		if isSideSuite(ci.Test{Paths: strings.Fields(paths)}, files) != want {
			t.Errorf("%q: want %v", paths, want)
		}
	}
}

func TestNoMendIsWhatHasJustFailed(t *testing.T) {
	setup := Setup{snapshot: repo.FromFiles(nil), Suite: Suite{Root: ".", Invocation: Invocation{Runner: Pytest, Dir: ".", Args: []string{"-m", "pytest"}},
		Fixed: []string{"REGION=north"}, Steps: []ci.Step{{Dir: ".", Script: "mkdir -p data"}}}}
	mends := setup.Mends(Report{Stopped: "the time limit", Problems: []string{"ValueError: no profile", "KeyError: 'REGION'", "No such file or directory: 'data/key'"}})
	if len(mends) != 4 {
		t.Fatalf("got %+v", mends)
	}
	for _, mend := range mends {
		for _, inForce := range []string{"test: python -m pytest\n", "REGION", "mkdir -p data"} {
			if strings.Contains(mend.Settings, inForce) || mend.Advice == "" {
				t.Errorf("got %+v", mend)
			}
		}
	}
}
