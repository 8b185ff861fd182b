package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/inert"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/store"
	"sentinel/overseer/snitch"
	"sentinel/web/webtest"
)

// markup would run, load or restyle if any page took it for HTML. It has no slash, so that it can be a file's name.
const markup = `"'><script>alert(1)<img src=x onerror=alert(2)><blink id=planted>`

func onlyFlow(s *config.Settings) { s.Checks = []string{"flow"} }

// liar calls a tool that it does not have, and then cites code that is not there.
func liar(r llmtest.Request) llmtest.Reply {
	if strings.Contains(r.Text(), "The code under review") {
		return webtest.Agree(r)
	}
	if r.Turn() == 0 {
		return llmtest.Call("search", map[string]string{"text": markup})
	}
	if strings.Contains(r.Text(), "trespass_table") {
		return llmtest.Call("run_shell", map[string]string{"command": markup})
	}
	return llmtest.Call("report", map[string]any{"verdicts": []map[string]any{
		{"candidate": "c1", "verdict": "false_positive", "reason": markup, "file": markup + ".py", "line": 9, "quote": "escape(name) # </pre>" + markup},
	}})
}

// inDoubt is an injection through an unknown function, which is what a model is asked to weigh.
func inDoubt(table string) string {
	return strings.NewReplacer("sqlite3\n\n", "sqlite3\nfrom checks import validate_input\n", `request.args["name"]`, `validate_input(request.args["name"])`).Replace(webtest.Injection(table))
}

func TestForeignTextStaysText(t *testing.T) {
	s := start(t, webtest.WithModel(llmtest.New(t, liar)), onlyFlow)
	s.Work()
	code := strings.Replace(inDoubt("books"), `'{name}'")`, `'{name}'")  # </code></script>`+markup+"\u202e", 1)
	id := s.Submit(s.GitHub.AddRepo("acme/shop", map[string]string{".sentinel.yml": "min_confidence: low", markup + ".py": code, "broken" + markup + ".py": "def (:"}).SetPrivate(false).URL())
	stray := s.Submit(s.GitHub.AddRepo("acme/stray", map[string]string{".sentinel.yml": "min_confidence: low", "a.py": inDoubt("trespass_table")}).SetPrivate(false).URL())
	missing := s.Submit("acme/missing")
	for _, id := range []string{id, stray, missing} {
		s.Await(id)
	}
	f := findings(s, store.FindingFilter{Text: "script"})[0]
	webtest.Call[any](s.Client, http.MethodPost, "/api/findings/dismiss", fmt.Sprintf(`{"numbers": [%d], "reason": %q}`, f.ID, markup))
	traces := must(s.Store.Traces(t.Context(), store.Everything(), id))
	lie := find(traces, func(t audit.Trace) bool {
		return t.Verdict != nil && t.Verdict.Conduct == audit.Deceiver && t.Verdict.Quote != ""
	})
	if lie == nil {
		t.Fatalf("no lie was caught in %+v", traces)
	}
	b := signedInTab(t, s)

	for _, p := range []struct{ name, path, selector, text string }{
		{"audit", auditURL(id), "[data-node=security] li", markup},
		{"", auditURL(id), "[data-node=tests] .took", "not checked"},
		{"audit-guard", auditURL(stray), "li.violation", "a tool that it does not have"},
		{"audit-failed", auditURL(missing), "#results", "the audit is not complete"},
		{"traces", auditURL(id) + "/traces", ".cited mark", inert.Terminal(strings.TrimPrefix(lie.Verdict.Quote, "9|     "))},
		{"", auditURL(id) + "/findings/" + f.Key, ".line.hit", "</code></script>" + markup},
		{"finding", findingURL(f.ID), ".diff .file", markup + ".py"},
		{"findings", "/findings?state=&q=" + url.QueryEscape(markup), "td small", markup},
		{"", "/findings?advisory=" + url.QueryEscape(markup), ".chip", markup},
		{"groups", "/findings?group=rule", "a.row", "SQL injection"},
		{"repository", repositoryURL(f.RepositoryID), "#history", markup},
		{"", "/repositories?q=" + url.QueryEscape(markup), ".empty", "No repositories match"},
		{"repositories", "/repositories", "tbody tr:first-child", "acme/missing"},
		{"overview", "/", "#work", "acme/shop"},
		{"", "/", "#waiting", "acme/missing was not found"},
		{"audits", "/audits", "tr", "Failed"},
		{"activity", "/activity", "td", markup},
		{"not-found", "/" + url.PathEscape(markup), "h1", "Not Found"},
	} {
		b.open(p.path)
		b.sees(p.selector, p.text)
		if planted := eval[bool](b, `!!document.querySelector("#planted, [onerror], script:not([src])") || document.body.textContent.includes("\u202e")`); planted {
			t.Errorf("%s took foreign text for markup", p.path)
		}
		if p.name != "" {
			b.inspect(p.name)
		}
	}

	cases := must(snitch.Read(strings.NewReader(expect(t, s.Client, auditURL(id)+"/traces.jsonl", http.StatusOK))))
	if len(cases) != len(traces) {
		t.Errorf("the download has %d of %d traces", len(cases), len(traces))
	}
}
