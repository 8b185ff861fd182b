package audit

// Witness is what a generated test showed of a finding. Its text is masked.
type Witness struct {
	Status  WitnessStatus `json:"status"`
	Request string        `json:"request,omitempty"` // what was sent, in one line
	Before  string        `json:"before,omitempty"`  // what reached the sink
	After   string        `json:"after,omitempty"`   // what reaches it with the fix
	Reason  string        `json:"reason,omitempty"`  // what stopped it, in one sentence
	Test    string        `json:"test,omitempty"`    // the path of the regression test that the fix adds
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
