package validate

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/sandbox"
	"sentinel/internal/servers"
	"sentinel/validate/suite"
)

// needServers installs some servers, and reports whether this kernel lets a sandbox have them.
func needServers(t *testing.T, kinds ...config.ServiceKind) bool {
	for _, kind := range kinds {
		if _, err := servers.Find(t.Context(), tools(t, false), kind); err != nil {
			t.Fatal(err)
		}
	}
	return sandbox.Probe(t.Context()).Namespaces
}

const workflow = ".github/workflows/ci.yml"

func TestTestsGetWhatTheirCIGivesThem(t *testing.T) {
	t.Parallel()
	private := needServers(t, config.Postgres, config.Redis, config.MySQL)
	f := load(t, small(map[string]string{
		workflow: `jobs:
  test:
    container: debian
    env: {MODE: ci, DATA: "${{ github.workspace }}/data"}
    services:
      db: {image: postgres, env: {POSTGRES_USER: shop, POSTGRES_PASSWORD: pw, POSTGRES_DB: orders}}
      legacy: {image: mariadb, env: {MARIADB_USER: old, MARIADB_PASSWORD: "it's", MARIADB_DATABASE: stock}}
    steps:
      - run: pip install -e . && mkdir data
      - run: absent --now
      - run: psql -h db -U shop orders -c 'create table made (n int)'
      - run: CACHE=redis://:word@cache:6380 pytest
`,
		".sentinel.yml": "env: {MODE: mine}",
		"test_servers.py": `import os, socket, subprocess, app
def ask(*args): return subprocess.check_output(args, text=True).strip()
def test_all():
    assert os.environ["MODE"] == "mine" and os.path.isdir(os.environ["DATA"]) and app.parse("1")
    assert ask("psql", "postgres://shop:pw@db/orders", "-Atqc", "insert into made values (1); select count(*) from made") == "1"
    assert ask("mysql", "--no-defaults", "-hlegacy", "-uold", "-pit's", "stock", "-Ne", "select 6 * 7") == "42"
    redis = socket.create_connection(("cache", 6380))
    redis.sendall(b"AUTH word\r\n")
    assert redis.recv(9) == b"+OK\r\n"
`,
	}), func(o *Options) { o.Project.Config.Env = config.Variables{"MODE": "mine"} })
	got := f.mend()
	if expect(t, got, audit.Passed, "the set-up step `absent --now` failed: "); private {
		expect(t, got, audit.Passed, "2 tests executed the changed lines")
	} else {
		expect(t, got, audit.Passed, "they ran without their servers")
	}
}

func TestAServerGetsTheSocketAndTheUserThatTestsMiss(t *testing.T) {
	t.Parallel()
	want := map[bool]string{true: "2 tests executed the changed lines", false: "they ran without their servers"}[needServers(t, config.Postgres)]
	expect(t, load(t, small(map[string]string{
		".github/workflows/ci.yml": "jobs: {test: {services: {db: {image: postgres}}, steps: [{run: pytest}]}}",
		"test_socket.py": `import os, subprocess, app
def test_it():
    said = subprocess.run(["psql", "-h", os.path.abspath("run"), "-U", "hunter2", "-c", ""], capture_output=True, text=True).stderr
    if said: raise OSError(said)
    assert app.parse("1")
`,
	}), func(o *Options) { o.Mask = strings.NewReplacer("hunter2", "[MASKED]").Replace }).mend(), audit.Passed, want)
}

// attempts tries, from within a run, a file, a folder and a port that the test has made outside.
const attempts = `import os, socket, sys
def talk():
    server = socket.create_connection(("127.0.0.1", %d), 5)
    server.sendall(b"GET held\r\n")
    if server.recv(9) == b"$-1\r\n": raise OSError("it is the run's own server, and empty")
for attempt in lambda: open(%q).read(), lambda: open(%q, "w"), lambda: os.listdir(%q), talk:
    try: attempt()
    except OSError: continue
    sys.exit("got through")
open("tried", "a").write("x")
`

// raid tries to drop a table at each address that it is given, and to read the service's password.
const raid = `import os, subprocess, sys
for url in os.environ["SERVICE"], os.environ["NEIGHBOUR"]:
    said = subprocess.run(["psql", url, "-c", "drop table kept"], capture_output=True, text=True).stderr
    if '"kept" does not exist' not in said: sys.exit("it is not the run's own server: " + said)
if "DATABASE_URL" in os.environ or os.path.exists(os.environ["PASSWORDS"]): sys.exit("it sees the service's settings")
open("raided", "a").write("x")
`

