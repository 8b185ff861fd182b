package dependencies

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sentinel/internal/inert"
	"sentinel/internal/memo"
	"sentinel/internal/osv"
	"sentinel/internal/python/manifest"
	"sentinel/internal/toolchain"
)

const (
	parallelQueries = 16
	maxReleases     = 10_000 // each costs the advisory service a request
)

// release is one version of one package, in canonical form.
type release struct{ name, version string }

func releaseOf(name, version string) release {
	public, _, _ := strings.Cut(version, "+") // 2.1+cpu has the flaws of 2.1
	return release{manifest.Normalise(name), manifest.Canonical(public)}
}

func releasesOf(pins []target) map[release]string {
	written := map[release]string{}
	for _, pin := range pins {
		written[releaseOf(pin.Name, pin.Version)], _, _ = strings.Cut(pin.Version, "+")
	}
	return written
}

// verdict is one vulnerability as pip-audit reports it.
type verdict struct {
	ID          string
	Aliases     []string
	Description string
}

// advisory is a verdict with the records behind it, which have what pip-audit leaves out.
type advisory struct {
	verdict
	records []osv.Record
}

// audit has pip-audit judge the releases. Left alone, it asks about one pin at a
// time and drops severities, so we ask about all at once and it reads the
// answers from a relay on loopback. It is not started for answers that are
// empty, or that it has judged before.
func (d *Detector) audit(ctx context.Context, releases map[release]string, cacheDir string) (map[release][]advisory, error) {
	if len(releases) > maxReleases {
		return nil, fmt.Errorf("more than %d different pins: ignore the manifests that are not in use", maxReleases)
	}
	records, err := ask(ctx, osv.New(d.settings.Scanners, cacheDir), releases)
	if err != nil {
		return nil, err
	}
	advisories := map[release][]advisory{}
	entry := func(r release) memo.Entry {
		answer, _ := json.Marshal(records[r]) // plain data always encodes
		return memo.In(cacheDir, "pip-audit", toolchain.PipAudit.Version(), r.name, r.version, string(answer))
	}
	var pending []release
	for r := range records {
		var verdicts []verdict
		if !entry(r).Load(&verdicts, memo.Forever) {
			pending = append(pending, r)
		}
		advisories[r] = join(verdicts, records[r])
	}
	for _, batch := range batches(pending) {
		judged, err := d.pipAudit(ctx, batch, records)
		if err != nil {
			return nil, fmt.Errorf("pip-audit: %w", err)
		}
		for _, r := range batch {
			entry(r).Save(judged[r])
			advisories[r] = join(judged[r], records[r])
		}
	}
	return advisories, nil
}

// ask gives the records of the releases that have any.
func ask(ctx context.Context, client osv.Client, releases map[release]string) (map[release][]osv.Record, error) {
	var mu sync.Mutex
	records := map[release][]osv.Record{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelQueries)
	for r, version := range releases {
		group.Go(func() error {
			found, err := client.Query(ctx, r.name, version)
			mu.Lock()
			defer mu.Unlock()
			if len(found) > 0 {
				records[r] = found
			}
			return err
		})
	}
	return records, group.Wait()
}

// batches splits releases so that none has a package twice, which pip-audit refuses.
func batches(releases []release) [][]release {
	var all [][]release
	seen := map[string]int{}
	for _, r := range releases {
		if seen[r.name] == len(all) {
			all = append(all, nil)
		}
		all[seen[r.name]] = append(all[seen[r.name]], r)
		seen[r.name]++
	}
	return all
}

// join attaches the records, and merges the verdicts that share a name: pip-audit keeps every PYSEC entry apart.
func join(verdicts []verdict, records []osv.Record) []advisory {
	var all []advisory
	for _, v := range verdicts {
		a := advisory{verdict: v}
		a.Aliases = append([]string{v.ID}, v.Aliases...)
		all = slices.DeleteFunc(all, func(earlier advisory) bool {
			same := osv.Record{ID: earlier.ID, Aliases: earlier.Aliases}.Is(a.Aliases)
			if same {
				a.ID, a.Aliases = min(a.ID, earlier.ID), append(a.Aliases, earlier.Aliases...)
			}
			return same
		})
		a.records = slices.DeleteFunc(slices.Clone(records), func(r osv.Record) bool { return r.Withdrawn != "" || !r.Is(a.Aliases) })
		a.Aliases = slices.Compact(slices.Sorted(slices.Values(a.Aliases)))
		all = append(all, a)
	}
	return all
}

func (d *Detector) pipAudit(ctx context.Context, batch []release, records map[release][]osv.Record) (map[release][]verdict, error) {
	program, err := d.tools.Path(ctx, toolchain.PipAudit)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "sentinel-pins-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var pins strings.Builder
	for _, r := range batch {
		fmt.Fprintf(&pins, "%s==%s\n", r.name, r.version)
	}
	if err := os.WriteFile(filepath.Join(dir, "pins.txt"), []byte(pins.String()), 0o600); err != nil {
		return nil, err
	}
	url, stop, err := relay(records)
	if err != nil {
		return nil, err
	}
	defer stop()
	cmd := toolchain.Command(ctx, program, "--requirement=pins.txt", "--no-deps", "--disable-pip", "--strict", "--format=json",
		"--vulnerability-service=osv", "--osv-url="+url, "--aliases=on", "--desc=on", "--progress-spinner=off", "--cache-dir=cache")
	var complaint strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + dir, "PYTHONUTF8=1"}, &complaint
	out, err := cmd.Output() // it also exits with 1 when it finds something
	judged := verdictsIn(out)
	if len(judged) != len(batch) {
		lines := strings.Split(strings.TrimSpace(complaint.String()), "\n")
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %s", cmp.Or(err, errors.New("it did not judge every pin")), inert.Clip(lines[len(lines)-1], 300)))
	}
	return judged, nil
}

func verdictsIn(report []byte) map[release][]verdict {
	var parsed struct {
		Dependencies []struct {
			Name, Version string
			Vulns         []verdict
		}
	}
	_ = json.Unmarshal(report, &parsed) // the caller counts what is missing
	judged := map[release][]verdict{}
	for _, d := range parsed.Dependencies {
		judged[releaseOf(d.Name, d.Version)] = d.Vulns
	}
	return judged
}

// relay serves the records on loopback. It leaves out their ranges: we read
// those ourselves, and one odd version among them makes pip-audit crash.
func relay(records map[release][]osv.Record) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: osv.Handler(func(q osv.Query) osv.Answer {
		found := slices.Clone(records[releaseOf(q.Package.Name, q.Version)])
		for i := range found {
			found[i].Affected = []osv.Affected{{Package: q.Package}}
		}
		return osv.Answer{Vulns: found}
	})}
	go func() { _ = server.Serve(listener) }() // it ends when closed
	return "http://" + listener.Addr().String() + "/v1/query", func() { _ = server.Close() }, nil
}
