package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/osvtest"
	"sentinel/web/webtest"
)

// BenchmarkReview times, on a project of 100,000 lines that has been audited before, a pull request's verdict
// (target: 3 s from the webhook, at GitHub's pace of writes) and the hook (target: 1 s). Each is a median.
func BenchmarkReview(b *testing.B) {
	material := materialFolder(b)
	advisories := osvtest.New()
	defer advisories.Close()
	files := filesOf(b, filepath.Join(material, "reviewed"))
	modules := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(file string) bool {
		return !strings.HasSuffix(file, ".py") || regexp.MustCompile(`test|script|example|doc`).MatchString(file)
	})
	for _, adds := range []bool{false, true} {
		change := func(i int) map[string]string {
			file := modules[(i*37+11)%len(modules)]
			if adds {
				file = filepath.Join(filepath.Dir(file), fmt.Sprint("added", i, ".py"))
			}
			return map[string]string{file: files[file] + "\n" + webtest.Injection(fmt.Sprint("added", i))}
		}
		name := map[bool]string{false: "a file edited", true: "a file added"}[adds]
		b.Run("verdict, "+name, func(b *testing.B) { timeVerdicts(b, advisories, files, change) })
		b.Run("hook, "+name, func(b *testing.B) { timeHook(b, advisories, files, change) })
	}
}

const timedChanges = 5

func reportMedian(b *testing.B, unit string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds(), unit)
}

func timeVerdicts(b *testing.B, advisories *osvtest.Server, files map[string]string, change func(int) map[string]string) {
	// Offline, the witnesses and fixes that follow a verdict install nothing.
	c := startCluster(b, []string{"SENTINEL_REVIEWS=true", "SENTINEL_CHECKS=", "SENTINEL_GITHUB_PACE=1s", "SENTINEL_MAX_OPEN_PRS=0",
		"SENTINEL_OSV_URL=" + advisories.URL}, "--offline")
	r := c.GitHub.AddRepo("acme/project", files)
	r.Pack()
	c.CreateApp("acme")
	c.GitHub.Install(r)
	c.AwaitCommit("acme/project", r.Head("main"))
	var times []time.Duration
	for i := range timedChanges {
		time.Sleep(time.Second) // so that the last write does not delay this one
		writes := len(c.GitHub.Writes())
		number := r.Offer(githubtest.PR{}, change(i))
		sent := c.GitHub.Deliveries()[len(c.GitHub.Deliveries())-1].Sent
		review, verdict := c.AwaitReview("acme/project", number), c.GitHub.Writes()[writes]
		if review.Passes || verdict.Method != http.MethodPost || !strings.HasSuffix(verdict.Path, "/check-runs") {
			b.Fatalf("%+v, after %v", review, verdict)
		}
		times = append(times, verdict.Time.Sub(sent))
	}
	reportMedian(b, "s", times)
}

func timeHook(b *testing.B, advisories *osvtest.Server, files map[string]string, change func(int) map[string]string) {
	dir, home := b.TempDir(), b.TempDir()
	run := func(want int, args ...string) (wall, cpu time.Duration) {
		cmd, started := exec.Command(args[0], args[1:]...), time.Now()
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "SENTINEL_CACHE="+home, "SENTINEL_HOME="+home, "SENTINEL_OSV_URL="+advisories.URL)
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
			b.Fatalf("%v: %v\n%s", args, err, out)
		}
		return time.Since(started), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	stage := func(files map[string]string) {
		for name, content := range files {
			if os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700) != nil || os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600) != nil {
				b.Fatal("cannot write ", name)
			}
		}
		run(0, "git", "add", ".")
	}
	commit := []string{"git", "-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "--quiet", "--message=change"}
	run(0, "git", "init", "--quiet")
	stage(files)
	run(0, commit...)
	run(0, "git", "gc", "--quiet")
	run(0, "sentinel", "audit", "--no-fix", "--no-model", "--offline")
	var walls, cpus []time.Duration
	for i := range timedChanges {
		stage(change(i))
		wall, cpu := run(1, "sentinel", "audit", "--staged", "--no-fix", "--no-model", "--quiet", "--fail-on=medium")
		walls, cpus = append(walls, wall), append(cpus, cpu)
		run(0, commit...)
	}
	reportMedian(b, "s", walls)
	reportMedian(b, "CPU-s", cpus)
}
