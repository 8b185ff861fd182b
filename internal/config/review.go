package config

import (
	"cmp"
	"fmt"
	"strings"

	"sentinel/audit"
)

// ReviewOff is the value of Review that turns reviews off.
const ReviewOff = "off"

// FailsReview is the least severity that fails a pull request.
func (r Repo) FailsReview() audit.Severity { return cmp.Or(audit.Severity(r.Review), audit.Medium) }

func parseReview(text string) (string, error) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case ReviewOff, "false", "no":
		return ReviewOff, nil
	case "", "on", "true", "yes":
		return "", nil
	}
	if _, err := audit.ParseSeverity(text); err != nil {
		return "", fmt.Errorf("review: %w, or off", err)
	}
	return text, nil
}
