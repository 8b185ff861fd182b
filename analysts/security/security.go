// Package security is the flow check: it runs the engine and Sentinel's own rules over a
// project, and merges and weighs what they find. It writes only to its cache folder.
package security

import (
	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/project"
)

// Rules lists the catalogue's entries for Sentinel's own security rules.
func Rules() (catalogue []audit.Rule) {
	for _, r := range rules.All() {
		catalogue = append(catalogue, r.Rule)
	}
	return catalogue
}

// Suppressed reports whether a comment sets a placed finding aside.
func Suppressed(p *project.Project, f audit.Finding) bool {
	return rules.Named(f.Rule).Suppresses(p, f)
}
