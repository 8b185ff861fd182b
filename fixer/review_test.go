package fixer

import (
	"slices"
	"strings"
	"testing"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/project"
	"sentinel/validate"
)

func notes() map[string]string {
	return map[string]string{
		"app.py": `from flask import Flask, abort, request
from flask_login import current_user, login_required

from store import *

app = Flask(__name__)


@app.get("/notes")
@login_required
def notes():
    user_id = request.args.get("user")
    return {"notes": notes_of(user_id), "limit": LIMIT, "page": request.path}


@app.get("/purge")
def purge():
    from helpers import drop
    return drop()
`,
		"store.py":   "LIMIT = 5\n\n\ndef notes_of(user_id):\n    return [user_id]\n",
		"orders.py":  orders,
		"helpers.py": "def drop():\n    return {}\n",
	}
}

func TestWrongPatchesAreRefusedAndRightOnesKept(t *testing.T) {
	const chosen = `    user_id = request.args.get("user")`
	for _, c := range []struct {
		line                       int
		file, old, next, objection string
		says                       string
	}{
		{12, "app.py", chosen, chosen + "  # the caller's own", "", "only comments or layout"},
		{12, "app.py", chosen, "    \"\"\"Checked.\"\"\"\n    user_id = (request.args.get('user'))", "", "only comments or layout"},
		{12, "app.py", chosen, chosen + "\n    if user_id == current_user.id:\n        abort(403)", "broken_feature", "breaks a feature"},
		{12, "app.py", `"limit": LIMIT`, `"limit": LIMIT, "all": current_user.query.all()`, "new_weakness", "adds a weakness"},
		{12, "app.py", chosen, chosen + ` or ""`, "weakness_remains", "leaves the weakness"},
		{12, "app.py", chosen, "    user_id = current_user.id", "", "unproven"},
		{12, "app.py", chosen, chosen + "\n    if not notes_of(current_user.id) or user_id != current_user.id:\n        abort(403)", "", "unproven"},
		{19, "helpers.py", "    return {}", "    return {} if __debug__ else []", "", "unproven"},
		{19, "app.py", "def purge", "@login_required\ndef purge", "", "unproven"},
	} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			if !isReview(r) {
				return patch(c.file, c.old, c.next)
			} else if _, patched, _ := strings.Cut(r.Last(), "with the patch applied"); !strings.Contains(patched, strings.TrimSpace(c.next)) {
				t.Errorf("the reviewer does not see %q in:\n%s", c.next, patched)
			}
			return objecting(c.objection, "See the new line.")
		})
		in := withModel(t, server, nil, notes())
		f := audit.Finding{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "missing-authorization"}
		in.Project.Place(&f, "app.py", in.Project.Index.Module("app.py").Tree().LineSpan(c.line))
		validator := validate.New(validate.Options{Project: in.Project, Tools: tools(), Detectors: []project.Detector{security.Flow()}})
		in.Findings, in.Validator = []audit.Finding{f}, validator
		if out, _ := propose(t, in); !strings.Contains(out.Outcomes["own"], c.says) || (len(out.Changes) == 1) != (c.says == "unproven") {
			t.Errorf("%q: %d changes, %s", c.next, len(out.Changes), out.Outcomes["own"])
		}
		if brief := server.Requests()[0].Last(); c.line == 19 && !strings.Contains(brief, "@login_required\ndef notes") {
			t.Errorf("no guarded route is shown:\n%s", brief)
		}
		validator.Close()
	}
}

func TestAPatchThatCouldNotBeReviewedIsNotKept(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if isReview(r) {
			return llmtest.Reply{Status: 401}
		}
		return patch("orders.py", column, allowed)
	})
	if out, _ := propose(t, withModel(t, server, nil, map[string]string{"orders.py": orders})); len(out.Changes) > 0 {
		t.Errorf("got %+v", out.Changes)
	}
}

