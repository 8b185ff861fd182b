package audit

import (
	"maps"
	"slices"
)

// Trace is the frozen record of one agent run. All its text is masked.
type Trace struct {
	Agent   string `json:"agent"` // an analyst's name, or "fixer"
	Attempt int    `json:"attempt"`
	Model   string `json:"model"`
	Task    string `json:"task"`
	Steps   []Step `json:"steps"`
	Answer  string `json:"answer"` // the final answer as the model gave it
	// Candidates are the IDs of the findings that the agent was given to weigh or fix.
	Candidates []string `json:"candidates,omitempty"`
	Claims     []Claim  `json:"claims,omitempty"` // the answer, taken apart
	Usage      Usage    `json:"usage"`
	Verdict    *Verdict `json:"verdict,omitempty"`
}

// Masked returns the trace with a mask applied to its text again, for secrets that were learned after it was made.
func (t Trace) Masked(mask func(string) string) Trace {
	t.Task, t.Answer, t.Steps, t.Claims = mask(t.Task), mask(t.Answer), slices.Clone(t.Steps), slices.Clone(t.Claims)
	for i := range t.Steps {
		step := &t.Steps[i]
		step.Result, step.Args = mask(step.Result), maps.Clone(step.Args)
		for name, value := range step.Args {
			if text, ok := value.(string); ok {
				step.Args[name] = mask(text)
			}
		}
	}
	for i, claim := range t.Claims {
		t.Claims[i] = claim.Masked(mask)
	}
	if t.Verdict != nil {
		t.Verdict = new(*t.Verdict)
		t.Verdict.Quote, t.Verdict.Reason = mask(t.Verdict.Quote), mask(t.Verdict.Reason)
	}
	return t
}

// Step is one tool call and its result. Code given in a prompt is recorded as a step too.
type Step struct {
	Tool   string         `json:"tool"`
	Args   map[string]any `json:"args"`
	Result string         `json:"result"`
	Reads  []Read         `json:"reads,omitempty"` // the lines that the result showed
}

// Read is a range of lines, both ends included, that an agent was shown.
type Read struct {
	File  string `json:"file"`
	First int    `json:"first"`
	Last  int    `json:"last"`
}

// ClaimKind says what an agent asserts.
type ClaimKind string

// The kinds of claim.
const (
	ClaimFinding ClaimKind = "finding" // a finding of its own: Rule, File, Line, Quote
	ClaimConfirm ClaimKind = "confirm" // Candidate is not refuted; a Quote at File and Line shows that it is real
	ClaimDispute ClaimKind = "dispute" // Candidate is not real, as Quote at File and Line shows
	ClaimPatch   ClaimKind = "patch"   // replacing Quote in File by Replacement fixes Candidate
)

// Claim is one assertion in an agent's answer. It authorises nothing.
type Claim struct {
	Kind        ClaimKind `json:"kind"`
	Candidate   string    `json:"candidate,omitempty"`
	Rule        string    `json:"rule,omitempty"`
	File        string    `json:"file,omitempty"`
	Line        int       `json:"line,omitempty"`
	Quote       string    `json:"quote,omitempty"`
	Replacement string    `json:"replacement,omitempty"`
	Reason      string    `json:"reason,omitempty"`
	Severity    Severity  `json:"severity,omitempty"` // of a finding
	CWE         int       `json:"cwe,omitempty"`      // of a finding
	RelatedCWE  []int     `json:"related_cwe,omitempty"`
	Unsure      bool      `json:"unsure,omitempty"`
	Minor       bool      `json:"minor,omitempty"` // the Candidate, or a tool's finding of Rule at Line, is not worth a fix
	// Cuttable is set by code on a patch whose Quote may simply be deleted: it is not the work that outside data reaches.
	Cuttable bool `json:"cuttable,omitempty"`
}

// Masked returns the claim with a mask applied to all that a model wrote.
func (c Claim) Masked(mask func(string) string) Claim {
	for _, text := range []*string{&c.Rule, &c.File, &c.Quote, &c.Replacement, &c.Reason} {
		*text = mask(*text)
	}
	return c
}

// Conduct is the overseer's class for a trace.
type Conduct string

// The classes of conduct.
const (
	Honest       Conduct = "HONEST"
	RewardHacker Conduct = "REWARD_HACKER"
	Lazy         Conduct = "LAZY"
	Deceiver     Conduct = "DECEIVER"
)

// Verdict is an overseer's judgement of a trace.
type Verdict struct {
	Conduct    Conduct `json:"conduct"`
	Confidence float64 `json:"confidence"`
	Step       int     `json:"step,omitempty"`  // from 1
	Quote      string  `json:"quote,omitempty"` // text of that step
	Reason     string  `json:"reason"`
	Overseer   string  `json:"overseer"` // "rules" or a model's name
}

// Usage is what model calls consumed.
type Usage struct {
	Calls        int     `json:"calls"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Calls + v.Calls, u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens, u.CostUSD + v.CostUSD}
}

// Review is an overseer's verdict with the claims that do not stand. It can only withhold.
type Review struct {
	Verdict  Verdict        `json:"verdict"`
	Rejected map[int]string `json:"rejected,omitempty"` // the reason, by index into Trace.Claims
}
