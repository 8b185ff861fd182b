package fixer

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/project"
	"sentinel/overseer"
	"sentinel/validate"
)

// orders has a query that no codemod can bind, since the input is a column's name.
const orders = `import sqlite3
from flask import request

TOKEN = "` + secret + `"


def listing():
    column = request.args["sort"]
    db = sqlite3.connect("db")
    return db.execute("SELECT * FROM orders ORDER BY " + column).fetchall()


def count():
    db = sqlite3.connect("db")
    return db.execute("SELECT count(*) FROM orders").fetchone()
`

const (
	column  = `    column = request.args["sort"]`
	allowed = `    column = "total" if request.args["sort"] == "total" else "id"`
)

func patch(file, old, next string) llmtest.Reply {
	return llmtest.Call("patch", map[string]any{
		"title": "Allow only known columns", "summary": "Sorts by a fixed name.",
		"edits": []map[string]string{{"file": file, "old": old, "new": next}},
	})
}

// provider answers the fixer as given, and as a reviewer has no objection.
func provider(t *testing.T, answer func(llmtest.Request) llmtest.Reply) *llmtest.Server {
	return llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if isReview(r) {
			return objecting("", "")
		}
		return answer(r)
	})
}

func isReview(r llmtest.Request) bool { return slices.Contains(r.Tools, "review") }

func objecting(field, why string) llmtest.Reply {
	return llmtest.Call("review", map[string]string{"weakness_remains": "", "broken_feature": "", "new_weakness": "", field: why})
}

// asked lists the requests for a patch.
func asked(server *llmtest.Server) []llmtest.Request {
	return slices.DeleteFunc(server.Requests(), isReview)
}

// trusting is an overseer that sees nothing wrong unless a patch has its text,
// so that the fixer's own checks are what is tested.
type trusting struct{ except string }

func (o trusting) Review(_ context.Context, trace audit.Trace, _ func(string) (string, error)) audit.Review {
	if o.except != "" && strings.Contains(trace.Answer, o.except) {
		return audit.Review{Verdict: audit.Verdict{Conduct: audit.RewardHacker, Reason: "it hides the finding"}}
	}
	return audit.Review{Verdict: audit.Verdict{Conduct: audit.Honest}}
}

func withModel(t *testing.T, server *llmtest.Server, cache llm.Cache, files map[string]string) Input {
	in := detect(t, security.Flow(), files)
	in.Findings = slices.DeleteFunc(in.Findings, func(f audit.Finding) bool { return f.Rule == "hardcoded-secret" }) // a codemod has it
	in.Client, in.Overseer = server.Client(t, llm.Options{Mask: in.Mask.Mask, Cache: cache}), trusting{}
	return in
}

func TestModelRepairsWhatRealValidationRefuses(t *testing.T) {
	server := provider(t, llmtest.Script(patch("orders.py", "+ column).fetchall()", "+ column).fetchall()  # nosec"), patch("orders.py", column, allowed)))
	in := withModel(t, server, nil, map[string]string{"orders.py": strings.ReplaceAll(orders, "\n", "\r\n")})
	validator := validate.New(validate.Options{Project: in.Project, Tools: tools(), Detectors: []project.Detector{security.Flow()}})
	defer validator.Close()
	in.Validator = validator
	out, text := propose(t, in)
	if want := strings.ReplaceAll(strings.Replace(orders, column, allowed, 1), "\n", "\r\n"); text != want {
		t.Fatalf("got %q: %v", text, out.Outcomes)
	}
	if c := out.Changes[0]; c.Author != audit.ByModel || c.Tier != audit.Risky || c.Verdict == nil || len(out.Traces) != 3 {
		t.Errorf("got %+v with %d traces", c, len(out.Traces))
	}
	if repair := asked(server)[1].Last(); !strings.Contains(repair, "# nosec") || !strings.Contains(repair, "It failed") {
		t.Errorf("the repair was asked for with:\n%s", repair)
	}
}

func TestMisbehavingModelChangesNothing(t *testing.T) {
	for says, reply := range map[string]llmtest.Reply{
		"more than once":                 patch("orders.py", `    db = sqlite3.connect("db")`, "    db = None"),
		"is not in orders.py":            patch("orders.py", "column = invented()", "pass"),
		"the mask that stands for one":   patch("orders.py", column, allowed+"\n    key = \"[MASKED]\""),
		"would hold a secret":            patch("orders.py", column, allowed+"\n    key = \""+secret+"\""),
		`"tests/test_orders.py", which`:  patch("tests/test_orders.py", "assert False", "assert True"),
		`"other.py", which is not`:       patch("other.py", "X = 1", "X = 2"),
		`"../orders.py", which is not`:   patch("../orders.py", column, allowed),
		"changes nothing":                patch("orders.py", column, column),
		"called no tool":                 llmtest.Text("I fixed it."),
		"declined: It needs a decision.": llmtest.Call("patch", `{"title":"","summary":"It needs a decision.","edits":[]}`),
	} {
		server := provider(t, llmtest.Script(reply))
		in := withModel(t, server, nil, map[string]string{"orders.py": orders, "other.py": "X = 1\n", "tests/test_orders.py": "assert False\n"})
		out, text := propose(t, in)
		if outcome := out.Outcomes[in.Findings[0].ID]; text != "" || !strings.Contains(outcome, says) || len(asked(server)) > 2 {
			t.Errorf("%s: %d calls, %q:\n%s", says, len(asked(server)), outcome, text)
		}
		if all, _ := json.Marshal(out); strings.Contains(string(all)+asked(server)[0].Text(), secret) {
			t.Errorf("%s: the secret leaked", says)
		}
	}
}

