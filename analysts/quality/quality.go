// Package quality finds imports that can be removed. ruff names the candidates
// one file at a time; the index then drops each that something else relies on.
package quality

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
	"sentinel/internal/ruff"
	"sentinel/internal/toolchain"
)

// Rules lists the package's part of the catalogue.
func Rules() []audit.Rule { return []audit.Rule{unusedImport()} }

func unusedImport() audit.Rule {
	return audit.Rule{
		ID: "unused-import", Analyst: audit.Quality, Title: "Unused import", Severity: audit.Low,
		Doc: "An import that ruff calls unused under the repository's own settings, and that nothing else relies on. " +
			"An import is left alone if another module or a settings file takes the name from here, if its module is handed around or loaded by name, " +
			"if loading it or its packages has an effect, if other code reaches the submodule that it loads, " +
			"if a type comment, doctest or string uses the name, if it probes for a package that may be missing, or if a comment asks to keep it. " +
			"Tests and `__init__.py` files are not examined.",
		Advice: "Remove the import.",
	}
}

// Detector is the quality check.
type Detector struct{ tools *toolchain.Tools }

// New returns the check, which takes ruff from tools.
func New(tools *toolchain.Tools) Detector { return Detector{tools} }

// Name implements project.Detector.
func (Detector) Name() audit.CheckName { return audit.CheckQuality }

// candidate is an import that ruff calls unused.
type candidate struct {
	module *index.Module
	*index.Import
}

// Detect implements project.Detector.
func (d Detector) Detect(ctx context.Context, p *project.Project) audit.Detection {
	candidates, unread, err := d.candidates(ctx, p)
	if errors.Is(err, toolchain.ErrNotInstalled) {
		return audit.Detection{Check: audit.Check{Name: d.Name(), Status: audit.Skipped, Reason: err.Error()}}
	} else if err != nil {
		return audit.Detection{Check: audit.Check{Name: d.Name(), Status: audit.Failed, Reason: err.Error()}}
	}
	result := audit.Detection{Check: audit.Checked(d.Name(), unread)}
	if len(candidates) == 0 {
		return result
	}
	mentioned, loads := mentions(ctx, p, candidates), newEffects(p.Index, candidates)
	reached := survey(ctx, p.Index, loads.unused)
	for _, c := range candidates {
		if mentioned(c) || reliedOn(p.Index, c) || reached.takes(c) || reached.probes(p.Index, c) || reached.needsSubmodule(p.Index, c) {
			continue
		}
		if effect := loads.ofRemoving(c); effect != likely {
			result.Findings = append(result.Findings, finding(p, c, effect))
		}
	}
	return result
}

func (d Detector) candidates(ctx context.Context, p *project.Project) ([]candidate, map[string]string, error) {
	files := slices.DeleteFunc(slices.Clone(p.Focus()), func(file string) bool {
		return p.Index.Module(file) == nil || repo.IsTest(file) || path.Base(file) == "__init__.py"
	})
	if len(files) == 0 {
		return nil, nil, nil
	}
	diagnostics, err := ruff.Check(ctx, d.tools, p.Snapshot, files)
	var candidates []candidate
	unread := map[string]string{}
	if errors.Is(err, ruff.ErrCrashed) {
		files = slices.DeleteFunc(files, func(file string) bool {
			if err := p.Index.Module(file).Err(); err != nil {
				unread[file] = err.Error()
			}
			return unread[file] != ""
		})
		diagnostics, err = ruff.Check(ctx, d.tools, p.Snapshot, files)
	}
	for _, found := range diagnostics {
		module := p.Index.Module(found.File)
		switch {
		case found.Code == "E902":
			unread[found.File] = "ruff could not read it"
		case found.Code != "F401" && (found.Code != "invalid-syntax" || isNewerSyntax(found)):
		case module.Err() != nil:
			unread[found.File] = module.Err().Error()
		case found.Code == "F401":
			if i := importAt(module, found); i != nil {
				candidates = append(candidates, candidate{module, i})
			}
		case unread[found.File] == "":
			unread[found.File] = fmt.Sprintf("not Python 3 at line %d", found.Start.Row)
		}
	}
	return candidates, unread, err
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

func finding(p *project.Project, c candidate, e effect) audit.Finding {
	f := unusedImport().Finding(audit.CheckQuality)
	name := c.Node
	if name.Is(syntax.AliasedImport) {
		name = name.Field(syntax.FieldAlias)
	}
	p.Place(&f, c.module.Path, name.Span())
	f.Subject = name.Text()
	f.Explanation = fmt.Sprintf("`%s` is imported and never used, here or through this module.", f.Subject)
	if e == possible {
		f.Facts.NoFix = fmt.Sprintf("importing `%s` may have an effect that the program relies on", c.Module)
		f.Advice = "Remove the import, or mark it `# noqa: F401` if it is there for its effect."
	}
	return f
}
