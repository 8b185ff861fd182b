// Package secrets reports the credentials that are written into a repository's
// files. The masker finds everything that may be secret; this package keeps
// what a maintainer should act on.
package secrets

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"sentinel/analysts/security"
	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/repo"
	"sentinel/internal/saved"
)

// maxPerFile keeps a dump of credentials from drowning the report.
const maxPerFile = 100

// Rule is the catalogue's entry that the detector reports under.
func Rule() audit.Rule { return rules.Named("hardcoded-secret").Rule }

// Detector is the secrets check.
type Detector struct{ masker *mask.Masker }

// New returns a detector that shares its search with the masker, so that
// whatever it reports is also hidden.
func New(masker *mask.Masker) *Detector { return &Detector{masker} }

// Name implements project.Detector.
func (*Detector) Name() audit.CheckName { return audit.CheckSecrets }

// Detect implements project.Detector.
func (d *Detector) Detect(ctx context.Context, p *project.Project) audit.Detection {
	learned, err := d.masker.Learn(ctx, p.Snapshot, p.CacheDir)
	if err != nil {
		return audit.Detection{Check: audit.Check{Name: d.Name(), Status: audit.Failed, Reason: err.Error()}}
	}
	var findings []audit.Finding
	unread := map[string]string{}
	for _, file := range p.Focus() {
		if p.Index.IsTest(file) {
			continue
		}
		if cause, ok := learned.Unread[file]; ok {
			unread[file] = cause
		} else if secrets := learned.Secrets[file]; len(secrets) > 0 {
			found, err := report(p, file, secrets)
			if findings = append(findings, found...); err != nil {
				unread[file] = err.Error()
			}
		}
	}
	return audit.Detection{Check: audit.Checked(d.Name(), unread), Findings: findings}
}

func report(p *project.Project, file string, secrets []mask.Secret) ([]audit.Finding, error) {
	content, err := p.Snapshot.Read(file)
	if err != nil {
		return nil, err
	}
	source := saved.Open(content)
	var findings []audit.Finding
	covered, isUsed := 0, sync.OnceValue(func() bool { return isUsed(p, file) })
	for _, s := range secrets {
		c := newCandidate(file, source.Text, s)
		if s.Value.Start < covered || !c.isReal() || s.Kind != mask.Known && isDocstring(p, file, source.Stored(s.Value)) {
			continue
		}
		if covered = s.Value.End; len(findings) == maxPerFile {
			return findings, fmt.Errorf("it has more than %d secrets: ignore it if it is data", maxPerFile)
		}
		f := c.finding()
		rule.Lower(&f, c.doubt(isUsed))
		if m := p.Index.Module(file); s.Kind != mask.Known && m != nil && m.Tree() != nil {
			rule.Lower(&f, rule.StageDoubt(semantic.StageOf(m, m.Tree().At(source.Stored(s.Value)))))
		}
		if c.Kind != mask.Known && !repo.IsPython(file) && isRepeat(findings, f) {
			continue
		}
		p.Place(&f, file, source.Stored(s.Site))
		f.Facts.Operand = source.Stored(s.Value)
		if !security.Suppressed(p, f) {
			findings = append(findings, f)
		}
	}
	return findings, nil
}

// isRepeat reports whether a doubted value has the name and the doubt of an earlier one, as in the rows of a dump. The first stands for all.
func isRepeat(earlier []audit.Finding, f audit.Finding) bool {
	return f.Doubt != "" && slices.ContainsFunc(earlier, func(first audit.Finding) bool { return first.Subject == f.Subject && first.Doubt == f.Doubt })
}

func (c candidate) finding() audit.Finding {
	f := Rule().Finding(audit.CheckSecrets)
	switch f.Subject = c.name; {
	case c.Kind == mask.InURL:
		f.Subject, f.Explanation = "URL", "This URL has a password in it."
	case c.Kind == mask.Known:
		f.Explanation = "This has the form of a credential (gitleaks's rule " + c.Rule + ")."
	case c.name != "":
		f.Explanation = "`" + c.name + "` is given a literal value."
	default:
		f.Explanation = "This looks like a generated key or token."
	}
	if f.Subject == "" {
		f.Subject = c.Rule
	}
	if c.Kind != mask.Known && !mask.LooksRandom(c.value) {
		f.Severity = audit.Medium
	}
	if !repo.IsPython(c.file) {
		f.Facts.NoFix = "where this secret should live depends on how the project is deployed"
	}
	f.Explanation += " Anyone who can read the repository or its history has it."
	return f
}

// isUsed reports whether a file is Python or names a cloud's account, or deployed Python names it.
func isUsed(p *project.Project, file string) bool {
	holds := func(file, text string) bool {
		content, _ := p.Snapshot.Read(file)
		return bytes.Contains(content, []byte(text))
	}
	name := path.Base(file)
	return repo.IsPython(file) || holds(file, "service_account") || slices.ContainsFunc(p.Index.Modules(), func(m *index.Module) bool {
		return !p.Index.IsTest(m.Path) && isDeployed(m.Path) && holds(m.Path, name) && rule.HasText(m.Root(), name)
	})
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
