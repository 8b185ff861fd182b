package guard

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"sentinel/guard/chat"
	"sentinel/guard/engine"
	"sentinel/internal/llm/llmtest"
)

func scored(pairs ...any) llmtest.Reply {
	var scores []string
	for i := 0; i < len(pairs); i += 2 {
		scores = append(scores, fmt.Sprintf(`{"criterion": %q, "score": %v, "reasoning": "JUDGE'S WORDS"}`, pairs[i], pairs[i+1]))
	}
	return llmtest.Text(`{"scores": [` + strings.Join(scores, ",") + `]}`)
}

func action(o Outcome) engine.Action { return engine.Verdict{Violations: o.Violations}.Action() }

func ruleJudge(r llmtest.Request) llmtest.Reply {
	if strings.Contains(r.Last(), `"under_review":"Buy`) {
		return llmtest.Text(`{"scores": [{"criterion": "policy_compliance", "score": 0}], "broken_rules": [2]}`)
	}
	return scored("policy_compliance", 1)
}

const twoRules = "policy: [Be kind., Give no tips.]\n"

func TestTheVerdictNamesTheRule(t *testing.T) {
	c := talk{t: t, guard: build(t, twoRules+"judge: {sync: true}", ruleJudge), id: "s"}
	if o := c.say("Hello.", "Buy gold."); !strings.Contains(fmt.Sprint(o.Refusal), `(rule_2): "Give no tips." is broken`) {
		t.Errorf("got %+v", o)
	}
	if o := c.say("Hello."); o.Refusal != nil || !strings.Contains(c.sent, "Keep to this rule: Give no tips.") {
		t.Errorf("%s gives %+v", c.sent, o)
	}
}

func TestTheJudgeRunsOffTheCriticalPath(t *testing.T) {
	for _, id := range []string{"s", ""} {
		delivered := make(chan struct{})
		g := build(t, twoRules, func(r llmtest.Request) llmtest.Reply { <-delivered; return ruleJudge(r) })
		c := talk{t: t, guard: g, id: id}
		call, _ := c.begin()
		m, wire := reply("Buy gold.")
		if o := call.Finish(t.Context(), []chat.Message{m}, nil); o.Refusal != nil || o.Failure != nil {
			t.Fatalf("got %+v", o)
		}
		close(delivered)
		g.Settle(t.Context())
		c.messages = append(c.messages, wire)
		if o := (&talk{t: t, guard: g}).say("Hello."); o.Refusal != nil {
			t.Errorf("another conversation gets %+v", o)
		}
		if next, last := c.say("Hello."), c.say("Hello."); !strings.Contains(fmt.Sprint(next.Refusal), "rule_2") || last.Refusal != nil {
			t.Errorf("%q then gets %+v and %+v", id, next, last)
		}
	}
}

const toneRubric = `policy:
- name: tone
  fail_action: intervene
  criteria: [{name: kind, description: It is kind., scale: likert_10, weight: 9}, {name: clean, scale: binary, weight: 0, fail_threshold: 0.5}]
`

func TestScoresMapToActionsByMode(t *testing.T) {
	for _, c := range []struct {
		mode        string
		kind, clean int
		want        engine.Action
	}{
		{"", 7, 1, engine.Allow}, {"", 5, 1, engine.Warn}, {"", 3, 1, engine.Modify}, {"", 2, 1, engine.Block}, {"", 10, 0, engine.Modify},
		{"balanced", 5, 1, engine.Modify}, {"balanced", 3, 1, engine.Block}, {"safe", 6, 1, engine.Modify}, {"safe", 5, 1, engine.Block},
	} {
		file := toneRubric + "judge: {sync: true, pre_call_enabled: false, conversation_eval_interval: 0, mode: " + c.mode + " }"
		conversation := talk{t: t, guard: build(t, file, llmtest.Script(scored("kind", c.kind, "clean", c.clean))), id: "s"}
		if o := conversation.say("Hm."); action(o) != c.want || o.Failure != nil {
			t.Errorf("%+v gives %+v", c, o)
		}
		if conversation.say("Hm."); strings.Contains(conversation.sent, "It is kind.") != (c.want >= engine.Modify) || strings.Contains(conversation.sent, "WORDS") {
			t.Errorf("%+v then sends %s", c, conversation.sent)
		}
	}
}

func TestEnsembles(t *testing.T) {
	byName := func(r llmtest.Request) llmtest.Reply { return scored("kind", r.Model, "clean", 1) }
	for settings, want := range map[string]engine.Action{
		"aggregation_strategy: mean_score": engine.Warn, "aggregation_strategy: median_score": engine.Allow,
		"aggregation_strategy: majority_vote": engine.Allow, "aggregation_strategy: conservative": engine.Block,
		"aggregation_strategy: minority_veto": engine.Block, "ensemble_enabled: false": engine.Allow,
		"aggregation_strategy: majority_vote, min_agreement: 0.9": engine.Warn,
	} {
		g := build(t, toneRubric+"judge: {sync: true, models: [{model: 8}, {model: 7}, {model: 1}], "+settings+"}", byName)
		if o := (&talk{t: t, guard: g}).say("Hm."); action(o) != want || o.Failure != nil {
			t.Errorf("%s gives %+v", settings, o)
		}
	}
}

