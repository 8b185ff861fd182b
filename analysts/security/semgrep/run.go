package semgrep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

const (
	runTimeout  = 10 * time.Minute
	ruleTimeout = "10"   // seconds for one rule on one file
	maxMemory   = "4096" // MB
)

// run starts semgrep, in the sandbox, on a copy of some files, unless there are none.
func (d *Detector) run(ctx context.Context, snapshot *repo.Snapshot, s source, files []string) (result, error) {
	if len(files) == 0 {
		return result{}, nil
	}
	program, err := d.tools.Path(ctx, toolchain.Semgrep)
	if err != nil {
		return result{}, err
	}
	dir, err := sandbox.NewScratch()
	if err != nil {
		return result{}, err
	}
	defer func() { _ = sandbox.Remove(dir) }()
	large, err := lay(ctx, dir, snapshot, s, files)
	if err != nil {
		return result{}, err
	}
	// The native program acts on the name that it is started by.
	if err := os.Symlink(engine(program), filepath.Join(dir, "osemgrep")); err != nil {
		return result{}, err
	}
	out, ended, err := command(program, dir, s).Run(ctx)
	if err != nil {
		return result{}, fmt.Errorf("run semgrep: %w", err)
	}
	var exit error
	if ended.Exit != 0 {
		exit = fmt.Errorf("status %d: %s", ended.Exit, brief(ended.Output))
	}
	found, err := parseOutput(out, exit, files)
	for _, file := range large {
		found.unread[file] = fmt.Sprintf("larger than %d MB", repo.MaxSourceSize>>20)
	}
	return found, err
}

// lay writes the rules and the files into dir. It returns the files that are too large but that a rule asks for by language or name.
func lay(ctx context.Context, dir string, snapshot *repo.Snapshot, s source, files []string) (large []string, err error) {
	rules, _ := json.Marshal(map[string]any{"rules": s.rules}) // confine has encoded each
	wanted := map[string]bool{}
	for _, file := range files {
		if stat, _ := snapshot.Stat(file); stat.Size <= repo.MaxSourceSize {
			wanted[file] = true
		} else if repo.IsPython(file) || s.hint() != nil && s.registry == "" {
			large = append(large, file)
		}
	}
	code := filepath.Join(dir, "code")
	return large, errors.Join(
		os.Mkdir(code, 0o700),
		os.WriteFile(filepath.Join(dir, "rules.json"), rules, 0o600),
		os.WriteFile(filepath.Join(code, ".semgrepignore"), nil, 0o600), // in place of semgrep's default list
		snapshot.CopyTo(ctx, code, func(file string) bool { return wanted[file] }),
		makeValid(code, wanted),
	)
}

// makeValid blanks the letters of one-byte encodings in the copies, keeping every offset.
// In a file that is not UTF-8, semgrep's regular expressions match nothing and report no error.
func makeValid(dir string, files map[string]bool) error {
	for file := range files {
		name := filepath.Join(dir, file)
		content, err := os.ReadFile(name)
		if err == nil && !utf8.Valid(content) && !slices.Contains(content, 0) {
			for i, b := range content {
				if b >= utf8.RuneSelf {
					content[i] = '_'
				}
			}
			err = os.WriteFile(name, content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func command(program, dir string, s source) sandbox.Tool {
	rules, env := "../rules.json", []string{"HOME=" + dir, "TMPDIR=" + dir}
	if s.registry != "" {
		rules = s.registry
		env = append(env, slices.DeleteFunc(os.Environ(), func(entry string) bool {
			name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
			return !strings.HasSuffix(name, "_PROXY") && !strings.HasPrefix(name, "SSL_CERT_") && name != "SEMGREP_URL" && name != "SEMGREP_APP_TOKEN"
		})...)
	}
	return sandbox.Tool{Networked: s.registry != "", Command: sandbox.Command{
		Args: []string{filepath.Join(dir, "osemgrep"), "scan", "--experimental", "--json", "--quiet", "--oss-only",
			"--metrics=off", "--disable-version-check", "--no-git-ignore", "--no-rewrite-rule-ids", "--project-root=.",
			"--timeout=" + ruleTimeout, "--max-memory=" + maxMemory, "--max-target-bytes=" + strconv.Itoa(repo.MaxSourceSize), "--config=" + rules, "."},
		Env: env, Scratch: dir, Dir: filepath.Join(dir, "code"), Read: []string{filepath.Dir(filepath.Dir(program))},
		Limits: sandbox.Limits{Time: runTimeout, Memory: 8 << 30},
	}}
}

// engine finds the native program that semgrep's Python launcher hands
// --experimental runs to, under the name osemgrep. Starting it ourselves saves the launcher's time.
func engine(launcher string) string {
	root := filepath.Dir(filepath.Dir(launcher))
	libraries, _ := os.ReadDir(filepath.Join(root, "lib"))
	for _, python := range libraries {
		native := filepath.Join(root, "lib", python.Name(), "site-packages", "semgrep", "bin", "semgrep-core")
		if _, err := os.Stat(native); err == nil {
			return native
		}
	}
	return launcher
}
