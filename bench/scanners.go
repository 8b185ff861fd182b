package main

import (
	"context"
	"path/filepath"

	"sentinel/internal/toolchain"
)

// scanner is a program that writes SARIF for the folder that it runs in.
type scanner struct {
	name    string
	command func() command
}

func (s scanner) scan(ctx context.Context, dir string) (outcome, error) {
	c := s.command()
	c.dir = dir
	return c.run(ctx)
}

// scanners lists Sentinel, running these checks with a cold cache, and then its peers.
func (b *bench) scanners(ctx context.Context, checks string) ([]scanner, error) {
	all := []scanner{{"Sentinel", func() command {
		return b.audit(".", b.fresh(), "--offline", "--no-fix", "--only", checks, "--format", "sarif")
	}}}
	if !b.peers {
		return all, nil
	}
	bandit, err := b.tools.Env(ctx, "bandit", "bandit[sarif]==1.9.4")
	if err != nil {
		return nil, err
	}
	ruff, err := b.tools.Path(ctx, toolchain.Ruff)
	if err != nil {
		return nil, err
	}
	semgrep, err := b.tools.Path(ctx, toolchain.Semgrep)
	if err != nil {
		return nil, err
	}
	peer := func(name string, args ...string) scanner {
		return scanner{name, func() command { return command{args: args, allowed: []int{1}} }}
	}
	return append(all,
		peer("bandit", filepath.Join(bandit, "bandit"), "--quiet", "--recursive", "--format", "sarif", "."),
		peer("ruff", ruff, "check", "--isolated", "--no-cache", "--select", "S", "--output-format", "sarif", "."),
		peer("semgrep", semgrep, "scan", "--quiet", "--metrics", "off", "--disable-version-check", "--no-git-ignore",
			"--sarif", "--config", b.path("semgrep-rules"), "."),
	), nil
}
