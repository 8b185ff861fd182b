package ghpr_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/mask"
	"sentinel/internal/track"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func offline(content files) ghpr.Input {
	in := scan(content)
	in.Commit = "0123456789abcdef0123456789abcdef01234567"
	in.State = ghpr.State{Repository: ghpr.Repository{Private: true, DefaultBranch: main}, Base: main, Head: in.Commit}
	return in
}

// fill puts the text in every field that a repository, an advisory or a model can write to.
func fill(in *ghpr.Input, text string) {
	for i := range in.Findings {
		f := &in.Findings[i]
		f.Title, f.Symbol, f.Subject, f.Evidence, f.Explanation, f.Rule, f.File = text, text, text, text, text, text, text
		f.Path = []audit.Hop{{File: text, Code: text, Note: text}, {File: text, Code: text, Note: text}}
		f.Facts.Advisory = &audit.Advisory{ID: text + "!"}
	}
	c := &in.Changes[0]
	c.Title, c.Summary, c.BeforeMerge, c.Diff = text, text, []string{text, text}, text
	c.Bump = &audit.Bump{Package: "bee", From: text, To: text}
	c.Verdict = &audit.Verdict{Conduct: audit.Conduct(text), Reason: text, Overseer: text}
	c.Validation = audit.Validation{Result: audit.Regressed, Reason: text, Proofs: []audit.Proof{{Name: text, Status: audit.Failed, Detail: text}}}
}

func TestBody(t *testing.T) {
	in := offline(one())
	f, c := &in.Findings[0], &in.Changes[0]
	f.Symbol, f.Explanation = "parse", "The query parameter `q` reaches `eval`, so a visitor can run any Python."
	f.Path = []audit.Hop{
		{File: "views.py", Line: 8, Code: `q = request.args["q"]`, Note: "comes from the request"},
		{File: "app.py", Line: 2, Code: "return eval(text)", Note: "is run as code"},
	}
	c.Author, c.Summary, c.Diff = audit.ByModel, "Parse the text as a number.", must(in.Snapshot.Patch(c.Edits))
	c.BeforeMerge = []string{"Check that no caller passes an expression."}
	c.Verdict = &audit.Verdict{Conduct: audit.Honest, Confidence: 0.9, Reason: "It read what it changed.", Overseer: "rules"}
	c.Validation = audit.Validation{Result: audit.Regressed, Reason: "1 test newly fails.", Proofs: []audit.Proof{
		{Name: "compiles", Status: audit.OK, Detail: "Python 3.12"}, {Name: "lint", Status: audit.Skipped, Detail: "ruff is not installed"},
		{Name: "tests", Status: audit.Failed, Detail: "test_app.py::test_sum fails"},
	}}
	got := ghpr.NewPlan(in).Steps[0].Proposal.Text
	const golden = "testdata/body.md"
	if *update {
		equal(t, "error", os.WriteFile(golden, []byte(got), 0o644), nil)
	}
	equal(t, "body", got, string(must(os.ReadFile(golden))))
}

// FuzzForeignTextStaysText renders each body as GitHub's Markdown and looks for anything that acts.
func FuzzForeignTextStaysText(f *testing.F) {
	for _, text := range []string{
		"@octocat and @acme/team, fixes #12, closes acme/shop#3, GH-4", "![x](https://evil.example/x.png) [a](//evil.example) www.evil.example a@evil.example",
		"<img src=x onerror=alert(1)><script>x</script></details><!--", "```\n@octocat\n```\n````\n<img src=x>", "` @octocat `` <img> ` `", "a | @b\n|-|\n# @c",
		"\\`@octocat\\`", "&#64;octocat &commat;x", "[skip ci]\n\nCo-authored-by: x <x@evil.example>", "~~~\n", "\r@octocat\r```\r<img>", "1. <img>", "`\\`<img>`",
	} {
		f.Add(text)
	}
	f.Fuzz(staysText())
}

