package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"sentinel/internal/osvtest"
)

// audits times the default audit with no model, against a local OSV server.
// Cold means an empty cache, with Sentinel's own tools already installed.
func (b *bench) audits(ctx context.Context) error {
	if err := b.tools.Install(ctx); err != nil {
		return err
	}
	advisories := osvtest.New()
	defer advisories.Close()
	if err := advisories.Load(b.path("advisories", "vulns")); err != nil {
		return err
	}
	example, err := b.copyOf(ctx, filepath.Join("examples", "bookshop"))
	if err != nil {
		return err
	}
	// The example gives a range, about which no advisory would be asked.
	if err := os.WriteFile(filepath.Join(example, "requirements.txt"), []byte("flask==3.1.3\n"), 0o644); err != nil {
		return err
	}
	header("Project", "Findings", "Changes", "Cold", "Repeat")
	for _, project := range [][2]string{{"the example app", example}, {"flask", b.path("flask")}, {"django", b.path("django")}} {
		audit := func(cache string) command {
			c := b.audit(project[1], cache, "--format", "json")
			c.env = append(c.env, "SENTINEL_OSV_URL="+advisories.URL)
			return c
		}
		cache := b.fresh()
		r, cold, err := reportOf(ctx, audit(cache))
		if err != nil {
			return fmt.Errorf("%s: %w", project[0], err)
		}
		warm, err := median(b.runs, func() (outcome, error) { return audit(cache).run(ctx) })
		if err != nil {
			return err
		}
		row(project[0], len(r.Findings), len(r.Changes), cold, warm)
	}
	return nil
}
