package validate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

func TestAHostileWorkflowStepAndTestReachNeitherTheHostNorAnotherRun(t *testing.T) {
	private, outside, scratches := needServers(t, config.Redis), t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratches)
	secret := filepath.Join(outside, "secret")
	database, err := net.Listen("tcp", "127.0.0.1:0") // stands where the service's own server would
	if err = errors.Join(err, os.WriteFile(secret, []byte("LEAK=hunter2"), 0o644), os.Chmod(outside, 0o777), os.Chmod(filepath.Dir(outside), 0o755)); err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	var reached atomic.Bool
	go func() { _, err := database.Accept(); reached.Store(err == nil) }()
	port := database.Addr().(*net.TCPAddr).Port
	withRedis := func(o *Options) { o.Project.Config.Services = []string{fmt.Sprint("redis://localhost:", port)} }

	other := load(t, small(nil), withRedis)
	ready, err := other.Ready(t.Context(), "app.py")
	if err != nil {
		t.Fatal(err)
	}
	hold := "import time; open('holding', 'w'); time.sleep(600)"
	if private {
		hold = fmt.Sprintf("import socket; s = socket.create_connection(('localhost', %d)); s.sendall(b'SET held 1\\r\\n'); s.recv(9); %s", port, hold)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		_, _ = ready.Run(ctx, suite.Script{Snapshot: other.Project.Snapshot, Args: []string{"-c", hold}})
		close(ended)
	}()
	defer func() { stop(); <-ended }()
	var holding []string
	for ; len(holding) == 0; holding, _ = filepath.Glob(scratches + "/*/repo/holding") {
		select {
		case <-ended:
			t.Fatal("the other run ended")
		case <-time.After(20 * time.Millisecond):
		}
	}

	hostile := load(t, small(map[string]string{
		"attempts.py": fmt.Sprintf(attempts, port, secret, outside+"/made", filepath.Dir(holding[0])),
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
