package ruff

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

// maxDrops bounds how often settings are cut down to what our ruff accepts.
const maxDrops = 20

// settings are the documents that ruff reads for some files, by path.
type settings map[string]map[string]any

// HasSettings reports whether the repository has settings for ruff that apply to a file.
func HasSettings(s *repo.Snapshot, file string) bool {
	for name, document := range readSettings(s, []string{file}) {
		if ruffTable(name, document) != nil {
			return true
		}
	}
	return false
}

// readSettings reads those in the folders above the files.
func readSettings(s *repo.Snapshot, files []string) settings {
	all, seen := settings{}, map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			for _, name := range []string{".ruff.toml", "ruff.toml", "pyproject.toml"} {
				all.add(s, path.Join(dir, name))
			}
		}
	}
	return all
}

// add reads a file and what it extends, without a demand for another version
// of ruff or a reference to a file outside the repository.
func (all settings) add(s *repo.Snapshot, file string) {
	if stat, ok := s.Stat(file); !ok || stat.Size > repo.MaxSourceSize || all[file] != nil {
		return
	}
	content, _ := s.Read(file)
	document := map[string]any{}
	if _, err := manifest.ParseTOML(repo.Text(content)); err != nil || toml.Unmarshal([]byte(repo.Text(content)), &document) != nil {
		return // not settings that the repository's own ruff could use; the first parser bounds their depth
	}
	all[file] = document
	table := ruffTable(file, document)
	delete(table, "required-version")
	if extend, ok := table["extend"].(string); ok {
		base := path.Join(path.Dir(file), extend)
		if all.add(s, base); all[base] == nil || path.IsAbs(extend) || strings.ContainsAny(extend, "~$") {
			delete(table, "extend")
		}
	}
}

func ruffTable(file string, document map[string]any) map[string]any {
	if path.Base(file) != "pyproject.toml" {
		return document
	}
	tool, _ := document["tool"].(map[string]any)
	table, _ := tool["ruff"].(map[string]any)
	return table
}

func (all settings) write(dir string) error {
	for file, document := range all {
		content, err := toml.Marshal(document)
		if err != nil {
			return err
		}
		to := filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(to, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// drop takes out the rules and keys that a refusal names, and reports whether there were any.
// Settings are written for the repository's release of ruff, which may have what ours lacks.
func (all settings) drop(refusal string) (dropped bool) {
	const rule, key = "selector `([^`]+)`|`(\\w+)`\\) was removed|(?m)^\\s+- .*?`?([A-Z]+\\d+)", "unknown field `([^`]+)`|(?m)^\\s*\\d+ \\| ([\\w-]+) ="
	var names []string
	for _, match := range regexp.MustCompile(rule+"|"+key).FindAllStringSubmatch(refusal, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	for file, document := range all {
		dropped = dropFrom(ruffTable(file, document), names) || dropped
	}
	return dropped
}

func dropFrom(table map[string]any, names []string) (dropped bool) {
	for key, value := range maps.Clone(table) {
		if slices.Contains(names, key) {
			delete(table, key)
			dropped = true
			continue
		}
		switch value := value.(type) {
		case map[string]any:
			dropped = dropFrom(value, names) || dropped
		case []any:
			kept := slices.DeleteFunc(slices.Clone(value), func(item any) bool { text, _ := item.(string); return slices.Contains(names, text) })
			table[key], dropped = kept, dropped || len(kept) < len(value)
		}
	}
	return dropped
}
