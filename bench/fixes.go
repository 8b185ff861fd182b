package main

import (
	"context"
)

func (b *bench) fixes(ctx context.Context) error {
	ours, err := b.markApps(func(dir string) ([]alarm, error) {
		o, err := b.audit(dir, b.fresh(), "--offline", "--only", pythonChecks, "--format", "sarif", "--patches", b.fresh()).run(ctx)
		if err != nil {
			return nil, err
		}
		return alarms(o.stdout)
	})
	if err != nil {
		return err
	}
	header("Fixer", "Labelled weaknesses", "Found", "Patched", "Patched of found")
	row("Sentinel, validated", ours.labelled, ours.right, ours.fixed, percent(ours.fixed, ours.right))
	if !b.peers {
		return nil
	}
	theirs, err := b.markApps(func(dir string) ([]alarm, error) { return b.codemodder(ctx, dir) })
	if err == nil {
		row("codemodder, unchecked", theirs.labelled, "", theirs.fixed, "")
	}
	return err
}
