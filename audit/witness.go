package audit

// Witness is what a generated test showed of a finding. Its text is masked.
type Witness struct {
	Status  WitnessStatus `json:"status"`
	Request string        `json:"request,omitempty"` // what was sent, in one line
	Before  string        `json:"before,omitempty"`  // what reached the sink
	After   string        `json:"after,omitempty"`   // what reaches it with the fix
	Reason  string        `json:"reason,omitempty"`  // what stopped it or, if it is shown, why that confirms nothing
	Test    string        `json:"test,omitempty"`    // the path of the regression test that the fix adds
}

// Confirms reports whether the weakness was shown through the application's own entry point.
func (w Witness) Confirms() bool { return w.Status == Shown && w.Reason == "" }

// Witnessed is what a finding's witness saw of a fix.
type Witnessed struct {
	Finding string `json:"finding"` // its ID
	After   string `json:"after"`
	Test    string `json:"test,omitempty"`   // the regression test's path
	Text    string `json:"text,omitempty"`   // and its content, until that is among the change's edits
	Unkept  string `json:"unkept,omitempty"` // why there is none
}

// WitnessStatus says what became of a witness's marker.
type WitnessStatus string

// The ends of a witness.
const (
	// Shown: the marker changed the structure of what reached the sink.
	Shown WitnessStatus = "shown"
	// Harmless: the marker arrived, and changed nothing.
	Harmless WitnessStatus = "harmless"
	// Unreached: the marker never arrived, or no test could be run.
	Unreached WitnessStatus = "unreached"
)
