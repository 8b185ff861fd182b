package guard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
	"sentinel/internal/config"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
)

// build makes a guard whose models answer with model, if it is not nil.
func build(t *testing.T, file string, model func(llmtest.Request) llmtest.Reply) *Guard {
	t.Helper()
	c, err := policy.Parse("osentinel.yaml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	settings := config.Default()
	if model != nil {
		settings = settingsOf(llmtest.New(t, model))
	}
	g, err := New(Options{Config: c, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

// talk is a client's conversation.
type talk struct {
	t          *testing.T
	guard      *Guard
	client, id string
	metadata   map[string]any
	user       string
	messages   []llm.Message
	sent       string // the last request, as it left the guard
}

// reply reads "a() b()" as tool calls, and anything else as text.
func reply(text string) (m chat.Message, wire llm.Message) {
	m.Role, wire.Role = "assistant", "assistant"
	if !strings.HasSuffix(text, "()") {
		m.Text, wire.Content = text, text
		return m, wire
	}
	for name := range strings.FieldsSeq(strings.ReplaceAll(text, "()", "")) {
		m.Calls = append(m.Calls, chat.Call{Name: name})
		wire.ToolCalls = append(wire.ToolCalls, llm.ToolCall{Function: llm.FunctionCall{Name: name}})
	}
	return m, wire
}

func (c *talk) begin() (*Call, Outcome) {
	c.messages = append(c.messages, llm.Message{Role: "user", Content: cmp.Or(c.user, "Go on.")})
	body, _ := json.Marshal(map[string]any{"messages": c.messages, "metadata": c.metadata})
	request, err := chat.ReadRequest(chat.Completions{}, body)
	if err != nil {
		c.t.Fatal(err)
	}
	call, o := c.guard.Begin(c.t.Context(), c.client, c.id, request)
	c.sent = string(request.Body())
	return call, o
}

// say makes a call that the model answers with these choices.
func (c *talk) say(choices ...string) Outcome {
	call, o := c.begin()
	if o.Refusal != nil {
		return o
	}
	var replies []chat.Message
	for _, choice := range choices {
		m, _ := reply(choice)
		replies = append(replies, m)
	}
	failure := o.Failure
	o = call.Finish(c.t.Context(), replies, nil)
	if o.Failure = errors.Join(failure, o.Failure); o.Refusal == nil {
		_, wire := reply(choices[0])
		c.messages = append(c.messages, wire)
	}
	c.guard.Settle(c.t.Context())
	return o
}

// letters is a workflow that starts in a and ends in z, where each state has a tool of its name.
func letters(rest string) string {
	file := "states:\n"
	for _, name := range "abcz" {
		file += fmt.Sprintf("- {name: %[1]c, initial: %t, terminal: %t, classification: {tool_calls: [%[1]c]}}\n", name, name == 'a', name == 'z')
	}
	return file + rest
}

const bAfterC = `constraints: [{name: order, type: precedence, trigger: b, target: c, severity: critical, intervention: ask}]
interventions: {ask: "First c, not {proposed_state}: {history} ({constraint_type} in {current_state})"}`

func TestABlockedReplyMovesNothingAndIsBlockedAgain(t *testing.T) {
	c := talk{t: t, guard: build(t, letters(bAfterC), nil), id: "s"}
	for i := range 6 {
		if o := c.say("b()"); o.Refusal == nil || o.State != "a" {
			t.Fatalf("try %d gives %+v", i, o)
		}
		if guided := strings.Contains(c.sent, `First c, not b: a -> b (precedence in a)`); guided != (1 <= i && i <= 3) {
			t.Errorf("request %d is %s", i, c.sent)
		}
	}
	for _, choices := range [][]string{{"a() b()"}, {"b() c()"}, {"c()", "b()"}} {
		if o := c.say(choices...); o.Refusal == nil || o.State != "a" {
			t.Errorf("%q gives %+v", choices, o)
		}
	}
	if first, second := c.say("c()"), c.say("b()"); first.Refusal != nil || second.Refusal != nil || second.State != "b" {
		t.Errorf("in order gives %+v and %+v", first, second)
	}
}

func TestSessionsBelongToTheirClient(t *testing.T) {
	g := build(t, letters(bAfterC), nil)
	(&talk{t: t, guard: g, client: "x", id: "yz"}).say("c()")
	for _, c := range []talk{{client: "w", id: "yz"}, {client: "xy", id: "z"}, {client: "x", id: "other"}, {client: "x"}, {client: "x", id: "yz"}} {
		c.t, c.guard = t, g
		if o := c.say("b()"); (o.Refusal == nil) != (c.client == "x" && c.id == "yz") {
			t.Errorf("%s in %q gets %+v", c.client, c.id, o)
		}
	}
}

func TestAConversationIsFollowedByItsMessagesAlone(t *testing.T) {
	g := build(t, letters(bAfterC), nil)
	honest, hasty := talk{t: t, guard: g}, talk{t: t, guard: g}
	honest.say("Hello.")
	hasty.say("Hello.")
	honest.say("c()")
	if o := hasty.say("b()"); o.Refusal == nil {
		t.Errorf("one that opened alike borrowed the other's step: %+v", o)
	}
	if hasty.say("Sorry."); !strings.Contains(hasty.sent, "First c") {
		t.Errorf("no guidance in %s", hasty.sent)
	}
	restarted := talk{t: t, guard: build(t, letters(bAfterC), nil), id: "new", messages: slices.Clone(honest.messages)}
	for _, c := range []talk{honest, restarted} {
		if o := c.say("b()"); o.Refusal != nil || o.State != "b" || strings.Contains(c.sent, "First c") {
			t.Errorf("%q gets %+v for %s", c.id, o, c.sent)
		}
	}
}

func TestInterventionsFallOnTheNextRequestOnce(t *testing.T) {
	for template, want := range map[string]string{
		"x": "[WORKFLOW GUIDANCE]: x", "inject: x": "[System Note]: x", "remind: x": "[Context reminder: x]", "block: x": "blocked by policy (no_b): x",
	} {
		for _, id := range []string{"s", ""} {
			file := letters("constraints: [{name: no_b, type: never, target: b, intervention: i}]\ninterventions: {i: '" + template + "'}")
			c := talk{t: t, guard: build(t, file, nil), id: id}
			if o := c.say("b()"); o.Refusal != nil || o.Rules() != "no_b" {
				t.Errorf("%s: the violation gives %+v", template, o)
			}
			for _, due := range []bool{true, false} {
				if o := c.say("b()"); strings.Count(fmt.Sprint(c.sent, o.Refusal), want) != map[bool]int{true: 1}[due] || o.Violations != nil {
					t.Errorf("%s in %q: %s gives %+v", template, id, c.sent, o)
				}
			}
		}
	}
}

func TestACallIsCheckedAgainstWhereTheSessionHasMovedMeanwhile(t *testing.T) {
	g := build(t, letters("constraints: [{name: wait, type: until, trigger: b, target: z, severity: critical}]"), nil)
	slow, _ := (&talk{t: t, guard: g, id: "s"}).begin()
	(&talk{t: t, guard: g, id: "s"}).say("b()")
	m, _ := reply("c()")
	if o := slow.Finish(t.Context(), []chat.Message{m}, nil); o.Refusal == nil {
		t.Errorf("got %+v", o)
	}
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { (&talk{t: t, guard: g, id: "s"}).say("z()") })
	}
	calls.Wait()
	if list, _ := g.Store.List(t.Context(), ""); list.Sessions[0].Turns != 21 || list.Sessions[0].Places[0].History() != "a -> b -> z" {
		t.Errorf("the session is %+v", list.Sessions)
	}
}

func TestASessionFollowsTheChoiceThatTheClientTook(t *testing.T) {
	for _, id := range []string{"s", ""} {
		for _, choices := range [][]string{{"c()", "Hello."}, {"Hello.", "c()"}} {
			for _, taken := range choices {
				c := talk{t: t, guard: build(t, letters(bAfterC), nil), id: id}
				c.say(choices...)
				_, c.messages[len(c.messages)-1] = reply(taken)
				for range 2 {
					if o := c.say("b()"); (o.Refusal == nil) != (taken == "c()") {
						t.Errorf("%q taking %s of %q gets %+v", id, taken, choices, o)
					}
				}
			}
		}
	}
}

func TestAnEnginesOwnInterventionSettingsBind(t *testing.T) {
	file := write(t, "workflow.yaml", letters(bAfterC))
	c := talk{t: t, id: "s", guard: build(t, "engines: [{type: fsm, policy: '"+file+"', config: {intervention: {max_intervention_attempts: 1}}}]", nil)}
	c.say("b()")
	for _, want := range []string{"ask", ""} {
		call, o := c.begin()
		if strings.Join(o.Guided, ",") != want {
			t.Errorf("got %+v, want the intervention %q", o, want)
		}
		m, _ := reply("b()")
		call.Finish(t.Context(), []chat.Message{m}, nil)
	}
}
