package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
	"sentinel/internal/servers"
	"sentinel/internal/servers/serverstest"
	"sentinel/internal/store"
	"sentinel/service"
	"sentinel/web/webtest"
)

// cluster is real processes of the service, on its own servers, with the test GitHub.
type cluster struct {
	webtest.Client
	GitHub *githubtest.Server
	dir    string
	env    []string
	web    *member
}

// member is one process.
type member struct {
	*exec.Cmd
	log  string
	wait func() error
}

// startCluster runs `sentinel serve` with the flags, and signs in by the link that it prints.
func startCluster(t testing.TB, env []string, flags ...string) *cluster {
	address := fmt.Sprint("127.0.0.1:", serverstest.Port(t))
	c := &cluster{Client: webtest.Client{T: t, URL: "http://" + address}, GitHub: githubtest.New(t), dir: t.TempDir()}
	c.env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "SENTINEL_HOME=" + c.options().Home, "SENTINEL_TOOLS=" + c.options().Tools,
		"SENTINEL_LISTEN=" + address, "SENTINEL_PUBLIC_URL=" + c.URL, "SENTINEL_GITHUB_URL=" + c.GitHub.URL, "SENTINEL_OSV_URL=http://127.0.0.1:1",
		"SENTINEL_CHECKS=flow,quality", "SENTINEL_EMBEDDING_MODEL=none", "SENTINEL_GITHUB_PACE=1ms", "SENTINEL_MAX_DAILY_PRS=1000", "SENTINEL_REVIEWS=false",
	}, env...)
	if _, err := servers.Programs(t.Context(), c.options()); err != nil { // here, where the installer has its settings
		t.Fatal(err)
	}
	c.web = c.spawn(append([]string{"serve"}, flags...)...)
	c.Token = c.await(c.web, `/login\?token=(\w+)`)[1]
	return c
}

func (c *cluster) options() servers.Options {
	return servers.Options{Home: filepath.Join(c.dir, "home"), Tools: config.Default().Tools}
}

// servers joins the users of the cluster's servers.
func (c *cluster) servers() *servers.Servers {
	own, err := servers.Start(c.T.Context(), c.options())
	c.must(err)
	c.T.Cleanup(func() { own.Close() })
	return own
}

func (c *cluster) postgresLock() string {
	return filepath.Join(c.options().Home, "servers", "postgres", "data", "postmaster.pid")
}

func (c *cluster) command(args ...string) *exec.Cmd {
	cmd := exec.Command("sentinel", args...)
	cmd.Env = c.env
	return cmd
}

func (c *cluster) spawn(args ...string) *member {
	log, err := os.CreateTemp(c.dir, "log-")
	if err != nil {
		c.T.Fatal(err)
	}
	defer log.Close()
	m := &member{Cmd: c.command(args...), log: log.Name()}
	m.Stdout, m.Stderr, m.wait = log, log, sync.OnceValue(m.Wait)
	if err := m.Start(); err != nil {
		c.T.Fatal(err)
	}
	c.T.Cleanup(func() {
		m.signal(syscall.SIGCONT)
		if m.signal(syscall.SIGTERM); m.wait() != nil && m.ProcessState.Exited() || c.T.Failed() {
			c.T.Errorf("sentinel %s: %v\n%s", args[0], m.wait(), m.said())
		}
	})
	return m
}

func (m *member) signal(signal syscall.Signal) { _ = m.Process.Signal(signal) } // it may have ended

func (m *member) kill() {
	m.signal(syscall.SIGKILL)
	_ = m.wait()
}

func (m *member) said() string {
	content, _ := os.ReadFile(m.log)
	return string(content)
}

// await waits for the process to print something, and gives the match.
func (c *cluster) await(m *member, pattern string) (match []string) {
	c.Until(pattern, func() bool {
		if said := m.said(); strings.Contains(said, "sentinel: ") {
			c.T.Fatal(said)
		}
		match = regexp.MustCompile(pattern).FindStringSubmatch(m.said())
		return match != nil
	})
	return match
}

func (c *cluster) addWorkers(n int) (workers []*member) {
	for range n {
		workers = append(workers, c.spawn("worker"))
	}
	for _, worker := range workers {
		c.await(worker, "worker is ready")
	}
	return workers
}

// run runs a command to its end, and gives its standard output.
func (c *cluster) run(args ...string) string {
	var stderr strings.Builder
	cmd := c.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		c.T.Fatalf("sentinel %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// addRepositories makes private ones with a fixable finding of each tier.
func (c *cluster) addRepositories(n int) (repositories []*githubtest.Repo) {
	for i := range n {
		files := map[string]string{"db.py": webtest.Injection("users"), "limits.py": webtest.UnusedImport}
		repositories = append(repositories, c.GitHub.AddRepo(fmt.Sprint("acme/app", i), files))
	}
	return repositories
}

// submitPublic submits audits of as many public repositories, so that no answer is shared.
func (c *cluster) submitPublic(prefix string, n int) (ids []string) {
	for i := range n {
		c.GitHub.AddRepo(fmt.Sprint(prefix, i), map[string]string{"db.py": webtest.Injection("users")}).SetPrivate(false)
	}
	for i := range n {
		ids = append(ids, c.Submit(fmt.Sprint(prefix, i)))
	}
	return ids
}

func (c *cluster) audits() (all []store.Audit) {
	for page := 1; len(all) == (page-1)*store.MaxPageSize; page++ {
		all = append(all, webtest.List[store.Audit](c.Client, fmt.Sprintf("/api/audits?per_page=%d&page=%d", store.MaxPageSize, page))...)
	}
	return all
}

func (c *cluster) record(id string) store.Audit {
	return webtest.Call[store.Audit](c.Client, http.MethodGet, "/api/audits/"+id, "")
}

// holder is the process that has the audit.
func (c *cluster) holder(id string, workers []*member) *member {
	name := c.record(id).Worker
	return workers[slices.IndexFunc(workers, func(m *member) bool { return strings.Contains(name, fmt.Sprintf("-%d-", m.Process.Pid)) })]
}

func (c *cluster) webhookSecret() string {
	settings := config.Default()
	settings.Home = c.options().Home
	key, err := service.ReadSecret(settings.Home, service.EncryptionKeyFile)
	c.must(err)
	own := c.servers()
	settings.DatabaseURL, settings.RedisURL, settings.EncryptionKey = own.DatabaseURL, own.RedisURL, key
	svc, err := service.Open(c.T.Context(), settings)
	c.must(err)
	defer svc.Close()
	app, err := svc.App(c.T.Context())
	c.must(err)
	return app.Credentials.WebhookSecret
}

func (c *cluster) must(err error) {
	c.T.Helper()
	if err != nil {
		c.T.Fatal(err)
	}
}
