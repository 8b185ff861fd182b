// Package codemod fixes findings without a model. Each codemod has one file, which
// says what the code must show for its fix to be right; otherwise it declines, with
// the reason. The package reads a project and returns edits. It writes and runs nothing.
package codemod

import (
	"context"
	"slices"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/fixer/codemod/sql"
	"sentinel/internal/project"
	"sentinel/internal/python/rewrite"
)

func codemods() []fix.Codemod {
	return []fix.Codemod{
		sql.Codemod(), commandFix(), pathFix(), xssFix(), templateFix(), redirectFix(), evalFix(), yamlFix(), xxeFix(), archiveFix(),
		xpathFix(), ldapFix(), regexFix(), backtrackingFix(), randomFix(), timingFix(), tempFileFix(), loggingFix(), unusedImportFix(),
		secretFix(), exceptionFix(), tlsFix(), csrfFix(), jwtFix(), autoescapeFix(), hostsFix(), debugFix(), cookieFix(),
	}
}

// For returns the codemod of a rule of the catalogue, which is zero if it has none.
func For(rule string) fix.Codemod {
	all := codemods()
	if i := slices.IndexFunc(all, func(c fix.Codemod) bool { return c.Rule == rule }); i >= 0 {
		return all[i]
	}
	return fix.Codemod{}
}

// Patch is a fix with the words that present it. Its title names the place.
type Patch struct {
	fix.Words
	Edits []audit.Edit
}

// Result is one patch and the findings that it fixes, or one declined finding.
type Result struct {
	Findings []audit.Finding
	Patch    Patch
	Declined *fix.Declined
}

// FixAll returns patches that apply alone and all together, in the order of their first
// findings. Findings whose fixes depend on each other share one. When ctx ends, it returns nothing.
func FixAll(ctx context.Context, p *project.Project, findings []audit.Finding) []Result {
	results := (&planner{Workspace: rewrite.NewWorkspace(p), made: rewrite.Ledger{}}).plan(ctx, findings)
	if ctx.Err() != nil {
		return nil
	}
	return results
}
