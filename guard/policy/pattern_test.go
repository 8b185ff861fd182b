package policy

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPatternsMeanWhatTheyDoInPython(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{`hello|good (morning|day)`, "GOOD Day", true},
		{`(?<!not )verified`, "not verified", false},
		{`refund(?! policy)`, "a Refund now", true},
		{`(?P<w>\w+) (?P=w)`, "so so", true},
		{`^a{,2}b`, "b", true},
		{`done$`, "done\n", true},
		{`done\Z`, "done\n", false},
		{`\bcaf\b`, "café", false},
		{`^\d$`, "٣", true},
		{`été`, "ÉTÉ", true},
		{`secret`, "ſecret", true},
		{`(?-i:AB)c`, "ABC", true},
		{`(?-i:AB)c`, "abc", false},
		{`[A-Z]{3}-[^A-Z]`, "abc-1", true},
		{`a\_b.c`, "a_b\nc", false},
		{`(?s)b.c`, "b\nc", true},
		{`(?x) a b  # spaced`, "ab", true},
		{"(?x) (a) # [or (b\n (?P<c>c) #\n (?P=c) [d]", "accd", true},
		{`\brefund\b`, "⚠️Refund now", true},
		{`\Bfund`, "“refund”", true},
		{`^\w+$`, "m²", true},
		{`^[^\W\d]+$`, "cafe\u0301", false},
		{`^[\W_]+$`, "—_\u0301", true},
		{`\bλόγος\b`, "ΛΌΓΟΣ", true},
		{`\biade\b`, "İADE", true},
		{`kap(ı|a)`, "kapı", true},
		{`^[a-zà-ž]+$`, "IŞIK", true},
		{`[^ı]`, "ı", false},
		{`\d\s*[µm]g`, "5 μg", true},
		{`caf\u00c9`, "café", true},
		{`[\U0001F600-\U0001F64F]`, "so 😀", true},
		{`(?P<q>['"])(\w+)\1`, `"hi"`, true},
		{`^(?P<q>a)?(?(q)b|c)$`, "c", true},
		{`[[:alpha:]]`, "b", false},
		{`[{,3}]0`, "00", false},
		{`^a{,}b`, "aab", true},
		{`[\w-]+@`, "é-@", true},
	} {
		var p Pattern
		if err := p.UnmarshalText([]byte(c.pattern)); err != nil {
			t.Errorf("%s: %v", c.pattern, err)
		} else if got, err := p.Match(NewSubject(c.text)); got != c.want || err != nil {
			t.Errorf("%s in %q is %t, %v", c.pattern, c.text, got, err)
		}
	}
}

func TestShortcutsNeverChangeAMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(parts ...string) (text string) {
		for range 1 + random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 1500 {
		var p Pattern
		if p.UnmarshalText([]byte(join("ab", "B", "é", "|", ".*", "(a|bA)", "(c)?", "b+", `\b`, `\w`, "$", "^", "[aA]", "a{2}", "[^B]", "[A-B]", "(?-i:A)", `\x41`))) != nil {
			continue
		}
		for range 10 {
			text := join("a", "A", "b", "c", "É", " ", "\n")
			got, _ := p.Match(NewSubject(text))
			if want, _ := p.backtracking.MatchString(text); got != want {
				t.Fatalf("%s in %q is %t", p, text, got)
			}
		}
	}
}

func TestExpressions(t *testing.T) {
	names := map[string]any{"n": 3.0, "amount": "120", "tier": "gold", "ok": "false", "tags": []any{"a", "b"}, "user": map[string]any{"age": 20.0}}
	for source, want := range map[string]bool{
		"n == 3 and tier != 'free'": true, "1 < n <= 2": false, "amount > 20": true, "not n > 5": true, "ok": false, "ok == False": true,
		`tier in ("gold", "silver")`: true, "'c' not in tags": true, "tags[-1] == 'b'": true, "user['age'] >= 18": true,
		"(n + 1) * 2 == 8": true, "-n % 2 == 1": true, "n / 0 > 1": false, "tier is not None": true,
		"missing": false, "not missing": false, "missing != 1": false, "n or missing": true, "not tags[2]": false, "tier < 1": false,
	} {
		var e Expression
		if err := e.UnmarshalText([]byte(source)); err != nil || e.Holds(names) != want {
			t.Errorf("%s: want %t: %v", source, want, err)
		}
	}
	for _, source := range []string{"", "a.b", "a ==", "(a", "a b", "'a", strings.Repeat("(", 5000)} {
		if new(Expression).UnmarshalText([]byte(source)) == nil {
			t.Errorf("%.20q parses", source)
		}
	}
}

func FuzzExpression(f *testing.F) {
	f.Add("not a[0] in (1, 'x') or -b % 2 <= 1.5")
	f.Fuzz(func(t *testing.T, source string) {
		var e, negated Expression
		names := map[string]any{"a": []any{1.0, nil}, "b": "2"}
		if e.UnmarshalText([]byte(source)) == nil && negated.UnmarshalText([]byte("not ("+source+")")) == nil && e.Holds(names) && negated.Holds(names) {
			t.Fatalf("%q holds, and so does its negation", source)
		}
	})
}

func TestBacktrackingRefusesAHugeText(t *testing.T) {
	var p Pattern
	if err := p.UnmarshalText([]byte(`(?<!x)\w+`)); err != nil {
		t.Fatal(err)
	}
	if _, err := p.Match(NewSubject(strings.Repeat("a", longestSubject+1))); err == nil || !strings.Contains(err.Error(), "over 1 MB") {
		t.Errorf("got %v", err)
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?P<a>\w+) (?P=a){,2}\Z|[^é]$`, "Ab ab\n")
	f.Fuzz(func(_ *testing.T, source, text string) {
		if p := new(Pattern); len(source) < 60 && len(text) < 16 && p.UnmarshalText([]byte(source)) == nil {
			_, _ = p.Match(NewSubject(text)) // neither may panic
		}
	})
}
