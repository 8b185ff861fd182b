package fixer

import (
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/llm/llmtest"
	"sentinel/validate"
)

func TestAFixForForgedRequestsMayChangeThePageThatSendsThem(t *testing.T) {
	const link, form = `<a href="/leave">Leave</a>`, `<form method="post" action="/leave"><button>Leave</button></form>`
	files := map[string]string{
		"orders.py": orders, "templates/account.html": link + "\n", "templates/about.html": "<p>About</p>\n",
		"app.py": `from flask import Flask, render_template, session

app = Flask(__name__)


@app.get("/leave")
def leave():
    session.clear()
    return ""


@app.get("/")
def home():
    return render_template("account.html") + render_template("about.html")
`}
	for rule, patched := range map[string]bool{"missing-csrf-protection": true, "business-logic": false} {
		server := provider(t, llmtest.Script(llmtest.Call("patch", map[string]any{"title": "Leave by POST", "summary": "So.", "edits": []map[string]string{
			{"file": "app.py", "old": `get("/leave")`, "new": `post("/leave")`}, {"file": "templates/account.html", "old": link, "new": form}}})))
		in := withModel(t, server, nil, files)
		f := audit.Finding{ID: "own", Analyst: audit.Security, ByModel: true, Rule: rule, CWE: map[bool][]int{true: {352}, false: {840}}[patched]}
		in.Project.Place(&f, "app.py", in.Project.Index.Module("app.py").Tree().LineSpan(8))
		validator := validate.New(validate.Options{Project: in.Project, Tools: tools()})
		in.Findings, in.Validator = []audit.Finding{f}, validator
		out, _ := propose(t, in)
		validator.Close()
		brief := asked(server)[0].Last()
		if (len(out.Changes) == 1) != patched || strings.Contains(brief, link) != patched || strings.Contains(brief, "templates/about.html") || !strings.Contains(brief, "def home") {
			t.Errorf("%s: %s\n%s", rule, out.Outcomes["own"], brief)
		}
	}
}

func TestAModelDoesNotRewriteAMigration(t *testing.T) {
	server := provider(t, llmtest.Script(patch("orders.py", column, allowed)))
	in := withModel(t, server, nil, map[string]string{"orders.py": orders, "shop/migrations/0002_admin.py": "ROWS = ['admin']\n"})
	in.Findings = []audit.Finding{{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "hardcoded-secret", File: "shop/migrations/0002_admin.py", Line: 1}}
	if out, _ := propose(t, in); len(server.Requests()) > 0 || !strings.Contains(out.Outcomes["own"], "needs a new one") {
		t.Error(out.Outcomes)
	}
}

func TestTheReviewerSeesWhereLinesWereDeleted(t *testing.T) {
	page := strings.Repeat("<p>Above</p>\n", 30) + "<script>{{ code }}</script>\n<p>Next</p>\n" + strings.Repeat("<p>Below</p>\n", 30)
	server := provider(t, llmtest.Script(patch("templates/a.html", "<script>{{ code }}</script>\n", "")))
	in := withModel(t, server, nil, map[string]string{"orders.py": orders, "templates/a.html": page})
	in.Findings = []audit.Finding{{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "xss", File: "templates/a.html", Line: 31}}
	propose(t, in)
	if _, patched, _ := strings.Cut(server.Requests()[1].Last(), "with the patch applied"); !strings.Contains(patched, "<p>Above</p>\n<p>Next</p>") {
		t.Error(patched)
	}
}

func TestAFixMayChangeTheFormThatItsHandlerRenders(t *testing.T) {
	for form, cwe := range map[string][]int{`<form method="post">`: {352}, `<div>`: {620, 352}} {
		server := provider(t, llmtest.Script(llmtest.Call("patch", map[string]any{"summary": "None."})))
		in := withModel(t, server, nil, map[string]string{
			"app.py": "from flask import Flask, render_template\napp = Flask(__name__)\n\n@app.post('/change')\ndef change():\n    return render_template('own.html')\n" +
				"\n@app.post('/other')\ndef other():\n    return render_template('other.html')\n",
			"templates/own.html": form + "\n", "templates/other.html": form + "\n", "orders.py": orders,
		})
		f := audit.Finding{ID: "own", Analyst: audit.Security, ByModel: true, Rule: "weak-password-reset", CWE: cwe}
		in.Project.Place(&f, "app.py", in.Project.Index.Module("app.py").Tree().LineSpan(5))
		in.Findings = []audit.Finding{f}
		propose(t, in)
		if brief := server.Requests()[0].Last(); !strings.Contains(brief, "Files open to you: app.py, templates/own.html\n") {
			t.Errorf("%v:\n%s", cwe, brief)
		}
	}
}
