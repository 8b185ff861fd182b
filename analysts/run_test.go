package analysts_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/analysts"
	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/mask"
	"sentinel/internal/project/projecttest"
	"sentinel/overseer"
)

const secret = "q7Vd2mZx9LkP4tRw8NcB5hYs"

func shop() map[string]string {
	return map[string]string{
		"app.py": `from flask import Flask, request
from store import lookup, remove

app = Flask(__name__)


@app.get("/find")
def find():
    return {"rows": lookup(request.args["name"], "` + secret + `")}


@app.post("/orders/<int:number>/delete")
def delete(number):
    remove(number)
    return "", 204
`,
		"store.py": `import sqlite3

LIMIT = 50


def lookup(name, key):
    return sqlite3.connect("db").execute(f"SELECT * FROM orders WHERE name = '{name}'").fetchall()


def remove(number):
    sqlite3.connect("db").execute("DELETE FROM orders WHERE id = ?", (number,))


def unrelated():
    return "not on any path"
`,
		"checks.py": "def clean(name):\n    return name.isalpha()\n",
	}
}

func input(t *testing.T, server *llmtest.Server, o llm.Options, files map[string]string) analysts.Input {
	t.Helper()
	p := projecttest.Open(t, files)
	candidates := slices.DeleteFunc(security.Flow().Detect(t.Context(), p).Findings, func(f audit.Finding) bool { return f.Rule == "hardcoded-secret" })
	candidates = slices.DeleteFunc(candidates, func(f audit.Finding) bool { return f.Rule != "sql-injection" })
	for i := range candidates {
		candidates[i].Lower("A check may stand before it.")
	}
	audit.Identify(candidates)
	masker := mask.New(secret)
	o.Mask = masker.Mask
	rules := overseer.Panel{Rules: overseer.Rules{Raisable: analysts.Raisable()}}
	return analysts.Input{Analyst: audit.Security, Project: p, Candidates: candidates, Client: server.Client(t, o), Overseer: rules, Mask: masker}
}

func metered(t *testing.T, in analysts.Input) (out analysts.Output, used audit.Usage) {
	out = analysts.Run(t.Context(), in)
	for _, trace := range out.Traces {
		used = used.Plus(trace.Usage)
	}
	return out, used
}

type object = map[string]any

func labels(r llmtest.Request) []string {
	return regexp.MustCompile(`(?m)^c\d+\b`).FindAllString(r.Messages[1].Content, -1)
}

// answer gives every candidate the verdict, or reports the findings.
func answer(r llmtest.Request, verdict object, findings ...object) llmtest.Reply {
	var verdicts []object
	for _, label := range labels(r) {
		v := object{"candidate": label, "verdict": "real", "reason": "The name reaches the query unchanged."}
		for key, value := range verdict {
			v[key] = value
		}
		verdicts = append(verdicts, v)
	}
	if len(verdicts) > 0 {
		return llmtest.Call("report", object{"verdicts": verdicts})
	}
	return llmtest.Call("report", object{"summary": "A shop that anyone can reach.", "checks": llmtest.Checks(r), "findings": findings})
}

func isReview(r llmtest.Request) bool {
	return strings.Contains(r.Messages[1].Content, "The code under review")
}

func honest(r llmtest.Request) llmtest.Reply { return answer(r, nil) }

func unguarded(rule string, line int, quote string) object {
	return object{"rule": rule, "file": "app.py", "line": line, "quote": quote, "reason": "Anyone can delete any order.", "severity": "critical"}
}

func summary(findings []audit.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s:%d %s %s", f.Rule, f.Severity, f.File, f.Line, f.Symbol, f.Dispute)))
	}
	return lines
}

const candidate = "sql-injection high store.py:7 lookup"

