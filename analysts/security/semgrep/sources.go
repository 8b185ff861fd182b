package semgrep

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/project"
	"sentinel/internal/repo"
)

//go:embed pack
var pack embed.FS

// source is a set of rules from one place.
type source struct {
	name     string
	rules    []rule
	registry string                 // a pack that semgrep fetches itself, in place of rules
	ignores  func(file string) bool // may be nil
	problems []string               // rules that could not be used
}

func (d *Detector) sources(p *project.Project) []source {
	own := source{name: "Sentinel's rules", ignores: isIllustration}
	own.readFolder(pack, "")
	sources := []source{own}
	ignoreFile, _ := p.Tooling().Read(".semgrepignore")
	ignores := repo.Matcher(strings.Split(strings.ReplaceAll(repo.Text(ignoreFile), "\r", ""), "\n"))
	for _, name := range d.settings.SemgrepRules {
		s := operatorSource(strings.TrimSpace(name))
		s.ignores = ignores
		sources = append(sources, s)
	}
	theirs := source{name: "the repository's rules", ignores: ignores}
	for _, f := range p.Tooling().Files() {
		if isRuleFile(f.Path) {
			content, err := p.Tooling().Read(f.Path)
			theirs.read(f.Path, content, err)
		}
	}
	if len(theirs.rules)+len(theirs.problems) > 0 {
		sources = append(sources, theirs)
	}
	return sources
}

func isIllustration(file string) bool {
	return repo.IsTest(file) || strings.HasPrefix(file, "docs/") || strings.HasPrefix(file, ".devcontainer/")
}

func isRuleFile(file string) bool {
	stem := strings.TrimSuffix(strings.ToLower(file), strings.ToLower(path.Ext(file)))
	return isYAML(file) && (stem == ".semgrep" || stem == "semgrep" || strings.HasPrefix(stem, ".semgrep/"))
}

// isYAML leaves out the targets that semgrep's own test runner keeps beside rules.
func isYAML(file string) bool {
	ext := strings.ToLower(path.Ext(file))
	return (ext == ".yml" || ext == ".yaml") && !strings.Contains(path.Base(file), ".test.")
}

func operatorSource(name string) source {
	s := source{name: name}
	info, err := os.Stat(name)
	switch {
	case err != nil && regexp.MustCompile(`^[prs]/[\w.:/-]+$`).MatchString(name):
		s.registry = name
	case err != nil:
		s.problems = []string{fmt.Sprintf("semgrep_rules names %s, which is not a file, a folder or a pack such as p/python", name)}
	case info.IsDir():
		if s.readFolder(os.DirFS(name), name); len(s.rules)+len(s.problems) == 0 {
			s.problems = []string{fmt.Sprintf("semgrep_rules names %s, which has no .yml file of rules", name)}
		}
	default:
		content, err := os.ReadFile(name)
		s.read(name, content, err)
	}
	return s
}

func (s *source) readFolder(folder fs.FS, prefix string) {
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			s.read(filepath.Join(prefix, name), nil, err)
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case isYAML(name) && !strings.HasPrefix(entry.Name(), "."):
			content, err := fs.ReadFile(folder, name)
			s.read(filepath.Join(prefix, name), content, err)
		}
		return nil
	})
}

func (s *source) read(name string, content []byte, err error) {
	var rules []rule
	if err == nil {
		rules, err = parseRules(content)
	}
	if err != nil {
		s.problems = append(s.problems, fmt.Sprintf("%s: %v", name, err))
	}
	s.rules = append(s.rules, rules...)
}

// targets keeps the files that some rule could apply to, by their names.
func (s source) targets(files []string) []string {
	var filters []func(string) bool
	seen := map[string]bool{}
	for _, r := range s.rules {
		if key := fmt.Sprint(r["languages"], r.includes()); !seen[key] {
			seen[key], filters = true, append(filters, r.filter())
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		applies := s.registry != "" || slices.ContainsFunc(filters, func(filter func(string) bool) bool { return filter(file) })
		return !applies || path.Base(file) == ".semgrepignore" || strings.HasPrefix(file, ".semgrep/") || isRuleFile(file) ||
			s.ignores != nil && s.ignores(file)
	})
}

// hint matches the text of every file that the rules could match. It is nil when some rule gives none.
func (s source) hint() *regexp.Regexp {
	var hints []string
	for _, r := range s.rules {
		metadata, _ := r["metadata"].(map[string]any)
		hint, ok := metadata["sentinel-hint"].(string)
		if !ok {
			return nil
		}
		hints = append(hints, "(?:"+hint+")")
	}
	all, _ := regexp.Compile(strings.Join(hints, "|"))
	return all
}
