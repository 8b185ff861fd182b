package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func (b *bench) speed(ctx context.Context) error {
	scanners, err := b.scanners(ctx, "flow")
	if err != nil {
		return err
	}
	dir := b.fresh()
	if err := renamedCopy(b.path("django", "django"), dir, "django"); err != nil {
		return err
	}
	cold, err := median(b.runs, func() (outcome, error) { return scanners[0].scan(ctx, dir) })
	if err != nil {
		return err
	}
	header("Run", "Wall", "CPU", "Peak memory", "Wall against Sentinel's cold run")
	show := func(name string, o outcome) {
		row(name, o, fmt.Sprintf("%.2f s", o.cpu.Seconds()), fmt.Sprint(o.peakMB, " MB"), fmt.Sprintf("%.2f×", float64(o.wall)/float64(cold.wall)))
	}
	show("Sentinel, cold", cold)
	for _, peer := range scanners[1:] {
		o, err := peer.scan(ctx, dir)
		if err != nil {
			return err
		}
		show(peer.name, o)
	}
	warm, err := b.afterOneChange(ctx, dir)
	if err != nil {
		return err
	}
	show("Sentinel, after one file changes", warm)
	for i := 1; i < 10; i++ {
		if err := renamedCopy(b.path("django", "django"), dir, fmt.Sprint("djang", i)); err != nil {
			return err
		}
	}
	tenfold, err := median(min(b.runs, 3), func() (outcome, error) { return scanners[0].scan(ctx, dir) })
	if err != nil {
		return err
	}
	show("Sentinel, cold, ten times the code", tenfold)
	return nil
}

func (b *bench) afterOneChange(ctx context.Context, dir string) (outcome, error) {
	audit := b.audit(dir, b.fresh(), "--offline", "--no-fix", "--only", "flow", "--format", "sarif")
	if _, err := audit.run(ctx); err != nil {
		return outcome{}, err
	}
	file, changes := filepath.Join(dir, "django", "views", "static.py"), 0
	return median(b.runs, func() (outcome, error) {
		content, err := os.ReadFile(file)
		if err != nil {
			return outcome{}, err
		}
		changes++
		content = fmt.Appendf(content, "\n\ndef added_%d(request):\n    return serve(request, 'a')\n", changes)
		if err := os.WriteFile(file, content, 0o644); err != nil {
			return outcome{}, err
		}
		return audit.run(ctx)
	})
}

// renamedCopy copies django's package under another name, in its imports too,
// so that copies share neither modules nor content hashes.
func renamedCopy(from, parent, name string) error {
	to := filepath.Join(parent, name)
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return filepath.WalkDir(to, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || name == "django" || filepath.Ext(file) != ".py" {
			return err
		}
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		return os.WriteFile(file, []byte(strings.ReplaceAll(string(content), "django", name)+"# "+name+"\n"), 0o644)
	})
}
