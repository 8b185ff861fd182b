package osv

import (
	"slices"
	"strings"

	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"

	"sentinel/audit"
)

// Severity is the database's own rating, else the one that a CVSS 3 or 4 vector gives, else "".
// A report of a malicious package has neither, and is critical.
func (r Record) Severity() audit.Severity {
	if strings.HasPrefix(r.ID, "MAL-") {
		return audit.Critical
	}
	word, _ := r.Database.Severity.(string)
	if rated, err := audit.ParseSeverity(strings.Replace(strings.ToLower(word), "moderate", "medium", 1)); err == nil {
		return rated
	}
	scores := slices.Clone(r.Scores)
	for _, a := range r.Affected {
		scores = append(scores, a.Scores...)
	}
	for _, s := range scores {
		switch score := s.base(); {
		case score == 0:
		case score >= 9:
			return audit.Critical
		case score >= 7:
			return audit.High
		case score >= 4:
			return audit.Medium
		default:
			return audit.Low
		}
	}
	return ""
}

// base is the vector's score, or 0 for one that is incomplete or of another version.
func (s Score) base() float64 {
	if v, err := cvss40.ParseVector(s.Score); err == nil {
		return v.Score()
	}
	if v, err := cvss31.ParseVector(strings.Replace(s.Score, "CVSS:3.0/", "CVSS:3.1/", 1)); err == nil {
		return v.BaseScore()
	}
	return 0
}
