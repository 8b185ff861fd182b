package audit

// Rule is one entry of the catalogue. Other tools' rules map onto it.
type Rule struct {
	ID       string   `json:"id"` // such as "sql-injection"
	Analyst  Analyst  `json:"analyst"`
	Title    string   `json:"title"`
	CWE      []int    `json:"cwe"` // most specific first
	Severity Severity `json:"severity"`
	Tier     Tier     `json:"tier,omitempty"` // set only to raise the analyst's tier
	Doc      string   `json:"doc"`            // what the rule finds and why that matters
	Advice   string   `json:"advice"`         // how a person mends it
	// DropsImport says that a true fix leaves the file with fewer imports.
	DropsImport bool `json:"-"`
}

// Finding starts a finding of this rule, which the caller then places.
func (r Rule) Finding(check CheckName) Finding {
	return Finding{
		Analyst: r.Analyst, Check: check, Rule: r.ID, Title: r.Title, CWE: r.CWE,
		Severity: r.Severity, Tier: TierOf(r.Analyst, r.Tier), Confidence: HighConfidence, Advice: r.Advice,
	}
}
