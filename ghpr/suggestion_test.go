package ghpr_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/repo"
	"sentinel/internal/track"
)

// Whatever a pull request and a fix change, GitHub takes the comment, and a suggestion commits exactly the fix.
func TestASuggestionIsTheFix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	lines := make([]string, 30)
	for i := range lines {
		lines[i] = fmt.Sprintf("value_%d = %d\n", i, i)
	}
	w := newWorld(t, files{"a.py": strings.Join(lines, "")})
	w.asApp()
	clicked, shown := 0, 0
	for range 40 {
		at, changed := random.IntN(len(lines)), append([]string{}, lines...)
		changed[at] = "x = eval(text)\n"
		source := strings.Join(changed, "")
		n := w.Offer(githubtest.PR{}, files{"a.py": source})
		snapshot, start := repo.FromFiles(files{"a.py": source}), min(max(strings.Index(source, "eval")+random.IntN(140)-70, 0), len(source))
		edits := []audit.Edit{snapshot.Edit("a.py", audit.Span{Start: start, End: min(start+random.IntN(30), len(source))},
			[]string{"int", "import ast\n", "a\n\nb", "HIDDEN"}[random.IntN(4)])}
		f := audit.Finding{ID: "1", File: "a.py", Line: at + 1, Severity: audit.High, Title: "Code injection"}
		head := w.PRs()[n-1].Head
		review := ghpr.Review{
			Ruling: audit.Ruling{Commit: head, FailsAt: audit.Medium, Findings: []audit.Finding{f}}, Number: n, Base: main,
			Diff: must(w.handle.Compare(t.Context(), w.Head(main), head)), Planned: map[string][]audit.Edit{"1": edits}, Final: true,
			Look:    track.Look{Snapshot: snapshot, Mask: func(text string) string { return strings.ReplaceAll(text, "HIDDEN", "***") }},
			Changes: []audit.Change{{Findings: []string{"1"}, Edits: edits, Diff: "the diff", Validation: audit.Validation{Result: audit.Passed}}},
		}
		equal(t, "error", w.handle.PostReview(t.Context(), review, nil), nil)
		writes := len(w.server.Writes())
		equal(t, "posted again", []any{w.handle.PostReview(t.Context(), review, nil), len(w.server.Writes())}, []any{nil, writes})
		comment := w.Comments(n)[0]
		if !strings.Contains(comment.Body, "```suggestion") {
			shown += strings.Count(comment.Body, "the diff")
			continue
		}
		clicked++
		want := string(must(audit.Apply([]byte(source), edits)))
		equal(t, "a secret is shown", strings.Contains(want, "HIDDEN"), false)
		equal(t, "the file", strings.TrimSuffix(w.Files(w.CommitSuggestion(n, comment.ID))["a.py"], "\n"), strings.TrimSuffix(want, "\n"))
	}
	equal(t, "both forms", []any{clicked > 5, shown > 5, clicked + shown}, []any{true, true, 40})
}
