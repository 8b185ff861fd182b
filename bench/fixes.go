package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"sentinel/internal/toolchain"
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

// codemodder runs all of its own codemods on a copy, with no network, and gives each changed line as a fixed alarm.
func (b *bench) codemodder(ctx context.Context, dir string) ([]alarm, error) {
	bin, err := b.tools.Env(ctx, "codemodder", "codemodder==6.5.5", "setuptools<81")
	if err != nil {
		return nil, err
	}
	semgrep, err := b.tools.Path(ctx, toolchain.Semgrep)
	if err != nil {
		return nil, err
	}
	if dir, err = b.copyOf(ctx, dir); err != nil {
		return nil, err
	}
	output := filepath.Join(b.fresh(), "changes.json")
	c := command{
		args: []string{"unshare", "--map-root-user", "--net", filepath.Join(bin, "codemodder"), dir, "--codemod-include", "pixee:python/*", "--output", output},
		env:  []string{"PATH=" + filepath.Dir(semgrep) + ":" + os.Getenv("PATH"), "SEMGREP_SEND_METRICS=off", "SEMGREP_ENABLE_VERSION_CHECK=0"},
	}
	if _, err := c.run(ctx); err != nil {
		return nil, err
	}
	return changedLines(output)
}

func changedLines(codetf string) (lines []alarm, _ error) {
	content, err := os.ReadFile(codetf)
	if err != nil {
		return nil, err
	}
	var log struct {
		Results []struct {
			References []struct{ URL string }
			Changeset  []struct {
				Path    string
				Changes []struct{ LineNumber int }
			}
		}
	}
	err = json.Unmarshal(content, &log)
	for _, result := range log.Results {
		var tags []string
		for _, reference := range result.References {
			tags = append(tags, "cwe-"+filepath.Base(reference.URL))
		}
		for _, file := range result.Changeset {
			for _, change := range file.Changes {
				lines = append(lines, alarm{file.Path, change.LineNumber, weaknesses("", tags), true})
			}
		}
	}
	return lines, err
}