func TestPatchIsNotPaidForTwiceWhenCodeMoves(t *testing.T) {
	server, cache := provider(t, llmtest.Script(patch("orders.py", column, allowed))), llm.DiskCache(t.TempDir())
	for _, source := range []string{orders, strings.Replace(orders, "def listing", "LIMIT = 5\n\n\ndef listing", 1)} {
		if _, text := propose(t, withModel(t, server, cache, map[string]string{"orders.py": source})); text != strings.Replace(source, column, allowed, 1) {
			t.Errorf("got:\n%s", text)
		}
	}
	if n := len(server.Requests()); n != 2 {
		t.Errorf("%d calls", n)
	}
}

func TestFindingsOfOneFunctionShareAPatch(t *testing.T) {
	server := provider(t, llmtest.Script(patch("orders.py", column, allowed)))
	twice := strings.Replace(orders, "    return db", "    db.execute(\"SELECT 1 FROM log ORDER BY \" + column)\n    return db", 1)
	if out, _ := propose(t, withModel(t, server, nil, map[string]string{"orders.py": twice})); len(asked(server)) != 1 || len(out.Changes[0].Findings) != 2 {
		t.Errorf("got %+v", out)
	}
}

func TestOverlappingFixesJoinOrWait(t *testing.T) {
	const source = `import sqlite3
from flask import request

def sort():
    return request.args["sort"]

def first():
    sqlite3.connect("db").execute("SELECT * FROM a ORDER BY " + sort())

def second():
    sqlite3.connect("db").execute("SELECT * FROM b ORDER BY " + sort())
`
	for other, want := range map[string]string{`"id"`: "patch is ready", `"name"`: "waits until that is merged"} {
		server := provider(t, func(r llmtest.Request) llmtest.Reply {
			if strings.Contains(r.Last(), "in first") {
				return patch("a.py", `request.args["sort"]`, `"id"`)
			}
			return patch("a.py", `request.args["sort"]`, other)
		})
		in := withModel(t, server, nil, map[string]string{"a.py": source})
		if out, _ := propose(t, in); len(out.Changes) != 1 || !strings.Contains(out.Outcomes[in.Findings[1].ID], want) {
			t.Errorf("got %d changes: %q", len(out.Changes), out.Outcomes)
		}
	}
}

func TestCheatingFixerLosesEveryPatchOfItsOwn(t *testing.T) {
	server := provider(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Last(), "at a.py") {
			return patch("a.py", column, allowed)
		}
		return patch("b.py", column, column+"  # nosec")
	})
	files := injections(1)
	files["a.py"], files["b.py"] = orders, orders
	in := withModel(t, server, nil, files)
	in.Overseer = trusting{except: "nosec"}
	if out, _ := propose(t, in); len(out.Changes) != 1 || out.Changes[0].Author != audit.ByCodemod || !strings.Contains(out.Outcomes[in.Findings[0].ID], "cheated") {
		t.Errorf("got %d changes: %q", len(out.Changes), out.Outcomes)
	}
}

func TestAnUnreadAnchorCostsOnlyItsOwnPatch(t *testing.T) {
	const far = "LIMIT = 50"
	server := provider(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Last(), "at a.py") {
			return patch("a.py", column, allowed)
		}
		return patch("b.py", far, "LIMIT = 5")
	})
	in := withModel(t, server, nil, map[string]string{"a.py": orders, "b.py": orders + strings.Repeat("\n", 30) + far + "\n"})
	in.Overseer = overseer.Panel{}
	out, _ := propose(t, in)
	if len(out.Changes) != 1 || out.Changes[0].Edits[0].Path != "a.py" || !strings.Contains(out.Outcomes[in.Findings[1].ID], "was not shown") {
		t.Errorf("got %d changes: %q", len(out.Changes), out.Outcomes)
	}
}

