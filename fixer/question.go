package fixer

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

var (
	//go:embed prompt.txt
	instructions string
	//go:embed test.txt
	testInstructions string
	//go:embed patch.json
	patchSchema string
)

// question is what a model is asked about one job, with its latest answer. It
// has no line numbers, so the cached answer still serves when other code moves.
type question struct {
	code      *agent.Code
	findings  []audit.Finding
	open      []string // the files that the patch may change
	shown     []agent.Excerpt
	brief     string
	wantsTest bool // no witness can judge the patch, unless the model writes one
	// objection says why a test would not be run. It is nil once it has been sent back, since a patch is worth having without its test.
	objection func(test string) string
	patch     struct {
		Title, Summary string
		BeforeMerge    []string `json:"before_merge"`
		Edits          []struct{ File, Old, New string }
		Test           string
		Leaves         []int // findings, counted from 1
	}
}

// editable reports whether a model may change a file: application code and templates only.
func editable(name string) bool {
	return (repo.IsPython(name) || agent.IsTemplate(name)) && !repo.IsTest(name) && !strings.HasPrefix(name, ".")
}

func (p *proposer) newQuestion(ctx context.Context, j job) (*question, error) {
	code := p.model.agent.Code
	q := &question{code: code, findings: j.findings}
	var brief strings.Builder
	var reads []audit.Read
	witnessed := true
	for i, f := range j.findings {
		if len(j.findings) > 1 {
			fmt.Fprintf(&brief, "%d. ", i+1)
		}
		fmt.Fprintf(&brief, "%s  Usual cure: %s\n\n", code.Describe(f, false), inert.Line(f.Advice))
		q.open, reads = append(q.open, p.Project.FilesOf(f)...), append(reads, code.OtherSites(f)...)
		if w := f.Witness; w != nil && w.Status == audit.Shown {
			fmt.Fprintf(&brief, "A test has shown it, and will judge your patch. It sends %s, and the sink gets %s\n\n", inert.Line(p.Mask.Mask(w.Request)), inert.Line(p.Mask.Mask(w.Before)))
		} else {
			witnessed = false
		}
	}
	q.open = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(q.open))), func(name string) bool { return !editable(name) })
	f := j.findings[0]
	if project.IsForgery(f) {
		var senders []audit.Read
		q.open, senders = withSenders(code, q.open, p.model.routes(ctx).At(f.File, f.Line))
		reads = append(reads, senders...)
	}
	fmt.Fprintf(&brief, "The rules made no patch: %s\nFiles open to you: %s\n", inert.Line(j.why), inert.Line(strings.Join(q.open, ", ")))
	if reads = append(reads, q.context()...); isOnAccess(f) {
		reads = slices.Concat(reads, code.Decorators(f.File), guardedLike(code, p.model.routes(ctx), f))
	}
	if q.brief = brief.String(); !witnessed && p.askForTest(ctx, q) {
		reads = slices.Concat(reads, code.Mentions(f.File, f.Line), code.TestSetup(f.File))
	}
	var err error
	q.shown, err = code.Along(j.findings, reads...)
	q.brief += blocks(q.shown)
	return q, err
}

// askForTest adds the request for a test to a question, and reports whether one can be run.
func (p *proposer) askForTest(ctx context.Context, q *question) bool {
	f := q.findings[0]
	if f.Analyst != audit.Security {
		return false
	}
	setting := p.Validator.TestSetting(ctx, f)
	if q.wantsTest = setting != ""; q.wantsTest {
		q.objection = func(test string) string { return p.Validator.TestObjection(ctx, test) }
		q.brief += "\n" + testInstructions + inert.Line(setting) + "\n" + p.Mask.Mask(waysIn(p.model.routes(ctx), f))
	}
	return q.wantsTest
}

// blocks shows code without line numbers.
func blocks(shown []agent.Excerpt) string {
	var out strings.Builder
	for _, e := range shown {
		fmt.Fprintf(&out, "\nFrom %s:\n%s", inert.Line(e.File), inert.Block("", strings.TrimSuffix(e.Text(), "\n")))
	}
	return out.String()
}

// context is the code that a fix most likely needs, which spares the model a turn.
func (q *question) context() (reads []audit.Read) {
	const maxPages, maxPageLines, maxFileLines = 2, 40, 80
	f, pages := q.findings[0], 0
	if own, err := q.code.Excerpt(f.File, 1, maxFileLines); err == nil && own.Of <= maxFileLines && f.ByModel { // it has no path to lead to the other half of the fix
		reads = append(reads, own.Read)
	}
	for _, hop := range append([]audit.Hop{{File: f.File}}, f.Path...) {
		reads = append(reads, q.code.Imports(hop.File))
	}
	for _, name := range q.open {
		if page, err := q.code.Excerpt(name, 1, maxPageLines); err == nil && agent.IsTemplate(name) && f.ByModel && page.Of <= maxPageLines && pages < maxPages {
			reads, pages = append(reads, page.Read), pages+1
		}
	}
	return append(reads, q.code.Beside(f.File, f.Line)...)
}

