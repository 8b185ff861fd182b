package audit

import (
	"cmp"
	"slices"
)

// Finding is one weakness or defect at one place.
type Finding struct {
	ID       string    `json:"id"` // set by Identify
	Analyst  Analyst   `json:"analyst"`
	Check    CheckName `json:"check"` // the check that raised it
	Rule     string    `json:"rule"`
	Title    string    `json:"title"`
	CWE      []int     `json:"cwe"`
	File     string    `json:"file"` // relative, with forward slashes
	Line     int       `json:"line"` // from 1
	EndLine  int       `json:"end_line,omitempty"`
	Symbol   string    `json:"symbol"`  // enclosing function or class, such as "Cart.total"; empty at module level
	Subject  string    `json:"subject"` // package and advisory, imported or assigned name, or normalised call
	Severity Severity  `json:"severity"`
	Tier     Tier      `json:"tier"`

	Confidence Confidence `json:"confidence"`
	Doubt      string     `json:"doubt,omitempty"` // why the confidence is low, in one sentence
	Witness    *Witness   `json:"witness,omitempty"`

	Evidence    string `json:"evidence"` // the source text at the place
	Explanation string `json:"explanation"`
	Advice      string `json:"advice,omitempty"`
	Path        []Hop  `json:"path,omitzero"` // source first, sink last
	Frame       *Frame `json:"frame,omitempty"`
	Facts       Facts  `json:"facts,omitzero"`

	// ByModel marks a finding that no detector raised, so that none can re-check it.
	ByModel bool `json:"by_model,omitempty"`
	// Dispute is a model's reason to doubt a tool's finding. A disputed finding
	// is still reported, but gets no PR.
	Dispute string `json:"dispute,omitempty"`
	// Support is a model's reason, borne out by a quotation, for which a tool's finding is no longer low.
	Support string `json:"support,omitempty"`

	// Addition is set, in an audit of a change, on a finding whose weakness or code the base already had.
	Addition *Addition `json:"addition,omitempty"`

	Fix     *Fix   `json:"fix"`
	Outcome string `json:"outcome"` // why there is or is no PR
}

// Hop is one step of the path from a source to a sink.
type Hop struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Code string `json:"code"` // that line, trimmed
	Note string `json:"note"` // what happens to the value there
}

// Frame is the code around a finding, kept so that showing it needs no snapshot.
type Frame struct {
	FirstLine int      `json:"first_line"`
	Lines     []string `json:"lines"`
}

// Span is a half-open range of bytes in a file as it is stored.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Facts are what a detector learned that a fixer needs, so that nothing is
// detected twice. Spans are in the finding's own file.
type Facts struct {
	Site    Span   `json:"site,omitzero"`     // the call, assignment, return or import
	Operand Span   `json:"operand,omitzero"`  // the dangerous argument or value within the site
	Tainted []Span `json:"tainted,omitempty"` // expressions in the site's function that carry untrusted data to the operand
	Repeats []Span `json:"repeats,omitempty"` // later sites in the file that this one finding stands for
	Callee  string `json:"callee,omitempty"`  // the resolved name of what is called, such as "subprocess.run"
	// Others has the Site, Operand and Tainted of each other sink in the site's function that this finding stands for.
	Others []Facts `json:"others,omitempty"`
	// Sources has one source for each entry point whose data reaches the sink, the path's own first.
	Sources []Source `json:"sources,omitempty"`
	// Library is the model that matched, such as "sqlite3". It is empty when
	// the receiver's type could not be resolved.
	Library  string    `json:"library,omitempty"`
	Advisory *Advisory `json:"advisory,omitempty"`
	// Aside marks code that is an example, a tool, or for administrators only. That it can be reached settles nothing.
	Aside bool `json:"aside,omitempty"`
	// NoFix, when set, says why no patch may be proposed by codemod or model.
	NoFix string `json:"no_fix,omitempty"`
}

// Literals lists the places of the secrets that a finding of one stands for.
func (f Facts) Literals() []Span { return append([]Span{f.Operand}, f.Repeats...) }

// Advisory is a published vulnerability in a pinned dependency.
type Advisory struct {
	ID       string   `json:"id"`
	Aliases  []string `json:"aliases,omitempty"`
	Package  string   `json:"package"` // normalised
	Version  string   `json:"version"`
	FixedIn  []string `json:"fixed_in,omitempty"`
	Imported bool     `json:"imported"` // whether the repository's code imports the package
}

// Dependency is one requirement read from a manifest or lock file.
type Dependency struct {
	Name    string `json:"name"`    // normalised
	Version string `json:"version"` // empty when not pinned
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
}

// SortFindings puts the surest findings first, and among them the worst, in an order that depends on
// nothing but the findings.
func SortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(b.Confidence.Rank(), a.Confidence.Rank()),
			cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Subject, b.Subject),
		)
	})
}
