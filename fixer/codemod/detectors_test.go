package codemod

import (
	"slices"

	"sentinel/analysts/quality"
	"sentinel/analysts/security"
	"sentinel/analysts/security/secrets"
	"sentinel/internal/mask"
	"sentinel/internal/project"
)

func detectorsFor(rules []string) []project.Detector {
	detectors := []project.Detector{security.Flow()}
	if slices.Contains(rules, "unused-import") {
		detectors = append(detectors, quality.New(tools()))
	}
	if slices.Contains(rules, "hardcoded-secret") {
		detectors = append(detectors, secrets.New(mask.New()))
	}
	return detectors
}