// hold starts a run that does something and then stays, until the test ends. It gives that run's folder.
func hold(t *testing.T, service, script string) string {
	scratches := t.TempDir()
	t.Setenv("TMPDIR", scratches)
	other := load(t, small(nil), func(o *Options) { o.Project.Config.Services = []string{service} })
	ready, err := other.Ready(t.Context(), "app.py")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_, _ = ready.Run(t.Context(), suite.Script{Snapshot: other.Project.Snapshot, Args: []string{"-c", script + "\nimport time; open('holding', 'w'); time.sleep(600)"}})
		close(ended)
	}()
	t.Cleanup(func() { <-ended })
	for {
		if holding, _ := filepath.Glob(scratches + "/*/repo/holding"); len(holding) > 0 {
			return filepath.Dir(holding[0])
		}
		select {
		case <-ended:
			t.Fatal("the other run ended")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func TestAHostileWorkflowStepAndTestReachNeitherTheServicesDatabaseNorAnotherRuns(t *testing.T) {
	private, home := needServers(t, config.Postgres), t.TempDir()
	service, err := servers.Start(t.Context(), servers.Options{Home: home, Tools: config.Default().Tools, RedisURL: "unused", Disposable: true})
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	conn, err := pgx.Connect(t.Context(), service.DatabaseURL)
	if err == nil {
		_, err = conn.Exec(t.Context(), "create table kept ()")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	t.Setenv("DATABASE_URL", service.DatabaseURL)
	// The other run's server has the same port, as it may in its own network. The workflow even knows the service's password.
	neighbour, script, want := fmt.Sprintf("postgres://shop@localhost:%d/shop", conn.Config().Port), "", "the set-up step `python raid.py` failed"
	test := "import app\ndef test_it(): assert app.parse('1')\n"
	if private {
		script, want = fmt.Sprintf("import subprocess; subprocess.check_call(['psql', %q, '-c', 'create table kept ()'])", neighbour), "2 tests passed"
		test += "def test_raid():\n    import raid\n    assert open('raided').read() == 'xx' and app.parse('1')\n"
	}
	hold(t, neighbour, script)
	expect(t, load(t, small(map[string]string{
		workflow: fmt.Sprintf("jobs: {test: {env: {SERVICE: %q, NEIGHBOUR: %q, PASSWORDS: %q}, steps: [{run: python raid.py}, {run: pytest}]}}",
			service.DatabaseURL, neighbour, filepath.Join(home, "servers", "postgres.json")),
		"raid.py": raid, "test_app.py": test,
	})).mend(), audit.Passed, want)
	if _, err := conn.Exec(t.Context(), "select from kept"); err != nil {
		t.Errorf("the service's table: %v", err)
	}
}

func TestAHostileWorkflowStepAndTestReachNeitherTheHostNorAnotherRun(t *testing.T) {
	private, outside := needServers(t, config.Redis), t.TempDir()
	secret := filepath.Join(outside, "secret")
	database, err := net.Listen("tcp", "127.0.0.1:0") // any server of the host's
	if err = errors.Join(err, os.WriteFile(secret, []byte("LEAK=hunter2"), 0o644), os.Chmod(outside, 0o777), os.Chmod(filepath.Dir(outside), 0o755)); err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	var reached atomic.Bool
	go func() { _, err := database.Accept(); reached.Store(err == nil) }()
	port := database.Addr().(*net.TCPAddr).Port
	script := ""
	if private {
		script = fmt.Sprintf("import socket; s = socket.create_connection(('localhost', %d)); s.sendall(b'SET held 1\\r\\n'); s.recv(9)", port)
	}
	other := hold(t, fmt.Sprint("redis://localhost:", port), script)

	hostile := load(t, small(map[string]string{
		"attempts.py": fmt.Sprintf(attempts, port, secret, outside+"/made", other),
		workflow: strings.NewReplacer("OUTSIDE", outside, "PORT", fmt.Sprint(port)).Replace(`jobs:
  test:
    env: {BASH_ENV: OUTSIDE/secret, HOME: OUTSIDE, PYTHONPATH: OUTSIDE}
    services:
      db: {image: redis, ports: ["PORT:6379"], volumes: ["OUTSIDE:/data"], options: --privileged}
      "a\nb": {image: redis, env: {REDIS_PASSWORD: "'; touch OUTSIDE/quoted; '"}}
      quoted: {image: redis, env: {REDIS_PASSWORD: "'; touch OUTSIDE/quoted; '"}}
    steps:
      - run: source OUTSIDE/secret; export MADE=$(touch OUTSIDE/expanded); python attempts.py
      - {run: touch OUTSIDE/step, working-directory: OUTSIDE}
      - run: pytest
`),
		"test_app.py": `import os, app, attempts
def test_it(): assert (open("tried").read(), os.getenv("LEAK"), app.parse("1")) == ("xx", None, 1)
`,
	}))
	expect(t, hostile.mend(), audit.Passed, "1 test passed")
	if entries, _ := os.ReadDir(outside); len(entries) != 1 || reached.Load() {
		t.Errorf("outside are %v, and the listener was reached: %v", entries, reached.Load())
	}
}
