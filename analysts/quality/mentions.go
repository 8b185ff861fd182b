package quality

import (
	"context"
	"iter"
	"path"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/repo"
)

// mentions finds the candidates that some file names as a member of their
// module, where the index cannot see it: in a mock's target, an entry point, a
// getattr, or a file that is out of scope or does not parse.
func mentions(ctx context.Context, p *project.Project, candidates []candidate) func(candidate) bool {
	found := map[member]bool{}
	stems := map[string][]string{}
	for _, c := range candidates {
		stems[stem(c)] = append(stems[stem(c)], c.Bound)
	}
	for _, file := range p.Snapshot.Files() {
		if len(candidates) == 0 || ctx.Err() != nil {
			break
		}
		if file.Size > repo.MaxSourceSize || !mayNameCode(file.Path) {
			continue
		}
		content, _ := p.Snapshot.Read(file.Path)
		module := p.Index.Module(file.Path)
		text := string(content)
		if repo.IsPython(file.Path) && loadsByName(text) {
			noteAttributes(text, found)
		}
		note(text, stems, found, repo.IsPython(file.Path) || path.Ext(file.Path) == ".ipynb", module)
	}
	return func(c candidate) bool {
		return c.Scope == c.module.Scope() && (found[member{stem(c), c.Bound}] || found[member{"", c.Bound}])
	}
}

// member is a name in a module or, with no module, in any.
type member struct{ module, name string }

func loadsByName(text string) bool {
	return containsAny(text, "import_module(", "__import__(", "sys.modules", "run_path(", "run_module(", "exec_module(",
		"load_module(", "load_source(", "importorskip(", "exec(")
}

// noteAttributes records what a file may take from a module that it loads by name: its attributes and its quoted words.
func noteAttributes(text string, found map[member]bool) {
	for word := range words(text) {
		if word.Start > 0 && strings.IndexByte(`."'`, text[word.Start-1]) >= 0 {
			found[member{"", text[word.Start:word.End]}] = true
		}
	}
}

func stem(c candidate) string { return strings.TrimSuffix(path.Base(c.module.Path), ".py") }

func mayNameCode(file string) bool {
	switch path.Ext(file) {
	case ".py", ".pyi", ".pyx", ".ipynb", ".toml", ".cfg", ".ini", ".conf", ".yml", ".yaml", ".json", ".sh", ".tf", ".service", ".rst", ".md",
		".txt", ".in", ".env", ".mk", ".bat", ".ps1", ".xml", ".j2", ".pyw", ".wsgi", "":
		return true
	}
	return false
}

// note records each module's name that is directly followed by one of its
// candidates. In Python that was not indexed, both names anywhere will do.
func note(text string, stems map[string][]string, found map[member]bool, python bool, m *index.Module) {
	indexed := m != nil && m.Err() == nil
	var before audit.Span
	loose := map[string]bool{}
	for word := range words(text) {
		module := text[before.Start:before.End]
		if stems[module] != nil {
			if gap := text[before.End:word.Start]; gap == "." || gap == ":" || strings.HasPrefix(gap, ",") && strings.ContainsAny(gap, `"'`) {
				found[member{module, text[word.Start:word.End]}] = true
			}
			if text[before.End:word.End] == " import" && (!indexed || !startsStatement(text[:before.Start])) {
				noteImported(module, text[word.End:], found)
			}
			loose[module] = python && !indexed
		}
		before = word
	}
	for module, anywhere := range loose {
		for _, name := range stems[module] {
			if anywhere && hasWord(text, name) {
				found[member{module, name}] = true
			}
		}
	}
}

// startsStatement reports whether the text before a module's name makes it a real import, which the index resolves.
func startsStatement(before string) bool {
	return strings.HasPrefix(strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t"), "from ")
}

// noteImported records the names after `from module import`, which may stand in a doctest or a command.
func noteImported(module, rest string, found map[member]bool) {
	const longest = 2000
	end := "\n"
	if strings.HasPrefix(rest, " (") {
		end = ")"
	}
	names, _, _ := strings.Cut(rest[:min(len(rest), longest)], end)
	for word := range words(names) {
		found[member{module, names[word.Start:word.End]}] = true
	}
}

// words yields the runs of characters that can make up an identifier.
func words(text string) iter.Seq[audit.Span] {
	return func(yield func(audit.Span) bool) {
		start := 0
		for i := 0; i <= len(text); i++ {
			if i < len(text) {
				if b := text[i]; b == '_' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' {
					continue
				}
			}
			if i > start && !yield(audit.Span{Start: start, End: i}) {
				return
			}
			start = i + 1
		}
	}
}
