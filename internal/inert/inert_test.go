package inert

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestForeignTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Terminal("a\x1b[2Jb\r\nc\rd\u202ee\tf"), "a\ufffd[2Jb\nc\ufffdd\ufffde\tf"},
		{Line("a\n  b\u009b"), "a b\ufffd"},
		{Clip("größer", 4), "grö…"},
		{Clip("größer", 6), "größer"},
		{Markdown("ask @ann about #12 and GH-3"), "ask \\@\u200bann about \\#\u200b12 and GH\u200b-3"},
		{Markdown("![x](https://a.test) <img> www.a.test"), "\\!\\[x\\](https\u200b://a.test) \\<img\\> www\u200b.a.test"},
		{Markdown("use `a_b` not `@c"), "use `a_b` not &#96;\\@\u200bc"},
		{Markdown("`a``<b>`"), "`a`&#96;\\<b\\>&#96;"},
		{Markdown("\\`<b>`"), "\\\\`<b>`"},
		{Code("a`b"), "`` a`b ``"},
		{Cell(Code("a|b")), "`a\\|b`"},
		{Block("diff", "```\n@ann\n"), "````diff\n```\n@ann\n````\n"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("a `b` @c\n<d>\x1b")
	f.Fuzz(func(t *testing.T, text string) {
		out := Markdown(text)
		if !utf8.ValidString(out) || strings.ContainsAny(out, "\n\r\x1b") || strings.Contains(out, "``") {
			t.Fatalf("%q became %q", text, out)
		}
		for i, part := range strings.Split(out, "`") {
			if i%2 == 0 && strings.Count(part, "<") != strings.Count(part, `\<`) {
				t.Fatalf("%q became %q, with a tag outside code", text, out)
			}
		}
	})
}
