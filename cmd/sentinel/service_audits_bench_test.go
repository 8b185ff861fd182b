package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
	"sentinel/internal/osvtest"
	"sentinel/internal/repo"
	"sentinel/internal/store"
	"sentinel/internal/toolchain"
)

// BenchmarkServiceAudits times the default audit without a model, from the request to its end, beside
// the command line's audit of the same URL. Cold is an empty cache and a repository never seen.
func BenchmarkServiceAudits(b *testing.B) {
	material := materialFolder(b)
	advisories := osvtest.New()
	defer advisories.Close()
	if err := errors.Join(advisories.Load(filepath.Join(material, "advisories", "vulns")), toolchain.New(config.Default().Tools, false).Install(b.Context())); err != nil {
		b.Fatal(err)
	}
	example := filesOf(b, filepath.Join("..", "..", "examples", "bookshop"))
	example["requirements.txt"] = "flask==3.1.3\n" // about a range no advisory would be asked
	b.Run("bookshop", func(b *testing.B) { newRace(b, advisories, example).run() })
	for _, name := range []string{"flask", "django"} {
		b.Run(name, func(b *testing.B) { newRace(b, advisories, filesOf(b, filepath.Join(material, name))).run() })
	}
}

func filesOf(b *testing.B, dir string) map[string]string {
	snapshot, err := repo.Open(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	defer snapshot.Close()
	files := map[string]string{}
	for _, file := range snapshot.Files() {
		if content, err := snapshot.Read(file.Path); err == nil {
			files[file.Path] = string(content)
		}
	}
	return files
}

// race is one project, audited in each way.
type race struct {
	*cluster
	b     *testing.B
	db    *store.Store
	cache string
	// Only private gets the App, and so PRs.
	public, private *githubtest.Repo
}

func newRace(b *testing.B, advisories *osvtest.Server, files map[string]string) race {
	// The rest of the environment says where the installers find their indexes.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SENTINEL_") || strings.HasPrefix(v, "DATABASE_URL=") || strings.HasPrefix(v, "REDIS_URL=")
	})
	r := race{b: b, cache: b.TempDir()}
	r.cluster = startCluster(b, append(env, "SENTINEL_CHECKS=", "SENTINEL_EMBEDDING_MODEL=", "SENTINEL_OSV_URL="+advisories.URL, "SENTINEL_CACHE="+r.cache))
	r.public, r.private = r.GitHub.AddRepo("other/project", files).SetPrivate(false), r.GitHub.AddRepo("acme/project", files)
	r.public.Pack()
	r.private.Pack()
	r.CreateApp("acme")
	var err error
	r.db, err = store.Open(b.Context(), r.servers().DatabaseURL)
	r.must(err)
	b.Cleanup(r.db.Close)
	return r
}

// run takes the command line first, while the service has nothing to embed.
func (r race) run() {
	r.b.ReportMetric(0, "ns/op")
	r.commandLine("cli-cold")
	r.commandLine("cli-warm")
	r.must(os.RemoveAll(r.cache))
	r.service("api-cold", func() { r.Submit(r.public.FullName()) })
	r.service("api-warm", func() { r.Submit(r.public.FullName()) })
	r.must(os.RemoveAll(r.cache))
	r.service("webhook-cold", func() { r.GitHub.Install(r.private) })
	r.service("webhook-warm", func() { r.private.Push(githubtest.Main, map[string]string{"NOTES": "A push.\n"}) })
}

func (r race) commandLine(name string) {
	cmd, began := r.command("audit", r.public.URL(), "--format", "json", "--patches", r.b.TempDir()), time.Now()
	out, err := cmd.Output()
	r.b.ReportMetric(time.Since(began).Seconds(), name+"-s")
	var report audit.Report
	if json.Unmarshal(out, &report) != nil {
		r.b.Fatalf("%s: %v", name, err)
	}
	r.b.Logf("%s: %s", name, summary(report))
}

// service times an audit from when it is caused, or for a webhook from when that is sent.
func (r race) service(name string, cause func()) {
	before, began := len(r.audits()), time.Now()
	cause()
	if deliveries := r.GitHub.Deliveries(); len(deliveries) > 0 {
		began = deliveries[slices.IndexFunc(deliveries, func(d githubtest.Delivery) bool { return d.Sent.After(began) })].Sent
	}
	audits := r.audits()
	for ; len(audits) == before || !audits[0].State.Ended(); audits = r.audits() {
		time.Sleep(200 * time.Millisecond)
	}
	a := audits[0]
	if a.State != store.Done {
		r.b.Fatalf("%s: %+v", name, a)
	}
	r.b.ReportMetric(a.EndedAt.Sub(began).Seconds(), name+"-s")
	r.b.Logf("%s: %s; %s", name, summary(r.Await(a.ID).Report), r.nodeTimes(a.ID))
}

func summary(report audit.Report) string {
	text := fmt.Sprintf("%d findings, %d changes, %d PRs", len(report.Findings), len(report.Changes), len(report.PullRequests))
	for _, check := range report.Checks {
		if check.Status == audit.Failed || check.Status == audit.Partial {
			text += fmt.Sprintf(", %s %s", check.Name, check.Status)
		}
	}
	return text
}

func (r race) nodeTimes(id string) string {
	events, err := r.db.Events(r.b.Context(), store.Everything(), id, 0, math.MaxInt32)
	r.must(err)
	var times []string
	for i, e := range events {
		switch e.Kind {
		case audit.NodeEnded:
			times = append(times, fmt.Sprint(e.Node, " ", e.Took.Round(time.Millisecond)))
		case audit.Ended:
			times = append(times, fmt.Sprint("afterwards ", e.Time.Sub(events[i-1].Time).Round(time.Millisecond)))
		}
	}
	return strings.Join(times, ", ")
}
