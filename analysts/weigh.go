package analysts

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
	"sentinel/internal/repo"
)

// The most that one conversation is given.
const (
	weighingSteps = 16
	maxCandidates = 24
	maxBriefSize  = 32 << 10
)

// judge is one way of weighing candidates.
type judge struct {
	instructions string
	share        float64 // of the audit's cap: no batch is started once the agent has spent it
}

// maxSure is how many findings that stand without a verdict get one. Few are ever disputed, and only the worst get a PR.
// A review that reads all the code can object to the others, so half as many do then.
const maxSure = 16

// worthWeighing gives the tools' findings that are to get a verdict. The review is nil if there is none.
func (a *analyst) worthWeighing(r *review) (findings []audit.Finding) {
	all, sure, most := slices.Clone(a.Candidates), 0, maxSure
	if r != nil && a.Unchanged == nil && sizeOf(r.all) <= likelyRead {
		most /= 2
	}
	audit.SortFindings(all)
	for _, f := range all {
		if !a.weighable(f) || isSure(f) && sure == most {
			continue
		}
		if findings = append(findings, f); isSure(f) {
			sure++
		}
	}
	return findings
}

// weighable says whether a verdict can change anything. An advisory is a published fact, and with no tests nothing is tested.
func (a *analyst) weighable(f audit.Finding) bool {
	if a.Analyst == audit.Security {
		return f.Facts.Advisory == nil && (!isSure(f) || a.mayLower())
	}
	return a.Analyst != audit.Tests || a.testFolders() != ""
}

func (a *analyst) mayLower() bool { return a.Analyst == audit.Security && !a.Gate }

// isSure reports whether a tool's security finding needs no verdict to stand. A secret does, since only its context explains it.
func isSure(f audit.Finding) bool {
	return f.Analyst == audit.Security && !f.ByModel && f.Confidence != audit.LowConfidence && !rules.Named(f.Rule).Literal
}

// weigh gives, by ID, the verdicts that earlier audits left or that the judge reaches now. It counts the findings that needed one.
func (a *analyst) weigh(ctx context.Context, j judge, findings []audit.Finding) map[string]verdict {
	verdicts, open := a.recall(ctx, j, findings)
	for _, b := range a.work(ctx, weighings(j, open)) {
		maps.Copy(verdicts, a.verdictsOf(b))
	}
	tried := map[string]bool{}
	for _, c := range open {
		tried[c.ID] = true
	}
	for _, f := range slices.DeleteFunc(slices.Clone(findings), isSure) {
		if _, reached := verdicts[f.ID]; reached {
			a.candidates++
		} else if tried[f.ID] {
			a.candidates, a.unweighed = a.candidates+1, append(a.unweighed, f)
		}
	}
	return verdicts
}