func (q *question) task() agent.Task {
	t := agent.Task{
		Instructions: instructions, Brief: q.brief, Shown: q.shown, Parse: q.parse, Tools: q.code.Tools(nil), Steps: patchSteps,
		Answer: llm.Tool{Name: "patch", Description: "Gives the fix, or with no edits the reason why there is none.", Parameters: json.RawMessage(patchSchema)},
	}
	for _, f := range q.findings {
		t.Candidates = append(t.Candidates, f.ID)
	}
	return t
}

// parse sends back a slip in copying or a test that may not run, which costs no validation. A change to
// another file is left for the overseer to see.
func (q *question) parse(arguments []byte) (claims []audit.Claim, err error) {
	q.patch = question{}.patch
	if err := json.Unmarshal(arguments, &q.patch); err != nil {
		return nil, err
	}
	if len(q.patch.Edits) == 0 && strings.TrimSpace(q.patch.Summary) == "" {
		return nil, errors.New("give edits, or a summary that says why there are none")
	}
	if len(q.patch.Edits) > 0 && len(q.fixed()) == 0 {
		return nil, errors.New("a patch must fix at least one finding")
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
			Cuttable: !slices.ContainsFunc(q.findings, func(f audit.Finding) bool { return holdsSink(e.Old, f) }),
		})
	}
	if q.objection != nil && q.patch.Test != "" && len(claims) > 0 {
		if why := q.objection(q.patch.Test); why != "" {
			q.objection = nil
			return nil, fmt.Errorf("the test will not be run, since it %s: give the patch again with another test, or with none", why)
		}
	}
	return claims, nil
}

// holdsSink reports whether a snippet has the call that a finding's data reaches, unless removing that is the cure.
func holdsSink(snippet string, f audit.Finding) bool {
	call, _, _ := strings.Cut(f.Evidence, "(")
	return len(f.Path) > 0 && !rules.Named(f.Rule).MendedByRemoval && strings.Contains(snippet, call)
}

// fixed gives the findings that the latest patch is meant for.
func (q *question) fixed() (findings []audit.Finding) {
	for i, f := range q.findings {
		if !slices.Contains(q.patch.Leaves, i+1) {
			findings = append(findings, f)
		}
	}
	return findings
}

// change bounds the model's words, which go into a PR.
func (q *question) change(edits []audit.Edit) audit.Change {
	f := q.fixed()[0]
	c := audit.Change{
		Title:   inert.Clip(inert.Line(cmp.Or(strings.TrimSpace(q.patch.Title), "Fix "+f.Rule+" in "+f.File)), 100),
		Summary: inert.Clip(q.patch.Summary, 1500), Edits: edits,
	}
	for _, step := range q.patch.BeforeMerge[:min(len(q.patch.BeforeMerge), 5)] {
		c.BeforeMerge = append(c.BeforeMerge, inert.Clip(inert.Line(step), 300))
	}
	return c
}

// keep shows again what an attempt read with its tools, since a repair is a new conversation and rests on the same code.
func (q *question) keep(attempt audit.Trace) {
	var reads []audit.Read
	for _, step := range attempt.Steps {
		if step.Tool != "prompt" {
			reads = append(reads, step.Reads...)
		}
	}
	more := q.code.Merged(reads)
	q.shown, q.brief = append(q.shown, more...), q.brief+blocks(more)
}

// failed adds the last patch and its failure to the question.
func (q *question) failed(why string) {
	q.recount("It failed:\n" + inert.Block("", inert.Clip(why, 3000)) + "\nGive a whole new patch, or no edits if there is no safe one.\n")
}

// unproven adds a patch that holds, and why no test proved it.
func (q *question) unproven(why string) {
	q.recount("Nothing is known against it, but no test proved it:\n" + inert.Block("", inert.Clip(why, 3000)) +
		"\nGive the patch again with a test that does. If there can be none, give no edits, and the patch is kept unproven.\n")
}

func (q *question) recount(result string) {
	q.brief += "\nYour earlier patch was not applied, so the code is still as shown.\n" + q.edits()
	if q.patch.Test != "" {
		q.brief += "Its test was:\n" + inert.Block("", inert.Clip(q.patch.Test, 6000))
	}
	q.brief += result
}

// edits describes the latest patch.
func (q *question) edits() (text string) {
	for _, e := range q.patch.Edits {
		text += fmt.Sprintf("It replaced in %s\n%s\nby\n%s\n", inert.Line(e.File), inert.Block("", e.Old), inert.Block("", e.New))
	}
	return text
}

func failure(v audit.Validation) string {
	text := strings.TrimSpace(v.Reason + "\n" + v.TestFault)
	for _, proof := range v.Proofs {
		if proof.Status == audit.Failed && !strings.Contains(text, proof.Detail) {
			text += "\n" + proof.Name + ": " + proof.Detail
		}
	}
	return text
}
