package audit

import (
	"fmt"
	"slices"
	"strings"
)

// Severity says how much a finding matters.
type Severity string

// The severities, least first.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Severities lists every severity, least first.
func Severities() []Severity { return []Severity{Info, Low, Medium, High, Critical} }

// Rank orders severities: a worse one ranks higher, and an unknown one is -1.
func (s Severity) Rank() int { return slices.Index(Severities(), s) }

// ParseSeverity reads a severity in any letter case.
func ParseSeverity(text string) (Severity, error) {
	s := Severity(strings.ToLower(strings.TrimSpace(text)))
	if s.Rank() < 0 {
		return "", fmt.Errorf("%q is not a severity: use info, low, medium, high or critical", text)
	}
	return s, nil
}

// Tally counts findings by severity, worst first, as in "1 high, 2 low". It is empty for none.
func Tally(findings []Finding) string {
	counts := map[Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var parts []string
	for _, severity := range slices.Backward(Severities()) {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	return strings.Join(parts, ", ")
}
