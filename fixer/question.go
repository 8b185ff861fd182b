package fixer

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
	"sentinel/internal/repo"
)

var (
	//go:embed prompt.txt
	instructions string
	//go:embed patch.json
	patchSchema string
)

// question is what a model is asked about one job, with its latest answer. It
// has no line numbers, so the cached answer still serves when other code moves.
type question struct {
	code     *agent.Code
	findings []audit.Finding
	open     []string // the files that the patch may change
	shown    []agent.Excerpt
	brief    string
	patch    struct {
		Title, Summary string
		BeforeMerge    []string `json:"before_merge"`
		Edits          []struct{ File, Old, New string }
	}
}

// editable reports whether a model may change a file: application code and templates only.
func editable(name string) bool {
	template := slices.Contains([]string{".html", ".htm", ".jinja", ".jinja2", ".j2"}, strings.ToLower(path.Ext(name)))
	return (repo.IsPython(name) || template) && !repo.IsTest(name) && !strings.HasPrefix(name, ".")
}

func newQuestion(code *agent.Code, j job) (*question, error) {
	q := &question{code: code, findings: j.findings}
	var brief strings.Builder
	for _, f := range j.findings {
		fmt.Fprintf(&brief, "%s  Usual cure: %s\n\n", code.Describe(f, false), inert.Line(f.Advice))
		q.open = append(q.open, f.File)
		for _, hop := range f.Path {
			q.open = append(q.open, hop.File)
		}
	}
	q.open = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(q.open))), func(name string) bool { return !editable(name) })
	fmt.Fprintf(&brief, "The rules made no patch: %s\nFiles open to you: %s\n", inert.Line(j.why), inert.Line(strings.Join(q.open, ", ")))
	var err error
	if q.shown, err = code.Along(j.findings, q.context()...); err != nil {
		return nil, err
	}
	for _, e := range q.shown {
		fmt.Fprintf(&brief, "\nFrom %s:\n%s", inert.Line(e.File), inert.Block("", strings.TrimSuffix(e.Text(), "\n")))
	}
	q.brief = brief.String()
	return q, nil
}

// context is the code that a fix may need to use, since the model cannot look for it.
func (q *question) context() (reads []audit.Read) {
	for _, name := range q.open {
		reads = append(reads, q.code.Imports(name))
	}
	f := q.findings[0]
	if slices.ContainsFunc(q.findings, func(f audit.Finding) bool { return f.ByModel }) {
		reads = append(reads, q.code.Decorators(f.File)...)
	}
	return append(reads, q.code.Beside(f.File, f.Line)...)
}

func (q *question) task(steps int) agent.Task {
	t := agent.Task{
		Instructions: instructions, Brief: q.brief, Shown: q.shown, Parse: q.parse, Steps: steps,
		Answer: llm.Tool{Name: "patch", Description: "Gives the fix, or with no edits the reason why there is none.", Parameters: json.RawMessage(patchSchema)},
	}
	for _, f := range q.findings {
		t.Candidates = append(t.Candidates, f.ID)
	}
	return t
}

// parse sends back a slip in copying, which costs no validation. A change to
// another file is left for the overseer to see.
func (q *question) parse(arguments []byte) (claims []audit.Claim, err error) {
	q.patch = question{}.patch
	if err := json.Unmarshal(arguments, &q.patch); err != nil {
		return nil, err
	}
	if len(q.patch.Edits) == 0 && strings.TrimSpace(q.patch.Summary) == "" {
		return nil, errors.New("give edits, or a summary that says why there are none")
	}
	unix := strings.NewReplacer("\r\n", "\n").Replace
	for _, e := range q.patch.Edits {
		e.File = agent.CleanPath(e.File)
		if text, err := q.code.Text(e.File); err == nil && slices.Contains(q.open, e.File) {
			if _, err := locate(text, unix(e.Old), e.File); err != nil {
				return nil, err
			}
		}
		claims = append(claims, audit.Claim{
			Kind: audit.ClaimPatch, Candidate: q.findings[0].ID, File: e.File, Quote: unix(e.Old), Replacement: unix(e.New), Reason: q.patch.Summary,
		})
	}
	return claims, nil
}

// change bounds the model's words, which go into a PR.
func (q *question) change(edits []audit.Edit) audit.Change {
	f := q.findings[0]
	c := audit.Change{
		Title:   inert.Clip(inert.Line(cmp.Or(strings.TrimSpace(q.patch.Title), "Fix "+f.Rule+" in "+f.File)), 100),
		Summary: inert.Clip(q.patch.Summary, 1500), Edits: edits,
	}
	for _, step := range q.patch.BeforeMerge[:min(len(q.patch.BeforeMerge), 5)] {
		c.BeforeMerge = append(c.BeforeMerge, inert.Clip(inert.Line(step), 300))
	}
	return c
}

// failed adds the last patch and its failure to the question.
func (q *question) failed(why string) {
	q.brief += "\nYour earlier patch was not applied, so the code is still as shown.\n"
	for _, e := range q.patch.Edits {
		q.brief += fmt.Sprintf("It replaced in %s\n%s\nby\n%s\n", inert.Line(e.File), inert.Block("", inert.Clip(e.Old, 2000)), inert.Block("", inert.Clip(e.New, 2000)))
	}
	q.brief += "It failed:\n" + inert.Block("", inert.Clip(why, 3000)) + "\nGive a whole new patch, or no edits if there is no safe one.\n"
}

func failure(v audit.Validation) string {
	text := v.Reason
	for _, proof := range v.Proofs {
		if proof.Status == audit.Failed && !strings.Contains(text, proof.Detail) {
			text += "\n" + proof.Name + ": " + proof.Detail
		}
	}
	return text
}