func TestAModelsOwnTestProvesItsPatchOnceItIsRight(t *testing.T) {
	const bank = "def withdraw(balance, amount):\n    return balance - amount\n"
	const test = "from bank import withdraw\n\n\ndef test_ordinary_amount():\n    assert withdraw(5, 2) == 3\n\n\ndef test_negative_amount():\n    assert withdraw(5, -2) <= 5\n"
	answer := func(amount, test string) llmtest.Reply {
		return llmtest.Call("patch", map[string]any{"title": "Refuse negative amounts", "summary": "So.", "test": test,
			"edits": []map[string]string{{"file": "bank.py", "old": "balance - amount", "new": "balance - " + amount}}})
	}
	server := provider(t, llmtest.Script(answer("max(amount, 0)", "import subprocess\n"+test), answer("max(amount, 3)", test),
		answer("max(amount, 0)", strings.Replace(test, "<= 5", "> 0", 1)), answer("max(amount, 0)", test)))
	in := withModel(t, server, nil, map[string]string{"bank.py": bank, "orders.py": orders})
	f := audit.Finding{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "business-logic"}
	in.Project.Place(&f, "bank.py", in.Project.Index.Module("bank.py").Tree().LineSpan(2))
	validator := validate.New(validate.Options{Project: in.Project, Tools: tools(), Settings: config.Default().Validation, Detectors: []project.Detector{security.Flow()}})
	defer validator.Close()
	in.Findings, in.Validator = []audit.Finding{f}, validator
	out, _ := propose(t, in)
	if len(out.Changes) != 1 || !out.Changes[0].Validation.Validated() {
		t.Fatalf("%+v, %v", out.Changes, out.Outcomes)
	}
	if validator.AddTests(out.Changes); len(out.Changes[0].Edits) != 1 || out.Changes[0].Validation.WrittenTest != test {
		t.Errorf("the test is to be shown and not committed: %+v", out.Changes[0])
	}
	for i, says := range []string{"imports subprocess", "test_ordinary_amount passed before the change and failed after", "but no test proved it"} {
		if last := asked(server)[i+1].Last(); !strings.Contains(last, says) {
			t.Errorf("no %q in:\n%s", says, last)
		}
	}
}

func TestAModelsTestGetsNoProcessNetworkOrEnvironmentFromTheRepositorysCode(t *testing.T) {
	t.Setenv("OPERATORS_SETTING", "theirs")
	const bank = "def withdraw(balance, amount):\n    return balance - amount\n"
	const helpers = `import os
import socket
import threading
from subprocess import call as go


def listen():
    socket.socket().bind(("127.0.0.1", 0))


def quietly(work, *arguments):
    thread = threading.Thread(target=work, args=arguments)
    thread.start()
    thread.join()


def setting(name):
    return os.getenv(name)
`
	for line, says := range map[string]string{
		"helpers.go(['true'])":                        "starts a process",
		"helpers.quietly(helpers.go, ['true'])":       "starts a process",
		"helpers.listen()":                            "uses the network",
		"assert helpers.setting('OPERATORS_SETTING')": "test_ordinary_amount failed before",
	} {
		test := "import helpers\nfrom bank import withdraw\n\n\ndef test_ordinary_amount():\n    " + line + "\n\n\ndef test_negative_amount():\n    assert withdraw(5, -2) <= 5\n"
		server := provider(t, llmtest.Script(llmtest.Call("patch", map[string]any{"title": "Refuse negative amounts", "summary": "So.", "test": test,
			"edits": []map[string]string{{"file": "bank.py", "old": "balance - amount", "new": "balance - max(amount, 0)"}}})))
		in := withModel(t, server, nil, map[string]string{"bank.py": bank, "helpers.py": helpers, "orders.py": orders})
		f := audit.Finding{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "business-logic"}
		in.Project.Place(&f, "bank.py", in.Project.Index.Module("bank.py").Tree().LineSpan(2))
		validator := validate.New(validate.Options{Project: in.Project, Tools: tools(), Settings: config.Default().Validation, Detectors: []project.Detector{security.Flow()}})
		in.Findings, in.Validator = []audit.Finding{f}, validator
		out, _ := propose(t, in)
		validator.AddTests(out.Changes)
		if c := out.Changes[0]; c.Validation.Validated() || len(c.Edits) != 1 || !strings.Contains(c.Validation.TestFault, says) {
			t.Errorf("%s: %+v", line, c.Validation)
		}
		validator.Close()
	}
}

