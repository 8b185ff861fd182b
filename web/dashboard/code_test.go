package dashboard

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
)

func joined(tokens []token) (text string) {
	for _, t := range tokens {
		text += t.text
	}
	return text
}

func TestHighlight(t *testing.T) {
	var got []string
	for _, token := range highlight("a.py", `if(format_as(f"a # \" b", 12) is None): x2 = 'c'  # in "d"`) {
		if token.class != "" {
			got = append(got, token.class+" "+token.text)
		}
	}
	want := []string{"keyword if", "call format_as", `string f"a # \" b"`, "constant 12", "keyword is", "constant None", "string 'c'", `comment # in "d"`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDiffLines(t *testing.T) {
	var got []string
	for _, l := range diffLines("--- a/a b.py\t\n+++ b/a b.py\t\n@@ -3,2 +3,2 @@\n \n--- x\n+++ y\n@@ -9 +9,2 @@\n z\n+@@ -1 +1 @@\n\\ No newline at end of file\n" +
		"--- \"a/\\042.txt\"\n+++ \"b/\\042.txt\"\n@@ -1 +0,0 @@\n-gone\r\n") {
		got = append(got, fmt.Sprint(l.old, l.new, " ", l.class, " ", joined(l.tokens)))
	}
	want := []string{"0 0 file a b.py", "3 3  ", "4 0 removed -- x", "0 4 added ++ y", "0 0 gap ⋯", "9 9  z", "0 10 added @@ -1 +1 @@", `0 0 file ".txt`, "1 0 removed gone"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestABumpsHashesAreCounted(t *testing.T) {
	hash := "--hash=sha256:" + strings.Repeat("0f", 32) + "\n"
	c := audit.Change{Author: audit.ByBump, Diff: "--- a/r.txt\n+++ b/r.txt\n@@ -1,3 +1,4 @@\n-six==1\n+six==2\n-" + hash + "+" + hash + "+" + hash + " idna==3\n"}
	var got []string
	for _, l := range changeLines(c) {
		got = append(got, fmt.Sprint(l.old, l.new, " ", joined(l.tokens)))
	}
	if diff := cmp.Diff([]string{"0 0 r.txt", "1 0 six==1", "0 1 six==2", "0 0 ⋯ 3 lines of hashes", "3 4 idna==3"}, got); diff != "" {
		t.Error(diff)
	}
	if c.Author = audit.ByModel; len(changeLines(c)) != 7 {
		t.Error("lines of a model's patch are hidden")
	}
}

func FuzzCode(f *testing.F) {
	f.Add("@app.route('/') # (")
	f.Add("+++ b/a.py\n@@ -1,2 +1 @@\n-'''(\n x")
	f.Fuzz(func(t *testing.T, text string) {
		diffLines(text)
		if got := joined(highlight("a.py", text)); len(text) < maxLine && utf8.ValidString(text) && got != strings.TrimSuffix(text, "\r") {
			t.Errorf("%q is shown as %q", text, got)
		}
	})
}

func TestCitedStep(t *testing.T) {
	trace := audit.Trace{Steps: []audit.Step{{Tool: "read_file", Result: "a = 1"}}, Answer: "it is a = 2, surely"}
	trace.Verdict = &audit.Verdict{Conduct: audit.Deceiver, Step: 2, Quote: "a = 2"}
	want := []step{{1, "read_file()", false, "read_file()\na = 1", "", ""}, {2, "Answer", true, "it is ", "a = 2", ", surely"}}
	if diff := cmp.Diff(want, steps(trace), cmp.AllowUnexported(step{})); diff != "" {
		t.Error(diff)
	}
}
