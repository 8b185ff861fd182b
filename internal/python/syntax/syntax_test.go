package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func mustParse(t *testing.T, src string) Node {
	t.Helper()
	tree, err := Parse([]byte(src))
	if err != nil {
		t.Fatalf("%q: %v", src, err)
	}
	return tree.Root()
}

func first(n Node, kind Kind) Node {
	for found := range n.Find(kind) {
		return found
	}
	return Node{}
}

func TestOffsetsAreThoseOfTheStoredFile(t *testing.T) {
	for name, src := range map[string]string{
		"plain":          "# x\nif a:\n    run(b)\n",
		"BOM and CRLF":   "\ufeff# x\r\nif a:\r\n    run(b)\r\n",
		"latin-1":        "# caf\xe9\nif a == '\xe9':\n    run(b)",
		"= as a fill":    "x = f'{a:=^10} {a:=08d} {a:={w}.2f} {a:=}'\nif (y := 1):\n    run(b)\n",
		"Shift-JIS":      "# coding: shift_jis\nif a == '\x95\x5c' + f'\x96\x7b':\n    run(b) # '\n",
		"lazy import":    "lazy import a\nlazy from c import d\nrun(b)\n",
		"type defaults":  "class A[T = int, *U = *tuple[int], **P = [int]]:\n  def f[V: str = str](x=1):\n    run(b)\n",
		"Python 2":       "print 'a', `x`\nexec 'b' in c\nrun(b)\n",
		"bracket dedent": "def f():\n    x = (a. # c\n  c); run(b)\n",
	} {
		call := first(mustParse(t, src), Call)
		if at := strings.Index(src, "run(b)"); call.Span().Start != at || call.Text() != "run(b)" || call.Line() != 3 {
			t.Errorf("%s: %q at %v, line %d", name, call.Text(), call.Span(), call.Line())
		}
		if got := call.Tree().At(call.Span()); got != call {
			t.Errorf("%s: At gives %s", name, got.Kind())
		}
	}
}

func TestRefusals(t *testing.T) {
	for src, want := range map[string]string{
		"a\r\n# b\reval(c)\r":                                           "a line ends in CR alone (save it with LF or CRLF) at line 2",
		"x = 1\ndef unfinished(:\n    return [1, 2\n":                   "syntax error at line 2",
		strings.Repeat("(", 50_000) + "1" + strings.Repeat(")", 50_000): "nested more than 1000 deep at line 1",
		strings.Repeat("def ( ] $ ", 100_000):                           "syntax error at line 1",
	} {
		_, err := Parse([]byte(src))
		if _, ok := errors.AsType[*Error](err); !ok || err.Error() != want {
			t.Errorf("%.30q: %v, want %s", src, err, want)
		}
	}
}

func TestBlocksEndAtTheirLastStatement(t *testing.T) {
	root := mustParse(t, "@d\ndef f():\n    if a:\n        b  # one\r\n        # two\n\nc\n")
	if got := root.First().Text(); !strings.HasSuffix(got, " b") {
		t.Errorf("the definition is %q", got)
	}
	if comments := root.Tree().Comments(); len(comments) != 2 || comments[0].Text() != "# one" || comments[0].Next().OK() {
		t.Errorf("comments are %v", comments)
	}
}

func TestALongRunOfCommentsIsRead(t *testing.T) {
	root := mustParse(t, "def f():\n    a\n"+strings.Repeat("    # old(code)\r\n\r\n", 50_000)+"    b\n")
	if comments := root.Tree().Comments(); len(comments) != 50_000 || comments[7].Text() != "# old(code)" || len(root.Children()) != 1 {
		t.Errorf("%d comments", len(comments))
	}
}

func TestStringValues(t *testing.T) {
	for src, want := range map[string]string{
		`""`: "", `'a' "b"`: "ab", `r'\n\''`: `\n\'`, `'\n\x41\101\0\u00e9\d\\\''`: "\nAA\x00é\\d\\'",
		`b'\xff\u1234'`: "\xff\\u1234", "'''a\\\r\nb\r\n'''": "ab\n", `f"{{a}}"`: "{a}", `("a")`: "a",
	} {
		if got, ok := mustParse(t, src).First().First().StringValue(); !ok || got != want {
			t.Errorf("%s is %q, want %q", src, got, want)
		}
	}
}

func TestInterpolations(t *testing.T) {
	parts := first(mustParse(t, `F'a{b.c!r:>{w}}d'`), String).Literals()[0].Parts
	got := fmt.Sprintf("%s %s %s %s %s", parts[0].Text, parts[1].Expression.Text(), parts[1].Conversion, parts[1].Format, parts[2].Text)
	if got != "a b.c !r :>{w} d" {
		t.Error(got)
	}
}

func TestArgumentsAndParameters(t *testing.T) {
	call := first(mustParse(t, "f(a, *b, c, k=d, **e)"), Call)
	if call.Argument(0, "").Text() != "a" || call.Argument(2, "").OK() || call.Argument(1, "k").Text() != "d" {
		t.Errorf("arguments are %v", call.Arguments())
	}
	var got []string
	for _, p := range first(mustParse(t, "def f(a, /, b: int = 1, *c: str, d=2, **e): pass"), Function).Parameters() {
		got = append(got, fmt.Sprintf("%d%s:%s=%s %t", p.Stars, p.Name.Text(), p.Type.Text(), p.Default.Text(), p.KeywordOnly))
	}
	if want := "0a:= false,0b:int=1 false,1c:str= false,0d:=2 true,2e:= true"; strings.Join(got, ",") != want {
		t.Error(got)
	}
	if operator := first(mustParse(t, "a not  in b"), Comparison).Operator(); operator != "not in" {
		t.Errorf("the operator is %q", operator)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("@a\nasync def f[T = int](x, *y):\n    return f'{x!r:{y}}' 'b\\x' # c\n")
	f.Add("lazy import a\nmatch a:\n    case [b, *c] if `d`: pass\n")
	f.Fuzz(func(t *testing.T, src string) {
		tree, err := Parse([]byte(src))
		if err != nil {
			return
		}
		tree = Decode([]byte(src), tree.Encode())
		for n := range tree.Root().Find() {
			if next := n.Next(); next.OK() && (next.Previous() != n || next.Span().Start < n.Span().End) {
				t.Fatalf("%s and %s are out of order", n.Kind(), next.Kind())
			}
			n.Literals()
			n.Arguments()
			n.Parameters()
		}
	})
}
