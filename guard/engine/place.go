package engine

import (
	"slices"
	"strings"
)

// Place is where a session stands in one workflow. Its size is bounded by the
// workflow's, however long the session runs. Its slices are never changed in place.
type Place struct {
	Workflow string   `json:"workflow"`
	Path     []string `json:"path"`            // the latest states, the current one last
	Seen     []string `json:"seen,omitempty"`  // states that have dropped out of Path
	Open     []string `json:"open,omitempty"`  // constraints that await their target
	Fired    []string `json:"fired,omitempty"` // constraints already reported
	Since    int64    `json:"since,omitempty"` // when a state with a time limit was entered, in Unix milliseconds
	Astray   float64  `json:"astray,omitempty"`
	Guided   int      `json:"guided,omitempty"` // the last turn that was corrected for drift
}

const pathLength = 12

// State is the current state.
func (p Place) State() string { return p.Path[len(p.Path)-1] }

// History writes the latest states in order.
func (p Place) History() string { return strings.Join(p.Path, " -> ") }

func (p Place) visited(state string) bool {
	return slices.Contains(p.Path, state) || slices.Contains(p.Seen, state)
}

func (p Place) moved(state string) Place {
	if len(p.Path) == pathLength {
		p.Seen, p.Path = with(p.Seen, p.Path[0]), p.Path[1:]
	}
	p.Path = slices.Concat(p.Path, []string{state})
	return p
}

func with(set []string, name string) []string {
	if slices.Contains(set, name) {
		return set
	}
	return slices.Concat(set, []string{name})
}

func without(set []string, name string) []string {
	if i := slices.Index(set, name); i >= 0 {
		return slices.Concat(set[:i], set[i+1:])
	}
	return set
}

// Places are a session's, one for each workflow of the policy.
type Places []Place

// With returns the places after moves.
func (p Places) With(moves Places) Places {
	if len(moves) > 0 {
		p = slices.Clone(p)
	}
	for _, move := range moves {
		if i := p.index(move.Workflow); i >= 0 {
			p[i] = move
		} else {
			p = append(p, move)
		}
	}
	return p
}

func (p Places) index(workflow string) int {
	return slices.IndexFunc(p, func(place Place) bool { return place.Workflow == workflow })
}

// State joins the current states.
func (p Places) State() string {
	states := make([]string, len(p))
	for i, place := range p {
		states[i] = place.State()
	}
	return strings.Join(states, ",")
}
