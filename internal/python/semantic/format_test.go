package semantic

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseFormat(t *testing.T) {
	for _, c := range []struct {
		style          FormatStyle
		template, want string
	}{
		{PercentFormat, "a %s%% %-5.2f %r", "a <0>% <1:-5.2f> <2!r>"},
		{PercentFormat, "%(a(b))s %(n)ld", "<a(b)> <n:d>"},
		{PercentFormat, "%*d %s", "<1:*d> <2>"},
		{PercentFormat, "LIKE '%' || %s", "invalid LIKE '%' || <0>"},
		{BraceFormat, "{{{}}} {!s} {!r:>{}} {}", "{<0>} <1> <2!r:>{}> <4>"},
		{BraceFormat, "{1} {0.a[b:c].d} {name:=^10}", "<1> <0.a[b:c].d> <name:=^10>"},
		{BraceFormat, "{} {0}", "invalid <0> <0>"},
		{BraceFormat, "} {a!x} {", "invalid } {a!x} {"},
	} {
		pieces, valid := ParseFormat(c.template, c.style)
		var got strings.Builder
		if !valid {
			got.WriteString("invalid ")
		}
		for _, p := range pieces {
			got.WriteString(p.Text + showField(p.Field))
		}
		if got.String() != c.want {
			t.Errorf("%q reads as %q, want %q", c.template, got.String(), c.want)
		}
	}
}

func showField(f *FormatField) string {
	if f == nil {
		return ""
	}
	text := f.Name
	if f.Position >= 0 {
		text = fmt.Sprint(f.Position)
	}
	for _, l := range f.Lookups {
		if l.Attribute {
			text += "." + l.Key
		} else {
			text += "[" + l.Key + "]"
		}
	}
	return "<" + text + f.Conversion + strings.TrimSuffix(":"+f.Spec, ":") + ">"
}

func FuzzParseFormat(f *testing.F) {
	f.Add("a %(b)5s %% {0.a[b]!r:{}} {{")
	f.Fuzz(func(t *testing.T, template string) {
		for _, style := range []FormatStyle{PercentFormat, BraceFormat} {
			at := 0
			pieces, _ := ParseFormat(template, style)
			for _, p := range pieces {
				if p.Start != at || p.End <= at || (p.Field == nil) == (p.Text == "") {
					t.Fatalf("%+v follows byte %d", p, at)
				}
				at = p.End
			}
			if at != len(template) {
				t.Fatalf("the pieces end at %d", at)
			}
		}
	})
}
