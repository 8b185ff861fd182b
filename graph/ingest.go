package graph

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/repo"
)

func (r *run) ingest(ctx context.Context, _ State) (Output, error) {
	if r.snapshot == nil {
		if err := r.open(ctx, repo.Pin{}); err != nil {
			return Output{}, err
		}
	}
	settings, err := r.readConfig(ctx)
	if err != nil {
		return Output{Pin: r.pin}, err
	}
	if base := settings.BaseBranch; r.pin.Default && base != "" && base != r.pin.Branch {
		if err := r.open(ctx, repo.Pin{Branch: base}); err != nil {
			return Output{Pin: r.pin}, fmt.Errorf("base_branch in %s: %w", config.RepoFile, err)
		}
	}
	output := Output{Pin: r.pin, Config: &settings}
	if unreadable := r.snapshot.Unreadable(); len(unreadable) > 0 {
		output.Checks = append(output.Checks, audit.Checked(audit.CheckName(audit.NodeIngest), unreadable))
	}
	if r.whyNoModel() == "" {
		output.Model = r.Settings.Model
	}
	return output, nil
}

func (r *run) open(ctx context.Context, want repo.Pin) error {
	snapshot, pin, err := r.Source.Open(ctx, want)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, func() { _ = snapshot.Close() })
	r.snapshot, r.pin = snapshot, pin
	return nil
}

func (r *run) readConfig(ctx context.Context) (config.Repo, error) {
	for _, name := range []string{config.RepoFile, ".sentinel.yaml"} {
		content, err := r.snapshot.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return config.Repo{}, err
		}
		// The settings go into checkpoints and their errors into reports, so a secret in them must be known first.
		if _, err := r.masker.Learn(ctx, repo.FromFiles(map[string]string{name: string(content)}), ""); err != nil {
			return config.Repo{}, err
		}
		settings, err := config.ParseRepo(content, r.Settings.Defaults)
		if err == nil {
			err = checkRuleNames(settings)
		}
		if err != nil {
			return config.Repo{}, fmt.Errorf("%s: %w", name, ConfigError{err})
		}
		return settings, nil
	}
	return r.Settings.Defaults, nil
}

// ConfigError reports a repository's settings file that cannot be used. Running again will not help.
type ConfigError struct{ error }
