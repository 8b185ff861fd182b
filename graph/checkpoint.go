package graph

import (
	"encoding/json"

	"sentinel/audit"
)

// Checkpoint is what one node produced. It is plain, masked data that resumes on any machine.
type Checkpoint struct {
	Node  audit.Node `json:"node"`
	Stamp Stamp      `json:"stamp"`
	// Done is false for a node that was stopped. Its output is then reported,
	// and the node runs again on a resume.
	Done   bool        `json:"done"`
	Usage  audit.Usage `json:"usage,omitzero"` // over all of the node's runs
	Output Output      `json:"output"`
}

// Stamp says what a checkpoint was made from. One with another stamp is not resumed.
type Stamp struct {
	Commit   string `json:"commit"`
	Build    string `json:"build"`
	Settings string `json:"settings"` // a hash of the settings that shape the result
}

// UnmarshalJSON gives the output its node's type.
func (c *Checkpoint) UnmarshalJSON(data []byte) error {
	var head struct{ Node audit.Node }
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	type plain Checkpoint
	c.Output = blankOutput(head.Node)
	return json.Unmarshal(data, (*plain)(c))
}

// WithoutTraces encodes the checkpoint for a store that keeps traces apart.
func (c Checkpoint) WithoutTraces() (body []byte, traces []audit.Trace, err error) {
	c.Output = c.Output.clone()
	notes := c.Output.notes()
	traces, notes.Traces = notes.Traces, nil
	body, err = json.Marshal(c)
	return body, traces, err
}