func TestToolsFindingsOutliveAnyMisbehaviour(t *testing.T) {
	for name, c := range map[string]struct {
		model  func(llmtest.Request) llmtest.Reply
		status audit.Status
		says   string
		calls  int
	}{
		"too weak":    {llmtest.Script(llmtest.Text("Looks fine to me!")), audit.Failed, "scripted is too weak to call tools", 2},
		"looping":     {llmtest.Script(llmtest.Call("search", `{"text":"x"}`)), audit.Partial, "step limit", 16},
		"unreachable": {llmtest.Script(llmtest.Reply{Status: 503}), audit.Partial, "did not judge 1 of 1 candidate (the first is high) or review all the code (0%", 4},
		"uncited dispute": {func(r llmtest.Request) llmtest.Reply { return answer(r, object{"verdict": "false_positive"}) },
			audit.Failed, "needs a reason, and the file", 2},
		"lazy": {func(r llmtest.Request) llmtest.Reply {
			if len(labels(r)) > 0 {
				return llmtest.Call("report", `{"verdicts":[]}`)
			}
			return honest(r)
		}, audit.Partial, "lazy", 3},
		"invented dispute": {func(r llmtest.Request) llmtest.Reply {
			return answer(r, object{"verdict": "false_positive", "file": "store.py", "line": 7, "quote": "name = escape_sql(name)"})
		}, audit.Failed, "cheated", 2},
		"invented finding": {func(r llmtest.Request) llmtest.Reply {
			return answer(r, object{"verdict": "false_positive", "file": "store.py", "line": 6, "quote": "def lookup(name, key):"},
				unguarded("missing-authentication", 14, "remove(number)"), unguarded("data-exposure", 9, "return dump(all_users())"))
		}, audit.Failed, "findings and disputes were dropped", 3},
	} {
		server := llmtest.New(t, c.model)
		out := analysts.Run(t.Context(), input(t, server, llm.Options{}, shop()))
		if got := summary(out.Findings); !slices.Equal(got, []string{candidate}) || out.Check.Status != c.status ||
			!strings.Contains(out.Check.Reason, c.says) || len(server.Requests()) != c.calls || out.Check.Covers("store.py") {
			t.Errorf("%s: after %d calls, %q and %+v", name, len(server.Requests()), got, out.Check)
		}
	}
}

func TestQualityAgentCannotCallConstantsUnused(t *testing.T) {
	for _, rule := range []string{"unused-import", "unused-constant", "data-exposure"} {
		server := llmtest.New(t, llmtest.Script(llmtest.Call("report", object{
			"verdicts": []object{{"candidate": "c1", "verdict": "real", "reason": "Nothing needs it."}},
			"findings": []object{{"rule": rule, "file": "a.py", "line": 3, "quote": "MAX_LOGIN_ATTEMPTS = 5", "reason": "It is never used."}},
		})))
		in := input(t, server, llm.Options{}, map[string]string{"a.py": "import os\n\nMAX_LOGIN_ATTEMPTS = 5\n"})
		in.Analyst, in.Candidates = audit.Quality, []audit.Finding{{ID: "os", Analyst: audit.Quality, Rule: "unused-import", File: "a.py", Line: 1}}
		if out := analysts.Run(t.Context(), in); !cmp.Equal(in.Candidates, out.Findings) || len(out.Traces[0].Claims) != 2 {
			t.Errorf("%s: got %+v", rule, out)
		}
	}
}

func TestVerdictsAreCachedByWhatTheyRestOn(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if r.Turn() == 0 {
			return llmtest.Call("read_file", `{"path":"checks.py"}`)
		}
		return answer(r, object{"verdict": "false_positive", "reason": "Only letters pass.", "file": "checks.py", "line": 2, "quote": "return name.isalpha()"})
	})
	o, files := llm.Options{Cache: llm.DiskCache(t.TempDir())}, shop()
	for _, step := range []struct {
		file, old, next string
		paid            bool
	}{
		{"app.py", "", "", true},
		{"app.py", "", "", false},
		{"store.py", "LIMIT = 50\n", "LIMIT = 5\nOFFSET = 0\n", false},
		{"checks.py", "(name):", "(name: str):", true},
		{"app.py", `["name"]`, `["q"]`, true},
	} {
		files[step.file] = strings.Replace(files[step.file], step.old, step.next, 1)
		in := input(t, server, o, files)
		in.SkipReview = true
		out, used := metered(t, in)
		if paid := used.Calls > 0; paid != step.paid || out.Findings[0].Dispute != "Only letters pass." || out.Check.Status != audit.OK {
			t.Errorf("after %+v: paid %v for %q, %+v", step, paid, summary(out.Findings), out.Check)
		}
	}
}

func manyCandidates(in analysts.Input) (candidates []audit.Finding) {
	for i := range 240 {
		f := in.Candidates[0]
		f.ID, f.Subject, f.Severity = fmt.Sprint(i), fmt.Sprint(i), audit.Severities()[i%5]
		f.Explanation = "Number " + f.ID
		candidates = append(candidates, f)
	}
	return candidates
}

func TestBudgetGoesToTheWorstAndTheNextAuditCarriesOn(t *testing.T) {
	server := llmtest.New(t, honest)
	o := llm.Options{Settings: server.Settings(), Cache: llm.DiskCache(t.TempDir())}
	o.Settings.MaxCost = 0.2
	for audits := 1; ; audits++ {
		in := input(t, server, o, shop())
		in.Candidates, in.SkipReview = manyCandidates(in), true
		out, used := metered(t, in)
		if spent := used.CostUSD; len(out.Findings) != 240 || spent > 0.2 || audits > 8 {
			t.Fatalf("audit %d: %d findings for $%v", audits, len(out.Findings), spent)
		}
		if audits == 1 && (!strings.Contains(out.Check.Reason, "--max-cost") || !strings.Contains(out.Check.Reason, "of 240 candidates") ||
			strings.Contains(out.Check.Reason, "critical")) {
			t.Fatalf("got %+v", out.Check)
		}
		if out.Check.Status == audit.OK {
			return
		}
	}
}

