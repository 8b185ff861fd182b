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

	"sentinel/audit"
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
	ctx = audit.WithEvents(ctx, func(e audit.Event) { slog.InfoContext(ctx, e.Text) })
	prefix, err := toolchain.New(o.Tools, o.Offline).Conda(ctx, name, packages...)
	if err != nil {
		return "", notInstalled{err}
	}
	return filepath.Join(prefix, "bin"), nil
}

// notInstalled is an ErrNotInstalled that says why.
type notInstalled struct{ error }

func (notInstalled) Is(target error) bool { return target == ErrNotInstalled }
