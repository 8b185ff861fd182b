package audit

import (
	"context"
	"time"
)

// Node names one of the nine nodes.
type Node string

// The nodes.
const (
	NodeIngest   Node = "ingest"
	NodeScope    Node = "scope"
	NodeSecurity Node = "security"
	NodeQuality  Node = "quality"
	NodeTests    Node = "tests"
	NodeDiagnose Node = "diagnose"
	NodePropose  Node = "propose"
	NodeValidate Node = "validate"
	NodePR       Node = "pr"
)

// Nodes lists the nodes in the order of the graph.
func Nodes() []Node {
	return []Node{NodeIngest, NodeScope, NodeSecurity, NodeQuality, NodeTests, NodeDiagnose, NodePropose, NodeValidate, NodePR}
}

// EventKind says what happened.
type EventKind string

// The kinds of event, each with the fields that it sets besides Text.
const (
	NodeStarted EventKind = "node_started"
	NodeEnded   EventKind = "node_ended" // Status, Took
	CheckEnded  EventKind = "check"      // Name, Status, Took
	ToolCalled  EventKind = "tool"       // Name, Took
	ModelCalled EventKind = "model"      // Name, Usage, Status, Took
	Found       EventKind = "finding"    // Name (the rule), Severity, File, Line
	Proposed    EventKind = "change"     // Name (the change's ID)
	Violation   EventKind = "violation"  // Name (the guard's rule)
	Judged      EventKind = "verdict"    // Name (the conduct)
	Wrote       EventKind = "github"     // Name (the action)
	Progress    EventKind = "progress"   // for a run of tests: Name (the run), Done, Left
	Ended       EventKind = "ended"      // Name (the audit's state); the last event of a run
)

// Event is one message on the stream that the terminal, the WebSocket, the
// metrics and the spans all read. The graph sets Time and Node, and masks Text.
type Event struct {
	Time     time.Time     `json:"time"`
	Node     Node          `json:"node,omitempty"`
	Kind     EventKind     `json:"kind"`
	Name     string        `json:"name,omitempty"`
	Text     string        `json:"text,omitempty"`
	Status   Status        `json:"status,omitempty"`
	Severity Severity      `json:"severity,omitempty"`
	File     string        `json:"file,omitempty"`
	Line     int           `json:"line,omitempty"`
	Done     int           `json:"done,omitempty"`
	Left     int           `json:"left,omitempty"`
	Took     time.Duration `json:"took_ns,omitempty"`
	Usage    Usage         `json:"usage,omitzero"`
}

type emitKey struct{}

// WithEvents returns a context whose events go to emit, which must be safe for concurrent use.
func WithEvents(ctx context.Context, emit func(Event)) context.Context {
	return context.WithValue(ctx, emitKey{}, emit)
}

// Emit sends an event to the context's stream, if it has one.
func Emit(ctx context.Context, e Event) {
	if emit, ok := ctx.Value(emitKey{}).(func(Event)); ok {
		emit(e)
	}
}
