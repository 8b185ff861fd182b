package semgrep

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// maxComplaint bounds what is quoted of semgrep's errors.
const maxComplaint = 300

// match is one place where a rule matched.
type match struct {
	File, Rule, Message, Severity string
	Span                          audit.Span
	CWE                           []int
}

// result is what a run found, and what it could not look at.
type result struct {
	matches  []match
	unread   map[string]string // the cause, by file
	problems []string          // with rules
}

// parseOutput reads the JSON of a run on some sorted files, which ended with exit.
func parseOutput(out []byte, exit error, files []string) (result, error) {
	found := result{unread: map[string]string{}}
	report := gjson.ParseBytes(out)
	if !gjson.ValidBytes(out) || !report.Get("results").IsArray() {
		return found, fmt.Errorf("semgrep failed: %s", complaint(exit))
	}
	cwe := regexp.MustCompile(`(?i)(?:CWE[-_ ]?|^\[?\s*"?|,\s*)(\d{1,5})\b`)
	for _, r := range report.Get("results").Array() {
		m := match{
			File: r.Get("path").Str, Rule: r.Get("check_id").Str, Severity: r.Get("extra.severity").Str,
			Message: strings.TrimSpace(r.Get("extra.message").Str),
			Span:    audit.Span{Start: int(r.Get("start.offset").Int()), End: int(r.Get("end.offset").Int())},
		}
		for _, number := range cwe.FindAllStringSubmatch(r.Get("extra.metadata.cwe").String(), -1) {
			n, _ := strconv.Atoi(number[1])
			m.CWE = append(m.CWE, n)
		}
		if _, ok := slices.BinarySearch(files, m.File); ok && !r.Get("extra.is_ignored").Bool() {
			found.matches = append(found.matches, m)
		}
	}
	slices.SortFunc(found.matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Span.Start-b.Span.Start, cmp.Compare(a.Rule, b.Rule))
	})
	found.noteErrors(report.Get("errors").Array(), files)
	if exit != nil && len(found.problems)+len(found.unread) == 0 {
		return found, fmt.Errorf("semgrep failed: %s", complaint(exit))
	}
	return found, nil
}

func (r *result) noteErrors(errs []gjson.Result, files []string) {
	for _, e := range errs {
		kind := cmp.Or(e.Get("type.0").Str, e.Get("type").Str)
		if _, ok := slices.BinarySearch(files, e.Get("path").Str); ok {
			r.unread[e.Get("path").Str] = "semgrep: " + kind
		} else if e.Get("level").Str != "info" && len(r.problems) < 3 {
			r.problems = append(r.problems, brief(cmp.Or(e.Get("message").Str, e.Get("long_msg").Str, kind)))
		}
	}
}

func complaint(exit error) string {
	return fmt.Sprint(cmp.Or(exit, errors.New("it wrote no report")))
}

func brief(text string) string { return inert.Clip(inert.Line(text), maxComplaint) }
