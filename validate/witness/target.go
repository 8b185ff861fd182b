package witness

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// target is a finding as the search takes it. order.py has its other side.
type target struct {
	ID       string   `json:"id"`
	Sink     string   `json:"sink"`
	Title    string   `json:"title"`
	Name     string   `json:"name"`
	Symbol   string   `json:"symbol"`
	Callee   string   `json:"callee"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	EndLine  int      `json:"end_line"`
	Hops     []place  `json:"hops"`
	Names    []string `json:"names"`
	Carriers []string `json:"carriers"`
	Source   string   `json:"source"`
	Low      bool     `json:"low"`
	Fixable  bool     `json:"fixable"`
	Lead     string   `json:"lead"`
	Tests    []string `json:"tests"`
}

type place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// maxSources bounds the entry points that are tried for one finding.
const maxSources = 4

func (w *Witnesses) targetOf(f audit.Finding) target {
	t := target{
		ID: f.ID, Sink: string(watchOf(f)), Title: f.Title, Name: w.testName(f), Symbol: f.Symbol, Callee: f.Facts.Callee,
		File: f.File, Line: f.Line, EndLine: max(f.Line, f.EndLine), Source: sourceOf(f),
		Low: f.Confidence == audit.LowConfidence, Fixable: w.fixable(f),
	}
	for _, s := range f.Facts.Sources[:min(len(f.Facts.Sources), maxSources)] {
		t.Hops, t.Names = append(t.Hops, place{s.File, s.Line}), append(t.Names, s.Name)
		if m := w.Project.Index.Module(s.File); m != nil && m.Symbol(s.Symbol) != nil {
			if entry := m.Symbol(s.Symbol).Node; s.Line < entry.Line() || s.Line > entry.EndLine() {
				t.Hops = append(t.Hops, place{s.File, entry.EndLine()})
			}
		}
	}
	for _, hop := range f.Path {
		t.Hops = append(t.Hops, place{hop.File, hop.Line})
	}
	t.Hops = slices.DeleteFunc(t.Hops, func(p place) bool { return w.Project.Index.Module(p.File) == nil })
	content, _ := w.Project.Snapshot.Read(f.File)
	if w.Project.Index.Module(f.File) == nil && len(t.Hops) > 0 { // a template, whose sink is the call that renders it
		last := t.Hops[len(t.Hops)-1]
		t.File, t.Line, t.EndLine, t.Lead = last.File, last.Line, last.Line, leadOf(string(content[:min(len(content), f.Facts.Site.Start)]))
	}
	for _, span := range f.Facts.Tainted {
		if span.Start < span.End && span.End <= len(content) {
			t.Carriers = append(t.Carriers, string(content[span.Start:span.End]))
		}
	}
	return t
}

func sourceOf(f audit.Finding) string {
	if len(f.Facts.Sources) == 0 {
		return ""
	}
	return f.Facts.Sources[0].Kind
}

// fixable reports whether a fix may be made for a finding as it stands.
func (w *Witnesses) fixable(f audit.Finding) bool {
	return f.Confidence != audit.LowConfidence || w.Project.Config.MinConfidence == audit.LowConfidence
}

// leadOf gives the last words of a template's own text before an output, by which its place in a page is known.
func leadOf(before string) string {
	parts := regexp.MustCompile(`[%}#]\}`).Split(strings.TrimRight(before, "{- "), -1)
	words := strings.Fields(parts[len(parts)-1])
	return strings.Join(words[max(0, len(words)-3):], " ")
}

// start is the file of the entry point.
func (t target) start() string {
	if len(t.Hops) > 0 {
		return t.Hops[0].File
	}
	return t.File
}

// testName gives each finding's test a name of its own, which no file of the repository has: pytest takes no name twice.
func (w *Witnesses) testName(f audit.Finding) string {
	if name, ok := w.named[f.ID]; ok {
		return name
	}
	words := regexp.MustCompile(`[A-Z]*[a-z0-9]+|[A-Z]+`).FindAllString(cmp.Or(f.Symbol, path.Base(f.File)), -1)
	base := strings.ToLower(strings.Join(append(words[max(0, len(words)-4):], strings.ReplaceAll(f.Rule, "-", "_")), "_"))
	name := base
	for taken := w.names(); taken[name] > 0; name = base + "_" + strconv.Itoa(taken[base]) {
		taken[base]++
	}
	w.names()[name]++
	w.named[f.ID] = name
	return name
}

func testNames(snapshot *repo.Snapshot) map[string]int {
	names := map[string]int{}
	for _, file := range snapshot.Files() {
		if stem, ok := strings.CutSuffix(path.Base(file.Path), ".py"); ok {
			names[strings.TrimSuffix(strings.TrimPrefix(stem, "test_"), "_test")] = 1
		}
	}
	return names
}