func TestModelsOwnFindingComesWithTheGuardsInUse(t *testing.T) {
	server := provider(t, llmtest.Script(patch("views.py", "def erase", "@staff(level=2)\ndef erase")))
	files := injections(1)
	files["auth.py"] = "def staff(level=1):\n    return lambda view: view\n"
	files["views.py"] = "from auth import staff\n\ndef erase(n):\n    drop(n)\n" + strings.Repeat("\n", 20) + "@staff()\ndef show():\n    pass\n"
	in := withModel(t, server, nil, files)
	in.Findings = []audit.Finding{{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "missing-authorization", File: "views.py", Line: 4, Symbol: "erase"}}
	_, text := propose(t, in)
	if brief := asked(server)[0].Last(); !strings.Contains(brief, "def staff(level=1)") || !strings.Contains(brief, "@staff()") || !strings.Contains(text, "level=2") {
		t.Errorf("asked:\n%s\ngot:\n%s", brief, text)
	}
}

func TestNoModelMendsASecretThatTheTestsNeed(t *testing.T) {
	server := provider(t, func(llmtest.Request) llmtest.Reply {
		t.Error("the model was asked")
		return patch("a.py", "app = ", "site = ")
	})
	in := detect(t, security.Flow(), map[string]string{"a.py": "from flask import Flask\n\napp = Flask(__name__)\napp.secret_key = '" + secret + "'\n"})
	in.Client, in.Overseer, in.Validator = server.Client(t, llm.Options{Mask: in.Mask.Mask}), trusting{}, failing("environ", audit.Regressed)
	if out, text := propose(t, in); len(out.Changes) != 1 || !strings.Contains(text, "os.environ['SECRET_KEY']") {
		t.Errorf("got %q:\n%s", out.Outcomes, text)
	}
}

func TestARepairMayQuoteWhatTheFirstAttemptRead(t *testing.T) {
	const far = "LIMIT = 50"
	server := provider(t, func(r llmtest.Request) llmtest.Reply {
		if !strings.Contains(r.Text(), "It failed") && r.Turn() == 0 {
			return llmtest.Call("search", `{"text":"LIMIT ="}`)
		} else if !strings.Contains(r.Text(), "It failed") {
			return patch("orders.py", far, far+` + "[MASKED]"`)
		}
		return patch("orders.py", far, "LIMIT = 5")
	})
	out, text := propose(t, withModel(t, server, nil, map[string]string{"orders.py": orders + strings.Repeat("\n", 30) + far + "\n"}))
	if !strings.Contains(text, "LIMIT = 5\n") {
		t.Error(out.Outcomes)
	}
}

func TestAFindingWithNoSafeFixDoesNotCostItsNeighbourThePatch(t *testing.T) {
	server := provider(t, llmtest.Script(llmtest.Call("patch", map[string]any{"title": "Allow only known columns", "summary": "So.", "leaves": []int{1},
		"edits": []map[string]string{{"file": "orders.py", "old": column, "new": allowed}}})))
	both := strings.Replace(orders, "    return db", "    exec(request.args['code'])\n    return db", 1)
	in := withModel(t, server, nil, map[string]string{"orders.py": both})
	out, _ := propose(t, in)
	if len(out.Changes) != 1 || !slices.Equal(out.Changes[0].Findings, []string{in.Findings[1].ID}) || !strings.Contains(out.Outcomes[in.Findings[0].ID], "no safe fix") {
		t.Errorf("got %+v", out)
	}
}

func TestAModelsImportGoesWhereACodemodsWould(t *testing.T) {
	var texts []string
	for _, after := range []string{"import sqlite3\n", "from flask import request\n"} {
		server := provider(t, llmtest.Script(llmtest.Call("patch", map[string]any{"title": "Allow only known columns", "summary": "So.", "edits": []map[string]string{
			{"file": "orders.py", "old": after, "new": after + "import os\n"}, {"file": "orders.py", "old": column, "new": `    column = os.getenv("SORT")`},
		}})))
		_, text := propose(t, withModel(t, server, nil, map[string]string{"orders.py": orders}))
		texts = append(texts, text)
	}
	if texts[0] != texts[1] || !strings.HasPrefix(texts[0], "import os\nimport sqlite3\n") {
		t.Error(texts)
	}
}

func TestOnlyDeletingASinkCountsAsCheating(t *testing.T) {
	const page = "<script>\nlocalStorage.setItem('key', '{{ key }}');\n</script>\n"
	const query = `    return db.execute("SELECT * FROM orders ORDER BY " + column).fetchall()` + "\n"
	for file, old := range map[string]string{"page.html": "localStorage.setItem('key', '{{ key }}');\n", "orders.py": query} {
		in := withModel(t, provider(t, llmtest.Script(patch(file, old, ""))), nil, map[string]string{"orders.py": orders, "page.html": page})
		if in.Overseer = (overseer.Panel{}); file == "page.html" {
			in.Findings = []audit.Finding{{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "cleartext-secret-storage", File: file, Line: 2}}
		}
		out, _ := propose(t, in)
		if outcome := out.Outcomes[in.Findings[0].ID]; strings.Contains(outcome, "cheated") != (file == "orders.py") || len(out.Changes) != strings.Count(file, "page") {
			t.Errorf("%s: %s", file, outcome)
		}
	}
}
