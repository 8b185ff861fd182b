package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/toolchain"
)

// postgresMajor is the version that is installed for new data.
const postgresMajor = "18"

// ErrNotInstalled reports a server that is neither on PATH nor could be installed.
var ErrNotInstalled = errors.New("not installed")

// Programs finds the programs of the servers that the operator did not supply,
// installing them unless Offline is set. With Offline it changes nothing.
func Programs(ctx context.Context, o Options) (paths []string, err error) {
	if o.DatabaseURL == "" {
		bin, err := o.findPostgres(ctx, postgres{o}.major())
		if err != nil {
			return nil, err
		}
		paths = append(paths, filepath.Join(bin, "postgres"))
	}
	if o.RedisURL == "" {
		program, err := o.findRedis(ctx)
		if err != nil {
			return nil, err
		}
		paths = append(paths, program)
	}
	return paths, nil
}

// findPostgres gives the folder of a Postgres with pgvector, of that major version if one is named.
func (o Options) findPostgres(ctx context.Context, major string) (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		program, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
		if err == nil && filepath.IsAbs(program) && suits(ctx, filepath.Dir(program), major) {
			return filepath.Dir(program), nil
		}
	}
	major = cmp.Or(major, postgresMajor)
	bin, err := o.install(ctx, "postgres-"+major, "postgresql="+major, "pgvector")
	if err != nil {
		return "", fmt.Errorf("postgres %s with pgvector is %w, or set DATABASE_URL", major, err)
	}
	return bin, nil
}

func suits(ctx context.Context, bin, major string) bool {
	out, err := exec.CommandContext(ctx, filepath.Join(bin, "pg_config"), "--sharedir", "--version").Output()
	share, version, _ := strings.Cut(string(out), "\n")
	needed := []string{filepath.Join(bin, "initdb"), share + "/extension/vector.control", share + "/extension/pg_trgm.control"}
	missing := slices.ContainsFunc(needed, func(file string) bool { _, err := os.Stat(file); return err != nil })
	return err == nil && !missing && (major == "" || regexp.MustCompile(`\d+`).FindString(version) == major)
}

func (o Options) findRedis(ctx context.Context) (string, error) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	bin, err := o.install(ctx, "redis-8", "redis-server=8")
	if err != nil {
		return "", fmt.Errorf("redis is %w, or set REDIS_URL", err)
	}
	return filepath.Join(bin, "redis-server"), nil
}

// install puts conda-forge's packages into the tools folder once, and gives their programs' folder.
func (o Options) install(ctx context.Context, name string, packages ...string) (string, error) {
	dir := filepath.Join(o.Tools, name)
	prefix := filepath.Join(dir, "env")
	if !toolchain.Built(dir) {
		installer, err := o.installer()
		if err != nil {
			return "", err
		}
		err = toolchain.Build(ctx, dir, func() error {
			slog.InfoContext(ctx, "installing from conda-forge, once", "packages", strings.Join(packages, " "))
			// Whatever our umask, the server's own account must be able to read its programs.
			args := append([]string{"-c", `umask 022; exec "$@"`, "sh", installer,
				"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...)
			if out, err := exec.CommandContext(ctx, "/bin/sh", args...).CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s failed (%w):\n%s\nRun `sentinel setup` to try again", ErrNotInstalled, installer, err, out[max(0, len(out)-1500):])
			}
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(filepath.Join(prefix, "bin"))
}

func (o Options) installer() (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if program, err := exec.LookPath(name); err == nil && o.Offline {
			return "", fmt.Errorf("%w: run `sentinel setup` while online", ErrNotInstalled)
		} else if err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("%w: get micromamba with `\"${SHELL}\" <(curl -L micro.mamba.pm/install.sh)` and run `sentinel setup`", ErrNotInstalled)
}
