package audit

import (
	"slices"
	"strings"
)

// Change is one PR's findings and edits.
type Change struct {
	ID       string   `json:"id"`       // ChangeID of Findings
	Findings []string `json:"findings"` // IDs
	Title    string   `json:"title"`    // one imperative line
	Summary  string   `json:"summary"`  // what the fix does and why it is safe
	// BeforeMerge lists what a person must do first, such as rotating a secret.
	BeforeMerge []string `json:"before_merge,omitempty"`
	Tier        Tier     `json:"tier"`
	Author      Author   `json:"author"`
	Basis       Basis    `json:"basis,omitempty"`
	Edits       []Edit   `json:"edits"`
	Bump        *Bump    `json:"bump,omitempty"`
	Diff        string   `json:"diff"` // unified and masked: for showing, never for applying

	// OfferedTest is a test that a model wrote with its patch. Validation takes it as the witness if it holds.
	OfferedTest string `json:"-"`

	Validation Validation `json:"validation"`
	Verdict    *Verdict   `json:"verdict,omitempty"` // on the model fixer's trace
}

// Basis says what a fix's rightness depends on.
type Basis string

// The bases of fixes.
const (
	OnCode Basis = "" // the code shows it
	// OnIntent: it also depends on how the program is deployed, or on what its authors mean it to do.
	OnIntent Basis = "intent"
)

// IsSuggestion reports whether the change is only shown on its findings, and opens no PR.
func (c Change) IsSuggestion() bool { return c.Basis == OnIntent && !c.Validation.Validated() }

// Outcome is what a report says of the change's findings.
func (c Change) Outcome() string {
	if c.IsSuggestion() {
		return c.Validation.Outcome() + " It depends on your deployment or intent, so it is only a suggested diff."
	}
	return c.Validation.Outcome()
}

// Author says what wrote a change.
type Author string

// The authors of changes.
const (
	ByCodemod Author = "codemod"
	ByBump    Author = "bump"
	ByModel   Author = "model"
)

// Bump describes a change that raises a dependency's pin.
type Bump struct {
	Package  string `json:"package"` // normalised
	From     string `json:"from"`
	To       string `json:"to"`
	Major    bool   `json:"major"`
	Imported bool   `json:"imported"`
}

// ChangeID names the change that fixes these findings, in any order.
func ChangeID(findingIDs []string) string {
	return digest(slices.Sorted(slices.Values(findingIDs))...)[:12]
}

// Result is a row of the table that leads from validation to a PR.
type Result string

// The results of validation, worst first.
const (
	// Refused: the change breaks a rule, does not compile, or silences or leaves its finding.
	Refused Result = "refused"
	// Regressed: it brings new lint findings or newly failing tests.
	Regressed Result = "regressed"
	// Unproven: nothing fails, but no test ran the change or no detector can see the finding.
	Unproven Result = "unproven"
	// Passed: every check ran and passed.
	Passed Result = "passed"
)

// Words names the result for people, in reports and on the dashboard alike.
func (r Result) Words() string {
	return map[Result]string{Passed: "Fix proven", Unproven: "Fix unproven", Regressed: "Fix fails checks", Refused: "Fix refused"}[r]
}

// Validation is what was proved about a change.
type Validation struct {
	Result Result  `json:"result"`
	Reason string  `json:"reason,omitempty"` // one sentence, for any result but Passed
	Proofs []Proof `json:"proofs"`
	// TestsOnChange counts the tests that executed a changed line.
	TestsOnChange int `json:"tests_on_change"`
	// Witnessed has an entry for each finding whose witness held.
	Witnessed []Witnessed `json:"witnessed,omitempty"`
	// WrittenTest is a model's test that held as the change's witness. It is shown, and never committed.
	WrittenTest string `json:"written_test,omitempty"`
	// TestFault says why an offered test was not taken, for the model that wrote it.
	TestFault string `json:"-"`
}

// Validated reports whether the change is proven: something executed it, and every check held.
func (v Validation) Validated() bool { return v.Result == Passed }

// Holds reports whether nothing failed, whether or not anything executed the change.
func (v Validation) Holds() bool { return v.Result == Passed || v.Result == Unproven }

// Outcome is what a report says of a finding whose change has this validation.
func (v Validation) Outcome() string {
	if v.Result == Passed {
		return v.Result.Words() + ": its patch is ready."
	}
	return v.Result.Words() + ": " + strings.TrimSuffix(v.Reason, ".") + "."
}

// Proof is one check on a change. Its status is OK, Failed, or Skipped when it could not be made.
type Proof struct {
	Name   string `json:"name"` // scope, compiles, cleared, lint, witness or tests
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

// Fix is what a finding shows of the change that mends it.
type Fix struct {
	Change    string `json:"change"` // the change's ID; empty for a diff of a file that Sentinel never edits, which has no patch
	Title     string `json:"title"`
	Diff      string `json:"diff"`
	Result    Result `json:"result"`
	Validated bool   `json:"validated"`
	Suggested bool   `json:"suggested,omitempty"` // it opens no PR
}
