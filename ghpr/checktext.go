package ghpr

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/go-github/v60/github"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// maxAnnotations keeps a noisy repository to a few writes; the worst findings come first.
const maxAnnotations = 4 * annotationsPerRequest

// checkContent is what a check run says.
type checkContent struct {
	Conclusion, Title, Summary string
	Annotations                []*github.CheckRunAnnotation
}

// checkContentOf is the same for every audit of a public repository, since even a count or a colour would tell.
func checkContentOf(report audit.Report, private bool) checkContent {
	if !private {
		return checkContent{Conclusion: "neutral", Title: "Results are on the dashboard",
			Summary: "This repository is public, so the audit's results are shown only to its maintainers, on the Sentinel dashboard."}
	}
	findings, _ := report.Counted()
	audit.SortFindings(findings)
	content := checkContent{Conclusion: "neutral", Title: cmp.Or(audit.Tally(findings), "0 findings"), Annotations: convert(findings[:min(len(findings), maxAnnotations)], annotation)}
	if !report.Complete {
		content.Title = "Incomplete audit: " + content.Title
	} else if len(findings) == 0 {
		content.Conclusion = "success"
	}
	var q quoter
	table := "| Check | Status | Reason |\n|---|---|---|\n"
	for _, check := range report.Checks {
		table += fmt.Sprintf("| %s | %s | %s |\n", inert.Cell(q.code(string(check.Name))), inert.Cell(q.prose(string(check.Status))), inert.Cell(q.prose(check.Reason)))
	}
	blocks := []string{content.Title + ".", table}
	if len(findings) > maxAnnotations {
		blocks = append(blocks, fmt.Sprintf("The worst %d are annotated. The dashboard has them all.", maxAnnotations))
	}
	content.Summary = fit(blocks, maxText)
	return content
}

// annotation's text is shown as it is, not as Markdown.
func annotation(f audit.Finding) *github.CheckRunAnnotation {
	level := "notice"
	if f.Severity.Rank() >= audit.High.Rank() {
		level = "failure"
	} else if f.Severity == audit.Medium {
		level = "warning"
	}
	return &github.CheckRunAnnotation{
		Path: &f.File, StartLine: new(max(f.Line, 1)), EndLine: new(max(f.Line, f.EndLine, 1)), AnnotationLevel: &level,
		Title:   new(inert.Clip(inert.Line(cmp.Or(f.Title, f.Rule)), 200)),
		Message: new(inert.Clip(inert.Terminal(cmp.Or(strings.TrimSpace(f.Explanation+"\n\n"+f.Advice), f.Rule)), 4000)),
	}
}