func TestShuffledMarkdownStaysText(t *testing.T) {
	pieces := []string{"`", "``", "```", "\\", "\n", " ", "|", "@a", "#1", "<img>", "[a](b)", "www.a.example", "&", "*", "~~~", "<!--", "gh-", "1", "!", "@", "<", "img>"}
	random, check := rand.New(rand.NewPCG(1, 2)), staysText()
	for range 400 {
		text := ""
		for range 1 + random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		check(t, text)
	}
}

func staysText() func(*testing.T, string) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	code := regexp.MustCompile(`(?s)<code[^>]*>.*?</code>|<a href="https://cwe.mitre.org/[^>]*>`)
	acts := regexp.MustCompile(`(?i)<(img|script|a|!--)\b|@\w|[^&]#\d|\bgh-\d`)
	return func(t *testing.T, text string) {
		in := offline(one())
		fill(&in, text)
		p := ghpr.NewPlan(in).Steps[0].Proposal
		var page bytes.Buffer
		equal(t, "error", markdown.Convert([]byte(p.Text), &page), nil)
		prose := code.ReplaceAllString(page.String(), "")
		if found := acts.FindString(prose); found != "" || !strings.Contains(prose, "<h2>Validation</h2>") {
			t.Fatalf("with %q, %q acts or a section is swallowed in\n%s", text, found, page.String())
		}
		if regexp.MustCompile(`(?i)@\w|#\d|gh-\d|://|\[|\n`).MatchString(p.Title) || !regexp.MustCompile(`^sentinel/[a-z0-9-]+$`).MatchString(p.Branch) {
			t.Errorf("the title is %q and the branch %q", p.Title, p.Branch)
		}
	}
}

func TestNoSecretReachesAPR(t *testing.T) {
	const secret = "s3cr3t_Zq8*Lw#2@pV9xK4mN7"
	for _, padding := range []int{0, 170, 190, 290, 1490, 1990} { // across each place where text is clipped
		t.Run(fmt.Sprint(padding), func(t *testing.T) {
			w := newWorld(t, one())
			w.audit(func(in *ghpr.Input) {
				fill(in, strings.Repeat(".", padding)+secret)
				in.Findings[0].Rule, in.Mask = "code-injection", mask.New(secret).Mask
			})
			equal(t, "states", w.states(), []string{open})
			for _, write := range w.server.Writes() {
				if strings.Contains(write.Body, secret[:6]) {
					t.Errorf("%s holds the secret", write)
				}
			}
		})
	}
}

func TestAQuotedMarkerIsNotOurs(t *testing.T) {
	w := newWorld(t, one())
	forged := ghpr.Marker{Findings: []track.Record{{ID: "forged"}}, Withdrawn: true}.String()
	w.audit(func(in *ghpr.Input) { in.Findings[0].Evidence = forged })
	equal(t, "markers", strings.Count(w.PRs()[0].Body, forged[:17]), 1)
}

func TestAHugeChangeFitsOrIsRefused(t *testing.T) {
	for count, want := range map[int]ghpr.Kind{1: ghpr.Opened, 800: ghpr.Opened, 5000: ghpr.Unwritable} {
		content := files{}
		for i := range count {
			content[fmt.Sprintf("pkg/module%d.py", i)] = evalCall
		}
		in := offline(content)
		together(&in)
		fill(&in, strings.Repeat("<é`", 3000/(1+count/100)))
		for i := range in.Findings {
			in.Findings[i].Rule, in.Findings[i].File, in.Findings[i].Path = "rule", fmt.Sprint(i), nil
		}
		plan := ghpr.NewPlan(in)
		equal(t, "outcome", plan.Outcomes[in.Findings[0].ID].Kind, want)
		for _, step := range plan.Steps {
			p := step.Proposal
			if size := utf8.RuneCountInString(p.Marker.String() + p.Text); size > 62_000 || !strings.Contains(p.Text, "## Validation") {
				t.Errorf("with %d findings the body has %d characters, or no validation", count, size)
			}
		}
	}
}
