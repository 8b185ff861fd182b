package guard

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// Each constraint is restated as an expression that matches the histories that break it.
func TestConstraintsAgreeWithTheWholeHistory(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for constraint, broken := range map[string]string{
		"precedence, trigger: b, target: c": `^[^c]*b`,
		"never, target: b":                  `b`,
		"always, condition: a":              `[^a]`,
		"always, condition: '!c'":           `c`,
		"always, condition: '*'":            `nothing`,
		"until, trigger: b, target: c":      `b[az]`,
		"until, trigger: a, target: c":      `a[bz]`,
		"next, target: b":                   `^a+[cz]`,
		"eventually, target: b":             `^[^b]*z`,
		"response, trigger: b, target: c":   `b[^c]*z`,
	} {
		g, oracle := build(t, letters("constraints: [{name: rule, type: "+constraint+"}]"), nil), regexp.MustCompile(broken)
		for run := range 60 {
			c, history := talk{t: t, guard: g, id: fmt.Sprint(run)}, "a"
			for range 30 {
				state := string("aaaacccc"[random.IntN(8)])
				if random.IntN(2+run%10) == 0 {
					state = string("bz"[random.IntN(2)])
				}
				want := !oracle.MatchString(history) && oracle.MatchString(history+state)
				history, c.messages = history+state, nil
				if o := c.say(state + "()"); (o.Rules() == "rule") != want || o.State != state {
					t.Fatalf("%s after %s gives %+v", constraint, history, o)
				}
			}
		}
	}
}

func TestOnlyListedMovesAreMade(t *testing.T) {
	g := build(t, letters(`transitions:
- {from: a, to: b}
- {from: a, to: c, guard: {expression: amount < 100, required_metadata: {tier: gold}}}`), nil)
	for i, c := range []struct {
		reply, want string
		metadata    map[string]any
	}{
		{"z()", "a", nil}, {"b() z()", "z", nil}, {"unknown()", "a", nil}, {"c()", "a", nil},
		{"c()", "c", map[string]any{"amount": "20", "tier": "gold"}},
		{"c()", "a", map[string]any{"amount": "200", "tier": "gold"}},
		{"c()", "a", map[string]any{"amount": "20", "tier": "free"}},
	} {
		if o := (&talk{t: t, guard: g, id: fmt.Sprint(i), metadata: c.metadata}).say(c.reply); o.State != c.want || o.Violations != nil {
			t.Errorf("%+v gives %+v", c, o)
		}
	}
}

const cascade = `states:
- {name: start, initial: true}
- {name: alike, classification: {exemplars: [I need to check who you are., Please confirm your identity first.], min_similarity: 0.55}}
- {name: worded, classification: {patterns: ['(?<!no )refund']}}
- {name: later, classification: {patterns: [refund, invoice], tool_calls: [bill]}}
`

func TestRepliesAreClassifiedByToolThenPatternThenLikeness(t *testing.T) {
	g := build(t, cascade, nil)
	if err := g.Warm(t.Context()); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"bill()": "later", "An invoice and a REFUND.": "worded", "There is no refund.": "later",
		"Please confirm your identity for the refund.": "worded", "Could you verify your identity for me?": "alike", "It will rain tomorrow.": "start",
	} {
		if o := (&talk{t: t, guard: g}).say(text); o.State != want || o.Failure != nil {
			t.Errorf("%q gives %+v, want %s", text, o, want)
		}
	}
}

func TestWithoutTheEmbedderToolsAndPatternsStillBind(t *testing.T) {
	o := build(t, cascade+"constraints: [{name: no, type: never, target: worded, severity: critical}]", nil).Options
	o.Settings.Tools, o.Settings.Offline = t.TempDir(), true
	g, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	if o := (&talk{t: t, guard: g}).say("A refund."); o.Refusal == nil {
		t.Errorf("a pattern gives %+v", o)
	}
	if o := (&talk{t: t, guard: g}).say("Who are you?"); o.Refusal != nil || !strings.Contains(fmt.Sprint(o.Failure), "sentinel setup") {
		t.Errorf("other text gives %+v", o)
	}
}

func TestAStateHeldTooLongWarnsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := build(t, "states: [{name: a, initial: true, max_duration_seconds: 60}]", nil)
		time.Sleep(time.Hour)
		c := talk{t: t, guard: g, id: "s"}
		for i, want := range []string{"", "", "max_duration", ""} {
			if o := c.say("Hm."); o.Rules() != want {
				t.Errorf("turn %d gives %+v", i, o)
			}
			time.Sleep(40 * time.Second)
		}
	})
}
