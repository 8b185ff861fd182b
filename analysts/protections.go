package analysts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

const maxMentions = 8

// protectionWords gives, for a rule that claims a protection to be absent, the words by which one is set up in code or in a proxy.
func protectionWords(rule string) []string {
	switch rule {
	case "missing-throttling":
		return []string{"ratelimit", "rate_limit", "limiter", "limit_req", "throttl", "captcha", "lockout", "axes.", "defender", "fail2ban"}
	case "missing-csrf-protection":
		return []string{"csrfprotect", "csrfviewmiddleware", "csrf_middleware", "csrfmiddleware(", "seasurf", "xsrf_cookies", "samesite"}
	}
	return nil
}

// searchProtections looks for what some findings say is absent. That spares their second look a turn.
func (a *analyst) searchProtections(ctx context.Context, findings []audit.Finding) {
	for _, f := range findings {
		words := protectionWords(f.Rule)
		if _, searched := a.protections[f.Rule]; searched || words == nil {
			continue
		}
		files := slices.DeleteFunc(slices.Clone(a.Project.Files), func(name string) bool {
			return a.Project.Index.IsTest(name) || !repo.IsPython(name) && !isSettings(name)
		})
		found := a.agent.Code.Find(ctx, files, words...)
		a.protections[f.Rule] = found[:min(len(found), maxMentions)]
	}
}

// protectionNote says what that search found for a finding, if there was one.
func (a *analyst) protectionNote(f audit.Finding) string {
	found, searched := a.protections[f.Rule]
	if !searched {
		return ""
	}
	outcome := "found nothing"
	if len(found) > 0 {
		outcome = "found lines, of which the first are shown"
	}
	return fmt.Sprintf("  A search of all code and settings for %s %s.\n", strings.Join(protectionWords(f.Rule), ", "), outcome)
}
