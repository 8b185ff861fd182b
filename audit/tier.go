package audit

// Analyst names one of the three analysts.
type Analyst string

// The analysts.
const (
	Security Analyst = "security"
	Quality  Analyst = "quality"
	Tests    Analyst = "tests"
)

// Tier decides how much review a fix needs.
type Tier string

// The tiers.
const (
	Mechanical Tier = "mechanical"
	Risky      Tier = "risky"
)

// TierOf gives the tier of an analyst's finding. A rule may raise the tier by
// asking for Risky; nothing lowers it, and an unknown analyst is risky.
func TierOf(analyst Analyst, asked Tier) Tier {
	if (analyst == Quality || analyst == Tests) && asked != Risky {
		return Mechanical
	}
	return Risky
}
