package main

import (
	"context"
	"errors"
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
	bandit, err := b.bandit(ctx)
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
		peer("bandit", bandit, "--quiet", "--recursive", "--format", "sarif", "."),
		peer("ruff", ruff, "check", "--isolated", "--no-cache", "--select", "S", "--output-format", "sarif", "."),
		peer("semgrep", semgrep, "scan", "--quiet", "--metrics", "off", "--disable-version-check", "--no-git-ignore",
			"--sarif", "--config", b.path("semgrep-rules"), "."),
	), nil
}

// bandit installs it on the newest Python here, since it reads only the syntax of the Python that runs it.
func (b *bench) bandit(ctx context.Context) (string, error) {
	pythons := toolchain.Interpreters()
	if len(pythons) == 0 {
		return "", errors.New("there is no Python 3 for bandit")
	}
	env := b.fresh()
	if _, err := b.tools.RunUV(ctx, "", "venv", "--python", pythons[0].Path, env); err != nil {
		return "", err
	}
	_, err := b.tools.RunUV(ctx, "", "pip", "install", "--compile-bytecode", "--python", env, "bandit[sarif]==1.9.4")
	return filepath.Join(env, "bin", "bandit"), err
}
