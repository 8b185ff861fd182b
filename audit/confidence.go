package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Confidence says how sure we are that a finding's maintainer would fix it.
// The empty value, which findings stored before there were confidences have, counts as high.
type Confidence string

// The confidences, least first.
const (
	// LowConfidence: something is assumed, and the finding's Doubt says what.
	LowConfidence Confidence = "low"
	// HighConfidence: the code shows the whole case.
	HighConfidence Confidence = "high"
	// Confirmed: a witness showed it, through the application's own entry point.
	Confirmed Confidence = "confirmed"
)

// Confidences lists every confidence, least first.
func Confidences() []Confidence { return []Confidence{LowConfidence, HighConfidence, Confirmed} }

// Rank orders confidences: a surer one ranks higher, and an unknown one is -1.
func (c Confidence) Rank() int { return slices.Index(Confidences(), cmp.Or(c, HighConfidence)) }

// AtLeast reports whether a finding of this confidence is shown, fixed and counted under that minimum.
func (c Confidence) AtLeast(minimum Confidence) bool { return c.Rank() >= minimum.Rank() }

// ParseConfidence reads a confidence in any letter case.
func ParseConfidence(text string) (Confidence, error) {
	c := Confidence(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(Confidences(), c) {
		return "", fmt.Errorf("%q is not a confidence: use low, high or confirmed", text)
	}
	return c, nil
}

// Lower makes the finding's confidence low, for the reason in one sentence. The first reason stands.
func (f *Finding) Lower(doubt string) {
	f.Confidence, f.Doubt = LowConfidence, cmp.Or(f.Doubt, doubt)
}
