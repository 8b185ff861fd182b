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

func (r *run) ingest(ctx context.Context, _ State) (Ingested, error) {
	if r.snapshot == nil {
		if err := r.open(ctx, repo.Pin{}); err != nil {
			return Ingested{}, err
		}
	}
	settings, err := r.settingsFor(ctx, r.snapshot)
	if err != nil {
		return Ingested{Pin: r.pin}, err
	}
	var configAt repo.Pin
	if base := settings.BaseBranch; r.pin.Default && base != "" && base != r.pin.Branch {
		configAt = r.pin
		if err := r.open(ctx, repo.Pin{Branch: base}); err != nil {
			return Ingested{Pin: r.pin}, fmt.Errorf("base_branch in %s: %w", config.RepoFile, err)
		}
	}
	r.config = &settings
	output := Ingested{Pin: r.pin, ConfigAt: configAt}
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

// ingestedConfig gives the settings that ingest read, reading them again if that was in an earlier run.
func (r *run) ingestedConfig(ctx context.Context, at repo.Pin) (config.Repo, error) {
	switch {
	case r.config != nil:
		return *r.config, nil
	case at.Commit == "":
		return r.settingsFor(ctx, r.snapshot)
	}
	snapshot, _, err := r.Source.Open(ctx, at)
	if err != nil {
		return config.Repo{}, err
	}
	defer snapshot.Close()
	return r.settingsFor(ctx, snapshot)
}

func (r *run) readConfig(ctx context.Context, snapshot *repo.Snapshot) (config.Repo, error) {
	for _, name := range []string{config.RepoFile, ".sentinel.yaml"} {
		content, err := snapshot.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return config.Repo{}, err
		}
		// Errors in the settings go into reports, so a secret in them must be known first.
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
