package audit

// Exclusion says why files were not audited as the application's code.
type Exclusion string

// The reasons to leave a file out.
const (
	Ignored   Exclusion = "ignored"   // by `ignore` in the settings
	Vendored  Exclusion = "vendored"  // other people's code, or a build's output
	Generated Exclusion = "generated" // says that a program wrote it, and the application does not import it
	TestCode  Exclusion = "tests"     // Python that only tests use
)

// LeftOut lists the files that were left out for one reason.
type LeftOut struct {
	Reason Exclusion `json:"reason"`
	Count  int       `json:"count"` // of files
	Paths  []string  `json:"paths"` // files, and for vendored code whole folders
}
