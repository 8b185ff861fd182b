package quality

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/ruff"
)

// unusedCode is what ruff and flake8 call an unused import.
const unusedCode = "F401"

// candidate is an import that its own file does not use.
type candidate struct {
	module *index.Module
	*index.Import
}

// candidates also gives the cause for each file that could not be examined.
func (d Detector) candidates(ctx context.Context, p *project.Project) ([]candidate, map[string]string, error) {
	excused := flake8Excuses(p.Snapshot)
	files := slices.DeleteFunc(slices.Clone(p.Focus()), func(file string) bool {
		return !p.IsOwnModule(file) || path.Base(file) == "__init__.py" || excused(file)
	})
	if len(files) == 0 {
		return nil, nil, nil
	}
	unread := map[string]string{}
	diagnostics, err := d.lint(ctx, p, files, unread)
	if err != nil {
		return nil, nil, err
	}
	var candidates []candidate
	var legacy []string
	for _, found := range diagnostics {
		module := p.Index.Module(found.File)
		switch {
		case found.Code == "E902":
			unread[found.File] = "ruff could not read it"
		case found.Code != unusedCode && (found.Code != ruff.InvalidSyntax || isNewerSyntax(found)):
		case module.Err() != nil:
			unread[found.File] = module.Err().Error()
		case found.Code == ruff.InvalidSyntax:
			legacy = append(legacy, found.File)
		default:
			if i := importAt(module, found); i != nil {
				candidates = append(candidates, candidate{module, i})
			}
		}
	}
	more, err := d.inLegacy(ctx, p, slices.Compact(legacy))
	return append(candidates, more...), unread, err
}

// lint runs ruff and, should it crash, again without the files that our own parser refuses.
func (d Detector) lint(ctx context.Context, p *project.Project, files []string, unread map[string]string) ([]ruff.Diagnostic, error) {
	diagnostics, err := ruff.CheckUnder(ctx, d.tools, p.Tooling(), p.Snapshot, files)
	if !errors.Is(err, ruff.ErrCrashed) {
		return diagnostics, err
	}
	return ruff.CheckUnder(ctx, d.tools, p.Tooling(), p.Snapshot, slices.DeleteFunc(files, func(file string) bool {
		if err := p.Index.Module(file).Err(); err != nil {
			unread[file] = err.Error()
		}
		return unread[file] != ""
	}))
}

// inLegacy examines files that we can parse and ruff cannot, as in Python 2. To learn
// whether the rule is on for one, ruff is shown an unused import and the file's comments.
func (d Detector) inLegacy(ctx context.Context, p *project.Project, files []string) ([]candidate, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var edits []audit.Edit
	for _, file := range files {
		lines := []string{"import os"}
		for _, comment := range p.Index.Module(file).Tree().Comments() {
			if strings.Contains(comment.Text(), ": noqa") {
				lines = append(lines, comment.Text())
			}
		}
		stat, _ := p.Snapshot.Stat(file)
		edits = append(edits, p.Snapshot.Edit(file, audit.Span{End: int(stat.Size)}, strings.Join(lines, "\n")))
	}
	standIns, err := p.Snapshot.With(edits)
	if err != nil {
		return nil, err
	}
	diagnostics, err := ruff.CheckUnder(ctx, d.tools, p.Tooling(), standIns, files)
	var candidates []candidate
	for _, found := range diagnostics {
		if found.Code == unusedCode {
			candidates = append(candidates, namedOnce(p.Index.Module(found.File))...)
		}
	}
	return candidates, err
}

// namedOnce lists the imports whose name occurs nowhere else in the module's text.
func namedOnce(m *index.Module) (candidates []candidate) {
	source, counts := m.Tree().Source(), map[string]int{}
	for word := range words(source) {
		counts[source[word.Start:word.End]]++
	}
	for _, i := range m.Imports() {
		if counts[i.Bound] == 1 && i.Module != "__future__" {
			candidates = append(candidates, candidate{m, i})
		}
	}
	return candidates
}

// isNewerSyntax tells ruff's complaint about the target version, after which it still lints the file.
func isNewerSyntax(d ruff.Diagnostic) bool { return strings.Contains(d.Message, " on Python 3.") }

func importAt(m *index.Module, d ruff.Diagnostic) *index.Import {
	line := m.Tree().LineSpan(d.Start.Row)
	text := m.Tree().Source()[line.Start:line.End]
	offset, column := line.End, 1
	for i, r := range text {
		if i == 0 && r == '\ufeff' {
			continue
		}
		if column == d.Start.Column {
			offset = line.Start + i
			break
		}
		column++
	}
	for _, i := range m.Imports() {
		if span := i.Node.Span(); span.Start <= offset && offset < span.End && i.Name != "*" {
			return i
		}
	}
	return nil
}
