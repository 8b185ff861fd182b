package fixer

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/repo"
	"sentinel/internal/saved"
)

const secret = "q7Vd2mZx9LkP4tRw8NcB5hYs"

func shown(stored string) string {
	return mask.New(secret).Mask(strings.ReplaceAll(repo.Text([]byte(stored)), "\r\n", "\n"))
}

// patched applies a pair of snippets to a stored file.
func patched(t *testing.T, stored, old, next string) (string, error) {
	t.Helper()
	replacements, err := shownFile{"a.py", shown(stored), saved.Open([]byte(stored))}.replace(old, next)
	var edits []audit.Edit
	for _, r := range replacements {
		edits = append(edits, audit.Edit{Hash: audit.Hash([]byte(stored)), Start: r.Start, End: r.End, Text: []byte(r.text)})
	}
	after, applyErr := audit.Apply([]byte(stored), edits)
	if applyErr != nil {
		t.Fatalf("%q to %q in %q: %v", old, next, stored, applyErr)
	}
	return string(after), err
}

func TestSnippets(t *testing.T) {
	key := `get(url, key="` + secret + `", verify=False)` + "\n"
	for name, c := range map[string]struct{ stored, old, next, want, refused string }{
		"CRLF and BOM":      {stored: "\ufeffa = 1\r\nb = 2\r\n", old: "a = 1\nb = 2", next: "import c\na = 1\nb = 3", want: "\ufeffimport c\r\na = 1\r\nb = 3\r\n"},
		"mixed line ends":   {stored: "a\nb\r\nc\n", old: "a\nb\nc", next: "A\nb\nC", want: "A\nb\r\nC\n"},
		"no last newline":   {stored: "a\nb", old: "b", next: "b\nc", want: "a\nb\nc"},
		"Latin-1":           {stored: "f('\xe9', 1)\n", old: "f('\ufffd', 1)", next: "f('\ufffd', 2)", want: "f('\xe9', 2)\n"},
		"UTF-8 in Latin-1":  {stored: "f('\xe9', 1)\n", old: "1)", next: "'é')", refused: "must be ASCII"},
		"shared first byte": {stored: "'é'\n", old: "'é'", next: "'è'", want: "'è'\n"},
		"ambiguous":         {stored: "run(x)\nrun(x)\n", old: "run(x)", next: "run(y)", refused: "more than once"},
		"overlapping twice": {stored: "a\na\na\n", old: "a\na", next: "b", refused: "more than once"},
		"absent":            {stored: "a\n", old: "b", next: "c", refused: "is not in a.py"},
		"empty":             {stored: "a\n", old: "", next: "c", refused: "is empty"},
		"beside a mask":     {stored: key, old: `"[MASKED]", verify=False`, next: `"[MASKED]", verify=True`, want: strings.Replace(key, "False", "True", 1)},
		"mask removed":      {stored: key, old: `key="[MASKED]"`, next: `key=env["K"]`, want: "get(url, key=env[\"K\"], verify=False)\n"},
		"mask copied":       {stored: key, old: `verify=False`, next: `token="[MASKED]"`, refused: "mask"},
		"mask moved":        {stored: key, old: `get(url, key="[MASKED]", verify=False)`, next: `put(url, key="[MASKED]")`, refused: "mask"},
		"mask cut":          {stored: key, old: `[MASKED]`, next: `[MASK]`, refused: "mask"},
	} {
		got, err := patched(t, c.stored, c.old, c.next)
		if c.refused == "" && (err != nil || got != c.want) || c.refused != "" && (err == nil || !strings.Contains(err.Error(), c.refused)) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// Whatever is accepted has the effect that the model saw, and never writes a mask.
func TestAcceptedSnippetsMeanWhatTheyShowed(t *testing.T) {
	random, masker := rand.New(rand.NewPCG(4, 2)), mask.New(secret)
	text := func(n int, words ...string) (s string) {
		for range n {
			s += words[random.IntN(len(words))]
		}
		return s
	}
	accepted := 0
	for range 3000 {
		plain := "top\n" + text(12, "a", "bc", "é", " ", "\n", "("+secret+")")
		shown := []rune(masker.Mask(plain))
		start := random.IntN(len(shown))
		end := start + random.IntN(len(shown)-start+1)
		old := string(shown[start:end])
		next := text(3, old, "x", "è", "\n", "")
		got, err := patched(t, strings.ReplaceAll(plain, "\n", text(1, "\n", "\r\n")), old, next)
		if err != nil {
			continue
		}
		accepted++
		want := string(shown[:start]) + next + string(shown[end:])
		if masker.Mask(strings.ReplaceAll(got, "\r\n", "\n")) != want || strings.Contains(got, mask.Mark) {
			t.Fatalf("%q to %q in %q gave %q", old, next, plain, got)
		}
	}
	if accepted < 500 {
		t.Errorf("only %d were accepted", accepted)
	}
}

func TestEditsAreCutAroundSecrets(t *testing.T) {
	before := `run("login ` + secret + `", shell=True)`
	snapshot := repo.FromFiles(map[string]string{"a.py": before})
	p := &proposer{Input: Input{Project: &project.Project{Snapshot: snapshot}, Mask: mask.New(secret)}}
	rewrite := func(text string) ([]audit.Edit, error) {
		return p.withoutSecrets([]audit.Edit{snapshot.Edit("a.py", audit.Span{End: len(before)}, text)})
	}
	want := `run(["login", "` + secret + `"])`
	edits, err := rewrite(want)
	if got, _ := audit.Apply([]byte(before), edits); err != nil || string(got) != want || p.Mask.Holds(string(edits[0].Text)+string(edits[1].Text)) {
		t.Errorf("got %q from %v, %v", got, edits, err)
	}
	for _, text := range []string{`run("[MASKED]")`, want + " # " + secret} {
		if edits, err := rewrite(text); err == nil {
			t.Errorf("%q was kept as %v", text, edits)
		}
	}
}

// FuzzSnippets holds any file and any pair of snippets to a refusal, or to the effect that the model saw.
func FuzzSnippets(f *testing.F) {
	f.Add("\ufeffa = 1\r\nb = 2\r\n", "a = 1\nb", "c = 1\nd")
	f.Add("f('\xe9', 1)\n", "1)", "2)")
	f.Add("get(key='"+secret+"', verify=False)", "]', verify=False", "]'")
	f.Fuzz(func(t *testing.T, stored, old, next string) {
		got, err := patched(t, stored, old, next)
		if err != nil || !utf8.ValidString(old+" "+next) { // snippets arrive as JSON
			return
		}
		if strings.Count(got, mask.Mark) > strings.Count(stored, mask.Mark) {
			t.Fatalf("a mask was written: %q", got)
		}
		plain := strings.NewReplacer("\r", "", "\ufeff", "", secret, mask.Mark).Replace
		if want := strings.Replace(shown(stored), old, next, 1); utf8.ValidString(stored) && plain(got) != plain(want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
