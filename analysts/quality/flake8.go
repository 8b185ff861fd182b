package quality

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/ini"
	"sentinel/internal/repo"
)

// flake8Excuses tells the files in which the repository's flake8 settings allow unused imports. ruff does not read those.
func flake8Excuses(snapshot *repo.Snapshot) func(file string) bool {
	byFolder := map[string][]*regexp.Regexp{}
	for _, file := range snapshot.Files() {
		if slices.Contains([]string{".flake8", "setup.cfg", "tox.ini"}, path.Base(file.Path)) && file.Size <= repo.MaxSourceSize {
			content, _ := snapshot.Read(file.Path)
			for _, pattern := range excusedPatterns(ini.Parse(repo.Text(content))["flake8"]) {
				if glob, err := compileGlob(path.Dir(file.Path), pattern); err == nil {
					byFolder[path.Dir(file.Path)] = append(byFolder[path.Dir(file.Path)], glob)
				}
			}
		}
	}
	return func(file string) bool {
		for dir := path.Dir(file); ; dir = path.Dir(dir) {
			if found := slices.ContainsFunc(byFolder[dir], func(glob *regexp.Regexp) bool { return glob.MatchString(file) }); found || dir == "." {
				return found
			}
		}
	}
}

func excusedPatterns(section map[string]string) (patterns []string) {
	for key, value := range section {
		items := strings.Fields(strings.NewReplacer(",", " ", ":", " : ").Replace(value))
		switch strings.ReplaceAll(key, "_", "-") {
		case "ignore", "extend-ignore":
			if slices.ContainsFunc(items, coversUnused) {
				return []string{"*"}
			}
		case "exclude", "extend-exclude":
			patterns = append(patterns, items...)
		case "per-file-ignores":
			patterns = append(patterns, excusedPerFile(items)...)
		}
	}
	return patterns
}

func coversUnused(code string) bool { return strings.HasPrefix(unusedCode, code) }

// excusedPerFile reads groups of patterns, a colon and codes.
func excusedPerFile(items []string) (patterns []string) {
	var group []string
	inCodes := false
	for _, item := range items {
		switch {
		case item == ":":
			inCodes = true
		case !inCodes:
			group = append(group, item)
		case strings.Trim(item, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") != "":
			group, inCodes = []string{item}, false
		case coversUnused(item):
			patterns, group = append(patterns, group...), nil
		}
	}
	return patterns
}

// compileGlob follows flake8: a pattern with a slash starts at the settings' folder, and a star crosses folders.
func compileGlob(dir, pattern string) (*regexp.Regexp, error) {
	start := `(^|/)`
	if pattern = strings.TrimSuffix(pattern, "/"); strings.Contains(pattern, "/") {
		start, pattern = `^`, path.Join(dir, pattern)
	}
	return regexp.Compile(start + strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(pattern)) + `(/|$)`)
}