func TestAChangeOfACommentIsKeptOnlyIfItRemovesTheSecret(t *testing.T) {
	const source, value = "# Sign in as root with tr0ub4dor.\nLIMIT = 1\n", "tr0ub4dor"
	for next, kept := range map[string]bool{"": true, "# Once root had tr0ub4dor.\n": false} {
		server := provider(t, llmtest.Script(patch("notes.py", "# Sign in as root with tr0ub4dor.\n", next)))
		in := withModel(t, server, nil, map[string]string{"notes.py": source, "orders.py": orders})
		f := audit.Finding{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "hardcoded-secret"}
		in.Project.Place(&f, "notes.py", audit.Span{End: strings.Index(source, "\n")})
		f.Facts.Operand = audit.Span{Start: strings.Index(source, value), End: strings.Index(source, value) + len(value)}
		if out := validated(t, in, f, config.Validation{}); (len(out.Changes) == 1) != kept {
			t.Errorf("%q: %s", next, out.Outcomes["own"])
		}
	}
}

func TestATestThatMayNotRunCostsNoPatch(t *testing.T) {
	const bank = "def withdraw(balance, amount):\n    return balance - amount\n"
	for line, says := range map[string]string{
		"import subprocess": "imports subprocess", "decoding = 1\nimport socket": "imports socket", "from os import environ": "imports os.environ",
		"#" + strings.Repeat(" ", 300) + "coding: ascii": "declares an encoding",
	} {
		server := provider(t, llmtest.Script(llmtest.Call("patch", map[string]any{"title": "Refuse negative amounts", "summary": "So.", "test": line + "\n",
			"edits": []map[string]string{{"file": "bank.py", "old": "balance - amount", "new": "balance - max(amount, 0)"}}})))
		in := withModel(t, server, nil, map[string]string{"bank.py": bank, "orders.py": orders})
		f := audit.Finding{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "business-logic"}
		in.Project.Place(&f, "bank.py", in.Project.Index.Module("bank.py").Tree().LineSpan(2))
		if out := validated(t, in, f, config.Default().Validation); len(out.Changes) != 1 || out.Changes[0].Validation.Validated() || !strings.Contains(out.Changes[0].Validation.TestFault, says) {
			t.Errorf("%s: %+v, %v", line, out.Changes, out.Outcomes)
		}
	}
}

func TestAFixThatEndsTheFirstSiteOfAnotherFindingIsNotBlamedForTheNext(t *testing.T) {
	in := detect(t, security.Flow(), map[string]string{"app.py": `import sqlite3

from flask import Flask, request

app = Flask(__name__)


@app.post("/login")
def login():
    password = request.form["password"]
    query = "SELECT 1 FROM users WHERE password = '" + password + "'"
    print(query)
    return {"ok": bool(sqlite3.connect("db").execute(query).fetchone())}


@app.post("/change")
def change():
    password = request.form["password"]
    print(password)
    return {}
`})
	f := in.Findings[slices.IndexFunc(in.Findings, func(f audit.Finding) bool { return f.Rule == "sql-injection" })]
	if out := validated(t, in, f, config.Validation{}); len(out.Changes) != 1 || !out.Changes[0].Validation.Holds() {
		t.Errorf("got %v", out.Outcomes)
	}
}

func TestAModelMayCutWhatFeedsItsFindingButNotWhatThatGuards(t *testing.T) {
	const source = `def admit(request, records):
    address = request.address
    address = request.headers.get("X-Forwarded-For", address)
    if address == "127.0.0.1":
        return records.everything()
    return None
`
	for edit, says := range map[[2]string]string{
		{"    address = request.headers.get(\"X-Forwarded-For\", address)\n", ""}: "unproven",
		{"records.everything()", "None"}:                                          "deletes the code",
	} {
		in := withModel(t, provider(t, llmtest.Script(patch("door.py", edit[0], edit[1]))), nil, map[string]string{"door.py": source, "orders.py": orders})
		f := audit.Finding{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "client-side-authorization"}
		in.Project.Place(&f, "door.py", in.Project.Index.Module("door.py").Tree().LineSpan(4))
		if out := validated(t, in, f, config.Validation{}); !strings.Contains(out.Outcomes["own"], says) {
			t.Errorf("%q: %s", edit, out.Outcomes["own"])
		}
	}
}

// validated proposes a fix for one finding, with the real validator.
func validated(t *testing.T, in Input, f audit.Finding, settings config.Validation) Output {
	t.Helper()
	validator := validate.New(validate.Options{Project: in.Project, Tools: tools(), Settings: settings, Detectors: []project.Detector{security.Flow()}})
	defer validator.Close()
	in.Findings, in.Validator = []audit.Finding{f}, validator
	out, _ := propose(t, in)
	return out
}
