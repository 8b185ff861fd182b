// Package quality finds imports that can be removed. ruff names the candidates
// one file at a time; the index then drops each that something else relies on.
package quality

import (
	"context"
	"errors"
	"fmt"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/syntax"
	"sentinel/internal/toolchain"
)

// Rules lists the package's part of the catalogue.
func Rules() []audit.Rule { return []audit.Rule{unusedImport()} }

func unusedImport() audit.Rule {
	return audit.Rule{
		ID: "unused-import", Analyst: audit.Quality, Title: "Unused import", Severity: audit.Low,
		Doc: "An import that ruff calls unused under the repository's own settings for ruff or flake8, and that nothing else relies on. " +
			"In a Python 2 file, which ruff cannot read, it is an import whose name occurs nowhere else in the file. " +
			"An import is left alone if another module or a settings file takes the name from here, if its module is handed around or loaded by name, " +
			"if loading it or its packages has an effect, if other code reaches the submodule that it loads, " +
			"if a type comment, doctest or string uses the name, if it probes for a package that may be missing, or if a comment asks to keep it. " +
			"Tests and `__init__.py` files are not examined.",
		Advice:      "Remove the import.",
		DropsImport: true,
	}
}

// Detector is the quality check.
type Detector struct{ tools *toolchain.Tools }

// New returns the check, which takes ruff from tools.
func New(tools *toolchain.Tools) Detector { return Detector{tools} }

// Name implements project.Detector.
func (Detector) Name() audit.CheckName { return audit.CheckQuality }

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