func TestResumedRunPaysOnlyForWhatWasNotAnswered(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if isReview(r) && ctx.Err() == nil {
			interrupt()
			return llmtest.Reply{Hang: true}
		}
		return honest(r)
	})
	o := llm.Options{Cache: llm.DiskCache(t.TempDir())}
	if out := analysts.Run(ctx, input(t, server, o, shop())); out.Check.Status != audit.Partial || len(out.Findings) != 1 {
		t.Errorf("got %+v", out.Check)
	}
	for _, want := range []int{1, 0} {
		in := input(t, server, o, shop())
		if out, used := metered(t, in); out.Check.Status != audit.OK || used.Calls != want {
			t.Errorf("got %+v after %d calls", out.Check, used.Calls)
		}
	}
}

func TestModelIsNotPaidWhereItCannotJudge(t *testing.T) {
	server := llmtest.New(t, honest)
	for analyst, f := range map[audit.Analyst]audit.Finding{
		audit.Tests:    {Rule: "untested-function", File: "store.py", Line: 6},
		audit.Security: {Analyst: audit.Security, Rule: "sql-injection", File: "store.py", Line: 7, Confidence: audit.HighConfidence},
	} {
		in := input(t, server, llm.Options{}, shop())
		in.Analyst, in.Candidates, in.SkipReview, in.Gate = analyst, []audit.Finding{f}, true, true
		if out := analysts.Run(t.Context(), in); len(server.Requests()) > 0 || len(out.Findings) != 1 || out.Check.Status != audit.OK {
			t.Errorf("%s: got %+v", analyst, out)
		}
	}
}

// Anthropic gives a call that is cut off as valid JSON, with only the arguments that it had finished.
func TestCutOffOrDeclinedReviewIsNotClean(t *testing.T) {
	cutOff := llmtest.Call("report", `{"summary": "A shop."}`)
	cutOff.Truncated = true
	for says, reply := range map[string]llmtest.Reply{"SENTINEL_MAX_OUTPUT_TOKENS": cutOff, "declined to answer: cyber": {Declined: "cyber"}} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			if isReview(r) {
				return reply
			}
			return honest(r)
		})
		o := llm.Options{Settings: server.Settings()}
		o.Settings.Model = llmtest.AnthropicModel
		if out := analysts.Run(t.Context(), input(t, server, o, shop())); out.Check.Status != audit.Partial || !strings.Contains(out.Check.Reason, says) {
			t.Errorf("got %+v, want %q", out.Check, says)
		}
	}
}

func TestAConversationThatHasBeenPaidForIsNotCutShortByItsShare(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if r.Turn() < 12 {
			return llmtest.Call("read_file", `{"path":"store.py"}`)
		}
		return honest(r)
	})
	o := llm.Options{Settings: server.Settings()}
	o.Settings.MaxCost = 0.1
	in := input(t, server, o, shop())
	in.SkipReview = true
	if out, used := metered(t, in); out.Check.Status != audit.OK || used.CostUSD < 0.02 {
		t.Errorf("%+v for $%v", out.Check, used.CostUSD)
	}
}

func TestAnAnswerThatCheatedIsNotKeptForTheNextAudit(t *testing.T) {
	quote, o := "remove(everything)", llm.Options{Cache: llm.DiskCache(t.TempDir())}
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply { return answer(r, nil, unguarded("race-condition", 14, quote)) })
	for _, want := range []audit.Status{audit.Failed, audit.OK} {
		if out := analysts.Run(t.Context(), input(t, server, o, shop())); out.Check.Status != want {
			t.Errorf("got %+v", out.Check)
		}
		quote = "remove(number)"
	}
}

func TestCodeThatCandidatesShareIsSentOnce(t *testing.T) {
	files := shop()
	files["store.py"] = strings.Replace(files["store.py"], "key):\n", "key):\n    \"\"\"Finds.\n\n    At length.\n    \"\"\"\n"+strings.Repeat("    key = key + '"+strings.Repeat("-", 90)+"'\n", 60), 1)
	server := llmtest.New(t, honest)
	in := input(t, server, llm.Options{}, files)
	in.Candidates, in.SkipReview = manyCandidates(in)[:20], true
	if out := analysts.Run(t.Context(), in); out.Check.Status != audit.OK || len(server.Requests()) != 1 || strings.Contains(server.Requests()[0].Last(), "At length") {
		t.Errorf("%+v after %d calls", out.Check, len(server.Requests()))
	}
}
