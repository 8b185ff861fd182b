package analysts

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

const (
	maxChecks = 60 // their answers must leave a reply room for its findings
	// leastPeril is the weight from which a call is worth a check.
	leastPeril = 2
)

// checklist numbers the functions of a slice on which the review must say something, so that it does not stop at its first few findings:
// the entry points, a view's class among them, and those with a lead. Of too many, it keeps the longest.
// The checks are the lines that have the numbers, in order.
func (r *review) checklist(slice []*part) (notes []note, checks []audit.Read) {
	first := map[*index.Symbol]audit.Read{}
	list := func(s *index.Symbol, at audit.Read) {
		if _, listed := first[s]; !listed {
			first[s] = at
		}
	}
	leads := r.leads(slice)
	for _, p := range slice {
		for _, route := range p.routes {
			if n := route.Handler.Node.Line(); p.shows(n) && !isFixedPage(route.Handler) {
				list(route.Handler, lineOf(p.File, n))
			}
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(leads), inOrder) {
		if m := r.Project.Index.Module(at.File); m != nil && m.Tree() != nil {
			if s := m.SymbolAtLine(at.First); s != nil && !s.IsClass() {
				list(s, at)
			}
		}
		if leads[at] != "" {
			notes = append(notes, note{at, leads[at]})
		}
	}
	byPlace := func(a, b *index.Symbol) int { return inOrder(first[a], first[b]) }
	functions := slices.SortedFunc(maps.Keys(first), byPlace)
	slices.SortStableFunc(functions, func(a, b *index.Symbol) int { return len(b.Node.Text()) - len(a.Node.Text()) })
	functions = functions[:min(len(functions), maxChecks)]
	slices.SortFunc(functions, byPlace)
	for i, s := range functions {
		notes, checks = append(notes, note{first[s], fmt.Sprint("check ", i+1)}), append(checks, first[s])
	}
	return notes, checks
}

// isFixedPage reports whether a handler only renders or redirects to what its own text names.
func isFixedPage(handler *index.Symbol) (fixed bool) {
	body := handler.Node.Field(syntax.FieldBody)
	for range body.Find(syntax.Assignment, syntax.AugmentedAssignment, syntax.Subscript) {
		return false
	}
	for call := range body.Find(syntax.Call) {
		if !slices.Contains([]string{"render", "render_template", "redirect", "url_for", "reverse"}, call.Name()) {
			return false
		}
		for _, argument := range call.Field(syntax.FieldArguments).Children() {
			if _, isText := argument.StringValue(); !isText && argument.Text() != "request" && !argument.Is(syntax.Call) {
				return false
			}
		}
		fixed = true
	}
	return fixed && !handler.IsClass()
}

// checkAnswer is a check's number, with some words after it.
var checkAnswer = regexp.MustCompile(`(?is)^\W*(?:check\W*)?(\d+)\b.*\pL`)

// unanswered gives the checks on which a review's answers say nothing.
func unanswered(checks []audit.Read, answers []string) (left []audit.Read) {
	answered := map[int]bool{}
	for _, answer := range answers {
		if match := checkAnswer.FindStringSubmatch(answer); match != nil {
			n, _ := strconv.Atoi(match[1])
			answered[n] = true
		}
	}
	for i, at := range checks {
		if !answered[i+1] {
			left = append(left, at)
		}
	}
	return left
}

// leads gives the lines of a slice that deserve a look and have no finding, each with a hint if there is one: those that
// make a dangerous call, that a tool suspects, or that call a function with a known weakness from off its path.
func (r *review) leads(slice []*part) map[audit.Read]string {
	leads, weights, scanned := map[audit.Read]string{}, perils(), map[string]bool{}
	for _, p := range slice {
		if m := r.Project.Index.Module(p.File); m != nil && m.Tree() != nil && !scanned[p.File] {
			scanned[p.File] = true
			for call := range m.Root().Find(syntax.Call) {
				if isDangerous(call, weights) {
					leads[lineOf(p.File, call.Line())] = ""
				}
			}
		}
	}
	for _, f := range r.known {
		for _, at := range r.otherWaysTo(f) {
			leads[at] = "another way to a known " + f.Rule
		}
	}
	for _, f := range r.doubted {
		leads[lineOf(f.File, f.Line)] = "suspected: " + f.Rule
	}
	for _, f := range slices.Concat(r.known, r.disputed) {
		for _, line := range r.agent.Code.Sites(f) {
			delete(leads, lineOf(f.File, line))
		}
	}
	maps.DeleteFunc(leads, func(at audit.Read, _ string) bool {
		return !slices.ContainsFunc(slice, func(p *part) bool { return p.File == at.File && p.shows(at.First) })
	})
	return leads
}

// isDangerous reports whether a call is named like a sink, and starts with something other than a fixed text.
func isDangerous(call syntax.Node, weights map[string]float64) bool {
	if _, fixed := call.Argument(0, "").StringValue(); fixed || call.ArgumentCount() == 0 {
		return false
	}
	function := call.Field(syntax.FieldFunction)
	return max(weights[function.Name()], weights[function.Field(syntax.FieldObject).Name()+"."+function.Name()]) >= leastPeril
}

// otherWaysTo gives the calls of a finding's function that its path does not take.
func (r *review) otherWaysTo(f audit.Finding) (calls []audit.Read) {
	m := r.Project.Index.Module(f.File)
	if len(f.Path) == 0 || m == nil || m.Symbol(f.Symbol) == nil {
		return nil
	}
	for _, call := range r.Project.Index.OwnCallers(m.Symbol(f.Symbol)) {
		at := lineOf(call.Module.Path, call.Node.Line())
		if call.To != nil && !slices.ContainsFunc(f.Path, func(hop audit.Hop) bool { return lineOf(hop.File, hop.Line) == at }) {
			calls = append(calls, at)
		}
	}
	return calls
}

func lineOf(file string, line int) audit.Read { return audit.Read{File: file, First: line, Last: line} }