// testFolders names the first few places where the tests are.
func (a *analyst) testFolders() string {
	var folders []string
	for _, name := range a.Project.Files {
		if folder := path.Dir(name); len(folders) < 5 && repo.IsPython(name) && repo.IsTest(name) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return inert.Line(strings.Join(folders, ", "))
}

// candidate is a finding with the content that a verdict on it rests on.
type candidate struct {
	audit.Finding
	content string // its description and code, with no line numbers
	shown   []agent.Excerpt
}

// codeFor gives the functions along findings' paths, and the other places that each stands for. A model's finding has no path, so its guards, helpers, URL and pages stand in.
// Long docstrings are blanked, but for a line that a finding stands on.
func (a *analyst) codeFor(findings ...audit.Finding) ([]agent.Excerpt, error) {
	var more []audit.Read
	for _, f := range findings {
		if more = append(more, a.agent.Code.OtherSites(f)...); f.ByModel {
			more = slices.Concat(more, a.agent.Code.Beside(f.File, f.Line), a.agent.Code.Mentions(f.File, f.Line), a.callerChecks(f), a.protections[f.Rule])
		}
	}
	shown, err := a.agent.Code.Along(findings, more...)
	for i, e := range shown {
		dull := prose(a.Project.Index.Module(e.File), nil)
		shown[i].Lines = slices.Clone(e.Lines)
		for n := range dull {
			if e.First <= n && n <= e.Last && !slices.ContainsFunc(findings, func(f audit.Finding) bool { return f.File == e.File && f.Line == n }) {
				shown[i].Lines[n-e.First] = ""
			}
		}
	}
	return shown, err
}

func (a *analyst) candidate(f audit.Finding) (candidate, error) {
	shown, err := a.codeFor(f)
	content := a.agent.Code.Describe(f, false)
	for _, e := range shown {
		content += e.File + "\n" + e.Text()
	}
	return candidate{f, content, shown}, err
}

// weighings packs candidates into batches, in their order. Code that several share counts once,
// and one whose code a batch shows anyway joins it, however late its turn.
func weighings(j judge, open []candidate) (batches []*batch) {
	sizes, shown := map[*batch]int{}, map[*batch]map[audit.Read]bool{}
	added := func(b *batch, c candidate) (code, all int) {
		all = len(c.content)
		for _, e := range c.shown {
			if shown[b][e.Read] {
				all -= len(e.Text())
			} else {
				code += len(e.Text())
			}
		}
		return code, all
	}
	for _, c := range open {
		i := slices.IndexFunc(batches, func(b *batch) bool {
			code, all := added(b, c)
			return len(b.candidates) < maxCandidates && (code == 0 || b == batches[len(batches)-1] && sizes[b]+all <= maxBriefSize)
		})
		if i < 0 {
			i, batches = len(batches), append(batches, &batch{judge: j})
			shown[batches[i]] = map[audit.Read]bool{}
		}
		b := batches[i]
		_, all := added(b, c)
		b.candidates, sizes[b] = append(b.candidates, c.Finding), sizes[b]+all
		for _, e := range c.shown {
			shown[b][e.Read] = true
		}
	}
	return batches
}

func (a *analyst) weighing(b *batch) (agent.Task, error) {
	shown, err := a.codeFor(b.candidates...)
	var brief strings.Builder
	var ids []string
	for i, f := range b.candidates {
		fmt.Fprintf(&brief, "c%d: %s", i+1, a.agent.Code.Describe(f, true))
		if others := a.agent.Code.Sites(f)[1:]; len(others) > 0 {
			fmt.Fprintf(&brief, "  It also stands for the lines %v, and is real if any of them is.\n", others)
		}
		brief.WriteString(a.protectionNote(f) + "\n")
		ids = append(ids, f.ID)
	}
	brief.WriteString(a.reportedElsewhere(b.candidates, shown))
	if a.Analyst == audit.Tests {
		fmt.Fprintf(&brief, "Folders with tests include: %s\n\n", a.testFolders())
	}
	return agent.Task{
		Instructions: b.judge.instructions, Brief: brief.String() + agent.Numbered(a.annotated(shown, a.knownBeside(b.candidates))), Shown: shown, Candidates: ids, Tools: a.tools, Steps: weighingSteps,
		Answer: report("verdicts.json"),
		Parse:  func(arguments []byte) ([]audit.Claim, error) { return parseVerdicts(arguments, ids) },
	}, err
}

// knownBeside gives the settled findings other than some candidates.
func (a *analyst) knownBeside(candidates []audit.Finding) []audit.Finding {
	return slices.DeleteFunc(slices.Clone(a.known), func(f audit.Finding) bool {
		return slices.ContainsFunc(candidates, func(c audit.Finding) bool { return c.ID == f.ID })
	})
}

// reportedElsewhere lists the known findings outside some code that a model's own may only repeat: those with a CWE in common, or whose path crosses it.
func (a *analyst) reportedElsewhere(candidates []audit.Finding, shown []agent.Excerpt) (text string) {
	const maxListed = 20
	isShown := func(file string, line int) bool {
		return slices.ContainsFunc(shown, func(e agent.Excerpt) bool { return e.File == file && e.First <= line && line <= e.Last })
	}
	related := slices.DeleteFunc(a.knownBeside(candidates), func(f audit.Finding) bool {
		return isShown(f.File, f.Line) || !slices.ContainsFunc(candidates, func(c audit.Finding) bool {
			return c.ByModel && (slices.ContainsFunc(c.CWE, func(cwe int) bool { return slices.Contains(f.CWE, cwe) }) ||
				slices.ContainsFunc(f.Path, func(hop audit.Hop) bool { return hop.File == c.File && isShown(hop.File, hop.Line) }))
		})
	})
	for _, f := range related[:min(len(related), maxListed)] {
		text += inert.Clip(inert.Line(a.Mask.Mask(fmt.Sprintf("- %s at %s:%d %s", f.Rule, f.File, f.Line, f.Symbol))), 200) + "\n"
	}
	if text == "" {
		return ""
	}
	return "Reported already, outside the code below:\n" + text + "\n"
}

func report(schema string) llm.Tool {
	return llm.Tool{Name: "report", Description: "Gives your final answer and ends the task.", Parameters: json.RawMessage(prompt(schema))}
}

// citation is the part of an answer that points at code.
type citation struct {
	Reason, File, Quote string
	Line                json.Number // some models quote their numbers
}

func (c citation) claim(kind audit.ClaimKind) (audit.Claim, bool) {
	line, _ := c.Line.Int64()
	claim := audit.Claim{Kind: kind, File: agent.CleanPath(c.File), Line: int(line), Quote: c.Quote, Reason: strings.TrimSpace(c.Reason)}
	claim.Quote = strings.TrimPrefix(claim.Quote, fmt.Sprintf("%d| ", line))
	return claim, c.File != "" && line > 0 && strings.TrimSpace(claim.Quote) != "" && claim.Reason != ""
}

// parseVerdicts checks only the answer's form. Whether it is complete and true is for the overseer.
func parseVerdicts(arguments []byte, ids []string) (claims []audit.Claim, err error) {
	var answer struct {
		Verdicts []struct {
			Candidate, Verdict string
			citation
		}
		Findings []finding // not asked for, and recorded so that the overseer sees them
	}
	if err := json.Unmarshal(arguments, &answer); err != nil {
		return nil, err
	}
	for _, v := range answer.Verdicts {
		i, ok := label(v.Candidate, "c", len(ids))
		if !ok || slices.ContainsFunc(claims, func(c audit.Claim) bool { return c.Candidate == ids[i] }) {
			return nil, fmt.Errorf("give one verdict for each of c1 to c%d, and none for %.40q beyond that", len(ids), v.Candidate)
		}
		claim, cited := v.claim(audit.ClaimDispute)
		switch verdict := strings.ToLower(v.Verdict); {
		case verdict == "real" && cited:
			claim.Kind = audit.ClaimConfirm
		case verdict == "minor" && cited:
			claim.Minor = true
		case verdict == "real" || verdict == "unsure" || verdict == "minor":
			claim = audit.Claim{Kind: audit.ClaimConfirm, Reason: claim.Reason, Unsure: verdict == "unsure", Minor: verdict == "minor"}
		case verdict != "false_positive":
			return nil, fmt.Errorf("the verdict on %s must be real, minor, unsure or false_positive", v.Candidate)
		case !cited:
			return nil, fmt.Errorf("a false positive such as %s needs a reason, and the file, line and quote that show it", v.Candidate)
		}
		claim.Candidate = ids[i]
		claims = append(claims, claim)
	}
	own, err := findingClaims(answer.Findings)
	return append(claims, own...), err
}

// label reads one of n labels, such as "c1", as an index.
func label(text, prefix string, n int) (int, bool) {
	for i := range n {
		if strings.EqualFold(strings.TrimSpace(text), fmt.Sprint(prefix, i+1)) {
			return i, true
		}
	}
	return 0, false
}
