// Package ruff runs the real ruff on a copy of a snapshot's files, under the
// repository's own settings and nobody else's.
package ruff

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

// Diagnostic is one of ruff's findings.
type Diagnostic struct {
	File    string   `json:"filename"` // relative, with forward slashes
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Start   Position `json:"location"`
	End     Position `json:"end_location"`
}

// Position counts lines and characters from 1.
type Position struct {
	Row    int `json:"row"`
	Column int `json:"column"`
}

// ErrCrashed is what code that is nested far too deeply does to ruff.
var ErrCrashed = errors.New("ruff crashed")

// Check lints Python files. Those that the repository's settings exclude yield nothing.
func Check(ctx context.Context, tools *toolchain.Tools, s *repo.Snapshot, files []string, flags ...string) ([]Diagnostic, error) {
	program, err := tools.Path(ctx, toolchain.Ruff)
	if err != nil {
		return nil, err
	}
	outer, err := os.MkdirTemp("", "sentinel-ruff-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(outer)
	dir, err := lay(ctx, s, files, outer)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, append([]string{
		"check", "--no-cache", "--no-fix", "--no-fix-only", "--exit-zero", "--quiet", "--no-respect-gitignore", "--output-format=json",
	}, flags...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + outer, "NO_COLOR=1"}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		if !exit.Exited() {
			return nil, fmt.Errorf("%w (%w): name the file that causes it under `ignore` in .sentinel.yml", ErrCrashed, exit)
		}
		return nil, fmt.Errorf("ruff refused the repository's settings: %.400s", strings.Join(strings.Fields(strings.ReplaceAll(string(exit.Stderr), dir+"/", "")), " "))
	} else if err != nil {
		return nil, fmt.Errorf("run ruff: %w", err)
	}
	files = slices.Sorted(slices.Values(files))
	var found []Diagnostic
	if err := json.Unmarshal(out, &found); err != nil {
		return nil, fmt.Errorf("read ruff's output: %w", err)
	}
	for i := range found {
		found[i].File = strings.TrimPrefix(found[i].File, dir+"/")
	}
	return slices.DeleteFunc(found, func(d Diagnostic) bool { _, ok := slices.BinarySearch(files, d.File); return !ok }), nil
}

// lay copies the files, their packages' markers and ruff's settings to a folder in outer.
func lay(ctx context.Context, s *repo.Snapshot, files []string, outer string) (string, error) {
	outer, err := filepath.EvalSymlinks(outer)
	if err != nil {
		return "", err
	}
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
	if err := os.WriteFile(filepath.Join(outer, "ruff.toml"), nil, 0o600); err != nil {
		return "", err
	}
	for _, file := range Settings(s) {
		if err := copySettings(s, file, dir); err != nil {
			return "", err
		}
	}
	return dir, nil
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

// Settings lists the files that may hold ruff's settings, or be extended by them.
func Settings(s *repo.Snapshot) []string {
	var files []string
	for _, file := range s.Files() {
		if path.Ext(file.Path) == ".toml" && file.Size <= repo.MaxSourceSize {
			files = append(files, file.Path)
		}
	}
	return files
}

// copySettings keeps of a TOML file what ruff may read, without a demand for
// another version of ruff or a reference to a file outside the repository.
func copySettings(s *repo.Snapshot, file, dir string) error {
	content, err := s.Read(file)
	if err != nil {
		return err
	}
	var document map[string]any
	if _, err := manifest.ParseTOML(repo.Text(content)); err != nil || toml.Unmarshal([]byte(repo.Text(content)), &document) != nil {
		return nil // not settings that the repository's own ruff could use; the first parser bounds their depth
	}
	table := document
	if path.Base(file) == "pyproject.toml" {
		tool, _ := document["tool"].(map[string]any)
		table, _ = tool["ruff"].(map[string]any)
	}
	delete(table, "required-version")
	if extend, ok := table["extend"].(string); ok {
		if _, inside := s.Stat(path.Join(path.Dir(file), extend)); !inside || path.IsAbs(extend) || strings.ContainsAny(extend, "~$") {
			delete(table, "extend")
		}
	}
	if content, err = toml.Marshal(document); err != nil {
		return err
	}
	to := filepath.Join(dir, file)
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o600)
}
