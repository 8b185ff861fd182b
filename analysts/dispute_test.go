package analysts_test

import (
	"fmt"
	"strings"
	"testing"

	"sentinel/analysts"
	"sentinel/audit"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
)

func TestOnlyAQuotationLowersASureFinding(t *testing.T) {
	quoting := func(verdict string) object {
		return object{"verdict": verdict, "file": "store.py", "line": 6, "quote": "def lookup"}
	}
	for _, c := range []struct {
		verdict object
		want    audit.Confidence
	}{
		{quoting("false_positive"), audit.LowConfidence},
		{quoting("minor"), audit.LowConfidence},
		{quoting("real"), audit.HighConfidence},
		{quoting("unsure"), audit.HighConfidence},
		{object{"verdict": "minor"}, audit.HighConfidence},
		{object{"verdict": "minor", "file": "store.py", "line": 6, "quote": "name = escape(name)"}, audit.HighConfidence},
	} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply { return answer(r, c.verdict) })
		in := input(t, server, llm.Options{}, shop())
		in.Candidates[0].Confidence, in.Candidates[0].Doubt = audit.HighConfidence, ""
		found := analysts.Run(t.Context(), in).Findings
		if lowered := c.want == audit.LowConfidence; len(found) != 1 || found[0].Confidence != c.want || (found[0].Dispute != "") != lowered || (found[0].Doubt != "") != lowered {
			t.Errorf("%v gives %+v", c.verdict, found)
		}
	}
}

func TestNoDisputeOpensAGate(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		return answer(r, object{"verdict": "false_positive", "file": "store.py", "line": 6, "quote": "def lookup"})
	})
	in := input(t, server, llm.Options{}, shop())
	in.Gate, in.Candidates[0].Confidence, in.Candidates[0].Rule = true, audit.HighConfidence, "hardcoded-secret"
	if f := analysts.Run(t.Context(), in).Findings[0]; f.Confidence != audit.HighConfidence || f.Dispute == "" {
		t.Errorf("got %+v", f)
	}
}

func TestAVerdictIsOnEveryPlaceThatAFindingStandsFor(t *testing.T) {
	server := llmtest.New(t, honest)
	in := input(t, server, llm.Options{}, shop())
	in.Candidates[0].Facts.Repeats = []audit.Span{in.Project.Index.Module("store.py").Tree().LineSpan(15)}
	analysts.Run(t.Context(), in)
	if brief := server.Requests()[0].Last(); !strings.Contains(brief, "the lines [15]") || !strings.Contains(brief, "not on any path") {
		t.Error(brief)
	}
}

func TestASureFindingWithNoVerdictLeavesTheCheckWhole(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if isReview(r) {
			return honest(r)
		}
		return llmtest.Call("report", `{"verdicts":[]}`)
	})
	in := input(t, server, llm.Options{}, shop())
	in.Candidates[0].Confidence = audit.HighConfidence
	if out := analysts.Run(t.Context(), in); out.Check.Status != audit.OK || out.Findings[0].Confidence != audit.HighConfidence {
		t.Errorf("got %+v", out)
	}
}

func TestOnlyTheWorstSureFindingsAreWeighed(t *testing.T) {
	files := map[string]string{"app.py": "import sqlite3\nfrom flask import Flask, request\napp = Flask(__name__)\n"}
	for i := range 20 {
		files["app.py"] += fmt.Sprintf("@app.get('/%d')\ndef find%[1]d():\n    sqlite3.connect('db').execute('SELECT ' + request.args['q'])\n", i)
	}
	server := llmtest.New(t, honest)
	in := input(t, server, llm.Options{}, files)
	in.SkipReview = true
	for i := range 19 {
		in.Candidates[i].Confidence = audit.HighConfidence
	}
	in.Candidates[18].Severity = audit.Critical
	out := analysts.Run(t.Context(), in)
	r := server.Requests()[0]
	if len(labels(r)) != 17 || !strings.Contains(r.Last(), "in find18") || !strings.Contains(r.Last(), "in find19") || len(out.Findings) != 20 || out.Check.Status != audit.OK {
		t.Errorf("%+v after:\n%s", out.Check, r.Last())
	}
}

func TestARepeatOfADisputedFindingIsNotPaidForAgain(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		return answer(r, object{"verdict": "minor", "file": "store.py", "line": 6, "quote": "def lookup"},
			object{"rule": "sql-injection", "file": "store.py", "line": 7, "quote": "SELECT *", "reason": "Pasted."})
	})
	found := analysts.Run(t.Context(), input(t, server, llm.Options{}, shop())).Findings
	if len(found) != 1 || found[0].Confidence != audit.LowConfidence || len(server.Requests()) != 2 {
		t.Errorf("got %+v after %d calls", found, len(server.Requests()))
	}
}
