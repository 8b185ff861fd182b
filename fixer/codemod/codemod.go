// Package codemod fixes findings without a model. Each codemod has one file,
// which says when its fix is safe; otherwise it declines, with the reason. The
// package reads a project and returns edits. It writes and runs nothing.
package codemod

import (
	"errors"
	"fmt"

	"sentinel/audit"
	"sentinel/internal/project"
)

// Patch is a fix with the words that present it.
type Patch struct {
	Edits       []audit.Edit
	Title       string // one imperative line
	Summary     string
	BeforeMerge []string
}

// Declined says why a finding gets no patch from a codemod.
type Declined struct {
	Reason string
	// Final forbids a model's patch too: any patch would break stored data or a
	// protocol, or rests on a decision that the code does not show.
	Final bool
}

func (d *Declined) Error() string { return d.Reason }

func decline(format string, args ...any) error {
	return &Declined{Reason: fmt.Sprintf(format, args...)}
}

func advise(format string, args ...any) error {
	return &Declined{Reason: fmt.Sprintf(format, args...), Final: true}
}

// Result is one patch and the findings that it fixes, or one declined finding.
type Result struct {
	Findings []audit.Finding
	Patch    Patch
	Declined *Declined
}

// FixAll returns patches that apply alone and all together, in the order of
// their first findings. Findings whose fixes depend on each other share one.
func FixAll(p *project.Project, findings []audit.Finding) []Result {
	return newWorkspace(p).plan(findings)
}

// codemodFor gives the codemod of a rule of the catalogue, or nil.
func codemodFor(rule string) func(*fix) error {
	return map[string]func(*fix) error{
		"allowed-hosts":              restrictHosts,
		"archive-extraction":         filterArchive,
		"autoescape-off":             enableAutoescape,
		"cleartext-password-logging": redactLog,
		"code-injection":             evaluateLiterals,
		"command-injection":          separateArguments,
		"csrf-disabled":              enableCSRF,
		"debug-enabled":              disableDebug,
		"exception-exposure":         hideException,
		hardcodedSecret:              moveSecret,
		"insecure-cookie":            flagCookie,
		"insecure-temp-file":         createTempFile,
		"jwt-verification":           verifyToken,
		"ldap-injection":             escapeFilter,
		"open-redirect":              withTwins(confineRedirect),
		"path-traversal":             confinePath,
		"regex-backtracking":         flattenRepeats,
		"regex-injection":            escapePattern,
		"sql-injection":              bindSQL,
		"template-injection":         passTemplateVariables,
		"tls-verification":           verifyCertificates,
		"unsafe-deserialization":     loadSafely,
		"weak-random":                useSecrets,
		"xpath-injection":            bindXPath,
		"xss":                        withTwins(escapeHTML),
		"xxe":                        ignoreEntities,
		unusedImport:                 removeImport,
	}[rule]
}

const crashed = "the codemod failed"

// draft runs a finding's codemod. One that fails costs no other finding its fix.
func (w *workspace) draft(f audit.Finding) (_ *draft, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = decline("%s: %v", crashed, cause)
		}
	}()
	run, m := codemodFor(f.Rule), w.Index.Module(f.File)
	switch {
	case f.Facts.NoFix != "":
		return nil, advise("%s", f.Facts.NoFix)
	case run == nil || m == nil || m.Tree() == nil || f.Facts.Site.End == 0:
		return nil, decline("no codemod fits this finding")
	}
	x := &fix{workspace: w, finding: f, file: w.open(m), site: m.Tree().At(f.Facts.Site)}
	x.findings = []audit.Finding{f}
	if f.Facts.Operand.End > 0 {
		x.operand = m.Tree().At(f.Facts.Operand)
	}
	if err := errors.Join(run(x), x.failed); err != nil {
		return nil, err
	}
	for _, site := range f.Facts.Repeats {
		repeat := &fix{workspace: w, finding: f, file: x.file, site: m.Tree().At(site)}
		if declined, ok := errors.AsType[*Declined](errors.Join(run(repeat), repeat.failed)); ok {
			return nil, &Declined{fmt.Sprintf("at line %d, %s", repeat.site.Line(), declined.Reason), declined.Final}
		}
		x.absorb(&repeat.draft, m.SymbolAt(site.Start) != m.SymbolAt(f.Facts.Site.Start))
	}
	return &x.draft, x.check()
}
