package policy

import (
	"cmp"
	"slices"
	"strings"
)

// Workflow is the states that a conversation may pass through, and the constraints on their order.
type Workflow struct {
	At            Place
	Name          string            `key:"name"`
	Version       string            `key:"version"`
	Description   string            `key:"description"`
	States        []State           `key:"states"`
	Transitions   []Transition      `key:"transitions"`
	Constraints   []Constraint      `key:"constraints"`
	Interventions map[string]string `key:"interventions"`
	Metadata      Raw               `key:"metadata"`
	Initial       string
}

// State is one step of a workflow, with the signs by which a response is put in it.
type State struct {
	At          Place
	Name        string  `key:"name"`
	Description string  `key:"description"`
	Initial     bool    `key:"is_initial initial"`
	Terminal    bool    `key:"is_terminal terminal"`
	Error       bool    `key:"is_error error"`
	MaxDuration Seconds `key:"max_duration_seconds"`
	Transitions []Raw   `key:"transitions"`
	Signs       struct {
		Tools      []string  `key:"tool_calls"` // AnyTool stands for those that no state names
		Patterns   []Pattern `key:"patterns"`
		Exemplars  []string  `key:"exemplars"`
		Similarity *float64  `key:"min_similarity" range:"0 1"`
	} `key:"classification"`
}

// AnyTool matches, among a state's tools, every tool that no state names.
const AnyTool = "*"

// Transition is a move that a workflow lists.
type Transition struct {
	At          Place
	From        string `key:"from_state from"`
	To          string `key:"to_state to target"`
	Priority    int    `key:"priority" range:"-1e9 1e9"`
	Description string `key:"description trigger"`
	Guard       struct {
		Expression *Expression    `key:"expression"`
		Required   map[string]any `key:"required_metadata"`
	} `key:"guard"`
}

// The types of constraint.
const (
	Precedence = "precedence"
	Never      = "never"
	Always     = "always"
	Until      = "until"
	Next       = "next"
	Eventually = "eventually"
	Response   = "response"
	Alone      = "alone"
)

// The severities of a violation. Only a critical one blocks at once.
const (
	Warning  = "warning"
	Error    = "error"
	Critical = "critical"
)

// Constraint restricts the order of states.
type Constraint struct {
	At           Place
	Name         string `key:"name"`
	Description  string `key:"description"`
	Type         string `key:"type" of:"precedence never always until next eventually response alone"`
	Trigger      string `key:"trigger"`
	Target       string `key:"target"`
	Condition    string `key:"condition"`
	Severity     string `key:"severity" of:"warning error critical"`
	Intervention string `key:"intervention"`
}

func (c *Constraint) setDefaults() { c.Severity = Error }

// Meaning says in words what the constraint demands.
func (c Constraint) Meaning() string {
	forbidden, negated := strings.CutPrefix(c.Condition, "!")
	switch {
	case c.Type == Always && negated:
		return forbidden + " must never occur"
	case c.Type == Always && c.Condition == "*":
		return "any state may occur"
	}
	return map[string]string{
		Precedence: c.Target + " must come before " + c.Trigger,
		Never:      c.Target + " must never occur",
		Always:     "the state must always be " + c.Condition,
		Until:      "after " + c.Trigger + ", no other state may come before " + c.Target,
		Next:       "the second state must be " + c.Target,
		Eventually: c.Target + " must be reached before the end",
		Response:   c.Trigger + " must be followed by " + c.Target + " before the end",
		Alone:      c.Target + " must be the only step of its reply",
	}[c.Type]
}

// Strategy is how guidance changes the next request.
type Strategy string

// The strategies.
const (
	Append Strategy = "system_prompt_append"
	Inject Strategy = "user_message_inject"
	Remind Strategy = "context_reminder"
	Refuse Strategy = "hard_block"
)

// Template splits an intervention into the strategy that its prefix names, if any, and its text.
func Template(intervention string, otherwise Strategy) (Strategy, string) {
	prefix, text, _ := strings.Cut(intervention, ":")
	if strategy, ok := map[string]Strategy{"inject": Inject, "remind": Remind, "block": Refuse}[strings.ToLower(prefix)]; ok {
		return strategy, strings.TrimSpace(text)
	}
	return otherwise, intervention
}

// State finds a state by name, or returns nil.
func (w *Workflow) State(name string) *State {
	for i := range w.States {
		if w.States[i].Name == name {
			return &w.States[i]
		}
	}
	return nil
}

func (r *reader) workflow(source Raw, engine string) *Workflow {
	var file struct {
		Workflow
		FailOpen Raw `key:"fail_open hook_timeout_seconds"`
	}
	w, before := &file.Workflow, len(r.faults)
	r.decode(source, "a workflow", &file)
	for _, s := range w.States {
		for _, raw := range s.Transitions {
			t := Transition{At: raw.at(), From: s.Name, To: raw.node.Value}
			if t.To == "" {
				r.decode(raw, "a transition", &t)
			}
			w.Transitions = append(w.Transitions, t)
		}
	}
	slices.SortStableFunc(w.Transitions, func(a, b Transition) int { return cmp.Compare(b.Priority, a.Priority) })
	if w.Name = cmp.Or(w.Name, "workflow"); len(r.faults) == before {
		r.checkWorkflow(w, engine)
	}
	return w
}
