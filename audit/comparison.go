package audit

// Comparison is what an audit of a change has to say besides the findings that the change adds.
type Comparison struct {
	Base string `json:"base"` // the revision that it was compared with
	// Ignores are the ignore comments that the change adds. They are honoured.
	Ignores []Ignore `json:"ignores,omitempty"`
	// Settings are the changed files that decide what is reported. The base's versions were used.
	Settings []string `json:"settings,omitempty"`
	// Unaudited are the changed Python files that the base leaves out of scope.
	Unaudited []string `json:"unaudited,omitempty"`
	// Mended are the base's findings that the change removes, without their code.
	Mended []Finding `json:"mended,omitempty"`
}

// Ignore is a comment that tells a checker to pass over a line.
type Ignore struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Comment string `json:"comment"`
}

// Addition says what a change adds to a weakness, or to code, that its base already had.
type Addition struct {
	Kind AdditionKind `json:"kind"`
	File string       `json:"file"`
	Line int          `json:"line"`
}

// AdditionKind says why such a finding counts as new.
type AdditionKind string

// The kinds of addition.
const (
	NewEntry  AdditionKind = "entry"       // another entry point reaches the sink
	NewSite   AdditionKind = "site"        // the finding stands for more places
	NewSecret AdditionKind = "secret"      // another secret under an old name
	Worsened  AdditionKind = "worse"       // its severity or confidence has risen
	Replaced  AdditionKind = "replacement" // a finding of its rule has vanished, and may be this one rewritten
	Copied    AdditionKind = "copy"        // the same code is still where it was
)
