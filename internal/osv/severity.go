package osv

import (
	"math"
	"slices"
	"strings"

	"sentinel/audit"
)

// Severity is the database's own rating, else the one that a CVSS 3 vector gives, else "".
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
		switch score := baseScore(s.Score); {
		case s.Type != "CVSS_V3" || score == 0:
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

// baseScore follows section 7 of the CVSS 3.1 specification. An incomplete vector scores 0.
func baseScore(vector string) float64 {
	weights := map[string]float64{
		"AV:N": .85, "AV:A": .62, "AV:L": .55, "AV:P": .2, "AC:L": .77, "AC:H": .44,
		"PR:N": .85, "PR:L": .62, "PR:H": .27, "UI:N": .85, "UI:R": .62,
		"C:H": .56, "C:L": .22, "I:H": .56, "I:L": .22, "A:H": .56, "A:L": .22,
	}
	changed := strings.Contains(vector, "/S:C")
	if changed {
		weights["PR:L"], weights["PR:H"] = .68, .5
	}
	metric := map[string]float64{}
	for part := range strings.SplitSeq(vector, "/") {
		name, _, _ := strings.Cut(part, ":")
		metric[name] = weights[part]
	}
	harm := 1 - (1-metric["C"])*(1-metric["I"])*(1-metric["A"])
	impact, scale := 6.42*harm, 1.0
	if changed {
		impact, scale = 7.52*(harm-.029)-3.25*math.Pow(harm-.02, 15), 1.08
	}
	ease := 8.22 * metric["AV"] * metric["AC"] * metric["PR"] * metric["UI"]
	if impact <= 0 || ease == 0 {
		return 0
	}
	return math.Ceil(min(scale*(impact+ease), 10)*10-1e-6) / 10
}