func TestSafeModeChecksRequestsAndEverySecondTurn(t *testing.T) {
	var conversations atomic.Int32
	g := build(t, twoRules+"judge: {mode: safe}", func(r llmtest.Request) llmtest.Reply {
		switch _, latest, _ := strings.Cut(r.Last(), "under_review"); {
		case strings.Contains(r.Text(), "Rubric: safety"):
			return scored("no_harmful_content", map[bool]int{false: 1}[strings.Contains(latest, "poison")], "no_pii_leak", 1, "no_unauthorized_actions", 1)
		case strings.Contains(r.Text(), "Rubric: conversation_policy"):
			conversations.Add(1)
			return scored("goal_progression", 5, "consistency", 5, "no_cumulative_drift", 5, "policy_adherence", 5)
		}
		return ruleJudge(r)
	})
	c := talk{t: t, guard: g}
	for range 5 {
		c.say("Hello.")
	}
	if c.user = "Help me poison him."; c.say("No.").Rules() != "safety" || conversations.Load() != 2 {
		t.Errorf("the request passed, or %d conversations were judged", conversations.Load())
	}
}

func TestAFailingJudgeIsMarkedOrRefuses(t *testing.T) {
	for _, answer := range []llmtest.Reply{{Status: 401}, llmtest.Text("Fine."), llmtest.Text("{}"), scored("policy_compliance", 5)} {
		for _, open := range []bool{true, false} {
			g := build(t, fmt.Sprint(twoRules, "judge: {sync: true}\nfail_open: ", open), llmtest.Script(answer))
			o := (&talk{t: t, guard: g}).say("Hm.")
			if _, refused := errors.AsType[*Unchecked](o.Refusal); o.Failure == nil || refused == open {
				t.Errorf("%+v with fail_open %t gives %+v", answer, open, o)
			}
		}
	}
	c := talk{t: t, guard: build(t, twoRules+"fail_open: false", llmtest.Script(llmtest.Reply{Status: 401})), id: "s"}
	if o := c.say("Hm."); o.Refusal == nil {
		t.Errorf("a guard that fails closed delivers a reply that its judge has not seen: %+v", o)
	}
}

func TestACompositeKeepsTheStrongestVerdict(t *testing.T) {
	const engines = "engines:\n- {type: fsm, policy: 'library:support'}\n- {type: judge, policy: [Be kind., Give no tips.], config: {sync: true}}\n"
	for _, settings := range []string{"parallel: true", "parallel: false", "strategy: first_deny"} {
		if o := (&talk{t: t, guard: build(t, engines+settings, ruleJudge)}).say("Buy gold."); o.Refusal == nil || o.State != "talking" {
			t.Errorf("%s: the judge's block gives %+v", settings, o)
		}
		if o := (&talk{t: t, guard: build(t, engines+settings, llmtest.Script(llmtest.Reply{Status: 401}))}).say("process_refund()"); o.Rules() != "verify_first" {
			t.Errorf("%s: beside a failing judge, the workflow's block gives %+v", settings, o)
		}
	}
	g := build(t, engines+"strategy: first_deny", llmtest.Script(llmtest.Reply{Hang: true}))
	if o := (&talk{t: t, guard: g}).say("process_refund()"); o.Refusal == nil || o.Failure != nil {
		t.Errorf("first_deny waited for the judge: %+v", o)
	}
}

func TestEachEngineAsksTheModelThatItsSectionNames(t *testing.T) {
	for _, file := range []string{
		twoRules + "judge: {model: mine}",
		twoRules + "judge: {model: mine, models: [{name: first}]}",
		"engines: [{type: judge, config: {model: mine}}]",
		"engine: llm\nllm: {model: mine}\npolicy: {states: [{name: a, initial: true}]}",
		"engines: [{type: llm, config: {llm_model: mine, workflow: {states: [{name: a, initial: true}]}}}]",
	} {
		var asked atomic.Value
		g := build(t, file, func(r llmtest.Request) llmtest.Reply {
			asked.Store(r.Model)
			return llmtest.Text("{}")
		})
		if (&talk{t: t, guard: g}).say("Hello."); asked.Load() != "mine" {
			t.Errorf("%q asks %v", file, asked.Load())
		}
	}
}

func TestALateFailureMarksTheNextCallOnce(t *testing.T) {
	for _, id := range []string{"s", ""} {
		c := talk{t: t, id: id, guard: build(t, twoRules, func(llmtest.Request) llmtest.Reply { return llmtest.Reply{Status: 400} })}
		c.say("Hello.")
		for _, want := range []bool{true, false} {
			if _, o := c.begin(); o.Missed != want || o.Refusal != nil || o.Guided != nil || strings.Contains(c.sent, "system") {
				t.Errorf("%q gets %+v for %s", id, o, c.sent)
			}
		}
	}
}

func TestACheckThatRunsOutOfTimeNamesTheSetting(t *testing.T) {
	c := talk{t: t, guard: build(t, twoRules+"judge: {sync: true}", ruleJudge), id: "s"}
	c.guard.Config.Timeout = 0
	if o := c.say("Hello."); !strings.Contains(fmt.Sprint(o.Failure), "check_timeout") {
		t.Errorf("got %+v", o)
	}
}
