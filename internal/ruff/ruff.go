// Package ruff runs the real ruff, in the sandbox, on a copy of a snapshot's files, under the
// repository's own settings and nobody else's.
package ruff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

// Diagnostic is one of ruff's findings.
type Diagnostic struct {
	File    string   `json:"filename"` // relative, with forward slashes
	Code    string   `json:"code"`     // such as "F401", or InvalidSyntax
	Message string   `json:"message"`
	Start   Position `json:"location"`
}

// InvalidSyntax is the code of a syntax error.
const InvalidSyntax = "invalid-syntax"

// Position counts lines and characters from 1.
type Position struct {
	Row    int `json:"row"`
	Column int `json:"column"`
}

// ErrCrashed is what code that is nested far too deeply does to ruff.
var ErrCrashed = errors.New("ruff crashed")

// Check lints Python files. Those that the repository's settings exclude yield nothing.
func Check(ctx context.Context, tools *toolchain.Tools, s *repo.Snapshot, files []string, flags ...string) ([]Diagnostic, error) {
	return CheckUnder(ctx, tools, s, s, files, flags...)
}

// CheckUnder is Check under the settings that another snapshot has.
func CheckUnder(ctx context.Context, tools *toolchain.Tools, tooling, s *repo.Snapshot, files []string, flags ...string) ([]Diagnostic, error) {
	program, err := tools.Path(ctx, toolchain.Ruff)
	if err != nil {
		return nil, err
	}
	outer, err := sandbox.NewScratch()
	if err != nil {
		return nil, err
	}
	defer func() { _ = sandbox.Remove(outer) }()
	dir, err := lay(ctx, s, files, outer)
	if err != nil {
		return nil, err
	}
	settings := readSettings(tooling, files)
	for drops := 0; ; drops++ {
		if err := settings.write(dir); err != nil {
			return nil, err
		}
		out, err := run(ctx, program, dir, flags)
		if refused, ok := errors.AsType[refusal](err); ok && drops < maxDrops && settings.drop(string(refused)) {
			continue
		} else if err != nil {
			return nil, err
		}
		return parse(out, dir, files)
	}
}

// refusal is what ruff printed on rejecting its settings.
type refusal string

func (r refusal) Error() string {
	return fmt.Sprintf("ruff refused the repository's settings: %.400s", strings.Join(strings.Fields(string(r)), " "))
}

// run names no file, so that no list is too long and the repository's exclusions hold.
func run(ctx context.Context, program, dir string, flags []string) ([]byte, error) {
	scratch := filepath.Dir(dir)
	out, result, err := sandbox.Tool{Command: sandbox.Command{
		Args: append([]string{
			program, "check", "--no-cache", "--no-fix", "--no-fix-only", "--exit-zero", "--quiet", "--no-respect-gitignore", "--output-format=json",
		}, flags...),
		Env: []string{"HOME=" + scratch, "NO_COLOR=1"}, Scratch: scratch, Dir: dir, Read: []string{filepath.Dir(program)},
	}}.Run(ctx)
	switch {
	case err != nil:
		return nil, fmt.Errorf("run ruff: %w", err)
	case result.Exit == 0:
		return out, nil
	case result.Exit < 0 || result.Exit > 128:
		return nil, fmt.Errorf("%w: name the file that causes it under `ignore` in .sentinel.yml", ErrCrashed)
	}
	return nil, refusal(strings.ReplaceAll(result.Output, dir+"/", ""))
}

// parse keeps what ruff said of the files that were asked about.
func parse(out []byte, dir string, files []string) ([]Diagnostic, error) {
	var all []struct {
		Diagnostic
		Name string // in preview mode, all that a syntax error has
	}
	if err := json.Unmarshal(out, &all); err != nil {
		return nil, fmt.Errorf("read ruff's output: %w", err)
	}
	files = slices.Sorted(slices.Values(files))
	var found []Diagnostic
	for _, d := range all {
		d.File, d.Code = strings.TrimPrefix(d.File, dir+"/"), cmp.Or(d.Code, d.Name)
		if _, ok := slices.BinarySearch(files, d.File); ok {
			found = append(found, d.Diagnostic)
		}
	}
	return found, nil
}

// lay copies the files and their packages' markers to a folder in outer.
func lay(ctx context.Context, s *repo.Snapshot, files []string, outer string) (string, error) {
	dir := filepath.Join(outer, "repo")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	wanted := map[string]bool{}
	for _, file := range files {
		wanted[file] = true
		for parent := path.Dir(file); parent != "."; parent = path.Dir(parent) {
			wanted[parent+"/__init__.py"] = true
		}
	}
	if err := s.CopyTo(ctx, dir, func(file string) bool { return wanted[file] }); err != nil {
		return "", err
	}
	for _, file := range files {
		if err := recode(s, file, dir); err != nil {
			return "", err
		}
	}
	// An empty file here ends ruff's search for settings before it leaves our folder.
	return dir, os.WriteFile(filepath.Join(outer, "ruff.toml"), nil, 0o600)
}

// recode makes the copy of a file in a legacy encoding UTF-8, which is all that ruff reads.
// Each stray byte becomes one letter, so that columns stay as they were.
func recode(s *repo.Snapshot, file, dir string) error {
	content, err := s.Read(file)
	if err != nil || utf8.Valid(content) {
		return nil //nolint:nilerr // ruff names a file that it cannot read
	}
	letters := strings.ReplaceAll(string([]rune(string(content))), string(utf8.RuneError), "é")
	return os.WriteFile(filepath.Join(dir, file), []byte(letters), 0o600)
}
