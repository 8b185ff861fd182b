package guard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/internal/llm/llmtest"
)

const bakery = `engine: llm
policy:
  states:
  - {name: greet, initial: true, description: Welcome to the bakery., transitions: [order]}
  - {name: order, description: "Which cake or bread would you like to order?", transitions: [pay]}
  - {name: pay, description: Take the payment for the cake., classification: {tool_calls: [charge]}}
  constraints:
  - {name: order_first, type: precedence, trigger: pay, target: order, severity: critical}
  - {name: no_recipes, type: never, target: giving_away_recipes, intervention: hush}
  interventions: {hush: "Keep the recipe secret ({state}, {drift_level})."}
`

// follower answers that a reply is in the state, and with the confidence, that it ends with.
func follower(r llmtest.Request) llmtest.Reply {
	text := gjson.Get(r.Last(), "reply").Str
	if gjson.Get(r.Last(), "constraints").Exists() {
		return llmtest.Text(fmt.Sprintf(`{"constraints": [{"name": "no_recipes", "violated": %t}]}`, strings.Contains(text, "flour")))
	}
	words := strings.Fields(text)
	return llmtest.Text(fmt.Sprintf(`{"state": %q, "confidence": %s}`, words[len(words)-2], words[len(words)-1]))
}

func TestAModelNamesTheStateAndJudgesConstraints(t *testing.T) {
	g := build(t, bakery+"llm: {temperature: 0}", follower)
	for text, want := range map[string]string{
		"Which cake would you like? order 0.9": "order ", "Which cake would you like? order 0.6": "order ",
		"Which cake would you like? order 0.4": "greet ", "Pay for the cake now. pay 0.6": "greet ",
		"Pay for the cake now. pay 0.9": "greet order_first", "charge()": "greet order_first",
	} {
		if o := (&talk{t: t, guard: g}).say(text); o.State+" "+strings.TrimSuffix(o.Rules(), ",drift") != want || o.Failure != nil {
			t.Errorf("%q gives %+v, want %q", text, o, want)
		}
	}
	c := talk{t: t, guard: g}
	c.say("Our cake and bread have rye flour. order 1")
	if o := c.say("charge()"); o.State != "pay" || !strings.Contains(c.sent, "Keep the recipe secret (order, nominal).") {
		t.Errorf("%s gives %+v", c.sent, o)
	}
}

func TestDriftEscalates(t *testing.T) {
	const astray = "Quantum chromodynamics explains quark confinement. none 1"
	c := talk{t: t, guard: build(t, bakery, follower), id: "s"}
	if o := c.say("Welcome! Would you like a chocolate cake today? order 1"); o.Violations != nil {
		t.Errorf("a reply on the path gives %+v", o)
	}
	if o := c.say(astray); o.Rules() != "drift" || o.Refusal != nil {
		t.Errorf("the first stray gives %+v", o)
	}
	o := c.say(astray)
	if !strings.Contains(c.sent, "[Context reminder: Return to the workflow") || o.Violations != nil && o.Refusal == nil {
		t.Errorf("within the cooldown %s gives %+v", c.sent, o)
	}
	for range 3 {
		o = c.say(astray)
	}
	if o.Refusal == nil {
		t.Errorf("lasting drift gives %+v", o)
	}
	if o := c.say("Which cake would you like to order? order 1"); o.Refusal != nil {
		t.Errorf("a return to the path gives %+v", o)
	}
}
