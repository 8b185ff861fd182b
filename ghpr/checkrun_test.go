package ghpr_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
)

func (w *world) report(findings int) audit.Report {
	report := audit.Report{Commit: w.Head(main), Complete: true, Checks: scan(nil).Checks}
	for i := range findings {
		f := scan(one()).Findings[0]
		f.Line = i + 1
		report.Findings = append(report.Findings, f)
	}
	return report
}

func TestAnnotationsAreNeverDoubled(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodPatch} {
		for _, after := range []bool{false, true} {
			t.Run(fmt.Sprint(method, after), func(t *testing.T) {
				w := newWorld(t, one())
				w.asApp()
				report := w.report(120)
				must(w.handle.Info(t.Context()))
				w.server.FailNext(1, method, "", githubtest.Fault{Status: http.StatusBadGateway, AfterEffect: after})
				equal(t, "error", w.handle.PostCheck(t.Context(), report, w.server.URL, nil), nil)
				writes := len(w.server.Writes())
				equal(t, "error", w.handle.PostCheck(t.Context(), report, "", nil), nil)
				equal(t, "runs and writes", []int{len(w.CheckRuns()), len(w.server.Writes())}, []int{1, writes})
				run := w.CheckRuns()[0]
				equal(t, "run", []any{run.Title, run.Conclusion, len(run.Annotations)}, []any{"120 high", "neutral", 120})
				for i, annotation := range run.Annotations {
					equal(t, "line", annotation.Line, i+1)
				}
			})
		}
	}
}

func TestAHaltedCheckRunIsFinishedLater(t *testing.T) {
	w := newWorld(t, one())
	w.asApp()
	halted := errors.New("halted")
	err := w.handle.PostCheck(t.Context(), w.report(300), "", func(context.Context) error {
		return map[bool]error{true: halted}[len(w.CheckRuns()) > 0]
	})
	equal(t, "halted", []any{errors.Is(err, halted), len(w.CheckRuns()[0].Annotations)}, []any{true, 50})
	equal(t, "error", w.handle.PostCheck(t.Context(), w.report(300), "", nil), nil)
	equal(t, "annotations", len(w.CheckRuns()[0].Annotations), 200)
}

func TestOnlyACompleteCleanAuditIsGreen(t *testing.T) {
	w := newWorld(t, one())
	w.asApp()
	report := w.report(0)
	for _, report.Complete = range []bool{false, true} {
		equal(t, "error", w.handle.PostCheck(t.Context(), report, "", nil), nil)
	}
	runs := w.CheckRuns()
	equal(t, "runs", []string{runs[0].Conclusion, runs[0].Title, runs[1].Conclusion}, []string{"neutral", "Incomplete audit: 0 findings", "success"})
}

func TestAPublicCheckRunIsTheSameWhateverWasFound(t *testing.T) {
	w := newWorld(t, one())
	w.asApp()
	w.SetPrivate(false)
	for _, findings := range []int{0, 3} {
		equal(t, "error", w.handle.PostCheck(t.Context(), w.report(findings), "", nil), nil)
	}
	equal(t, "writes and annotations", []int{len(w.server.Writes()), len(w.CheckRuns()[0].Annotations)}, []int{1, 0})
}

func TestTheRepositorysOwnCI(t *testing.T) {
	w := newWorld(t, one())
	w.asApp()
	equal(t, "error", w.handle.PostCheck(t.Context(), w.report(0), "", nil), nil)
	for _, c := range []struct {
		then func()
		want ghpr.CI
	}{
		{func() { w.RunCI(main, "docs", "skipped") }, ghpr.CI{State: ghpr.CINone}},
		{func() { w.RunCI(main, "tests", "") }, ghpr.CI{State: ghpr.CIPending}},
		{func() { w.RunCI(main, "tests", "success") }, ghpr.CI{State: ghpr.CIPassed}},
		{func() { w.SetStatus(main, "coverage", "failure") }, ghpr.CI{State: ghpr.CIFailed, Failed: []string{"coverage"}}},
	} {
		c.then()
		equal(t, "CI", must(w.handle.CI(t.Context(), w.Head(main))), c.want)
	}
}
