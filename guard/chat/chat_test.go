package chat

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/guard/policy"
)

func TestGuidanceGoesWhereItsStrategySays(t *testing.T) {
	const user, system = `{"role":"user","content":"u"}`, `{"role":"system","content":"s"}`
	const call = `{"role":"assistant","tool_calls":[{}]},{"role":"tool"},{"role":"tool"}`
	for _, c := range []struct {
		strategy     policy.Strategy
		before, want string
	}{
		{policy.Append, system + "," + user, `{"role":"system","content":"s\n\n[WORKFLOW GUIDANCE]: x"},` + user},
		{policy.Append, user, `{"role":"system","content":"[WORKFLOW GUIDANCE]: x"},` + user},
		{policy.Append, `{"role":"developer","content":[]}`, `{"role":"developer","content":[{"text":"[WORKFLOW GUIDANCE]: x","type":"text"}]}`},
		{policy.Inject, user + "," + user + "," + call, user + `,{"role":"user","content":"[System Note]: x"},` + user + "," + call},
		{policy.Remind, system + "," + user, system + `,{"role":"assistant","content":"[Context reminder: x]"},` + user},
		{policy.Remind, user + "," + call, user + `,{"role":"assistant","content":"[Context reminder: x]"},` + call},
	} {
		r, err := ReadRequest(Completions{}, []byte(`{"seed": 1e0, "messages":[`+c.before+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		if r.Guide(c.strategy, "x"); string(r.Body()) != `{"seed": 1e0, "messages":[`+c.want+`]}` {
			t.Errorf("%s gives %s", c.strategy, r.Body())
		}
	}
}

func TestAmbiguousRequestsAreRefused(t *testing.T) {
	for _, body := range []string{
		``, `[]`, `{"messages":[]}`, `{"messages":"hi"}`, `{"messages":[{}],"messages":[{}]}`, `{"messages":[{}],"MESSAGES":[{}]}`,
		`{"messages":[{"role":"user","content":"a","content":"b"}]}`,
		`{"messages":[{}],"a":` + strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5) + `}`,
	} {
		if _, err := ReadRequest(Completions{}, []byte(body)); err == nil {
			t.Errorf("%.60s is accepted", body)
		}
	}
}

func TestTheBodyNamesTheSession(t *testing.T) {
	for fields, want := range map[string]string{
		`"user":"u","metadata":{"run_id":"r","session_id":"s"}`: "s", `"metadata":{"run_id":"r","sentinel_session_id":"s"}`: "s",
		`"user":"u","metadata":{"run_id":7}`: "7", `"thread_id":"t","user":"u"`: "u", `"thread_id":"t"`: "t", `"user":null`: "",
	} {
		if r, err := ReadRequest(Completions{}, []byte(`{"messages":[{}],`+fields+`}`)); err != nil || r.Session != want {
			t.Errorf("%s gives %+v, %v", fields, r, err)
		}
	}
}

func assemble(text string) (s Stream, events []Event) {
	s.API = Completions{}
	for source := bufio.NewReaderSize(strings.NewReader(text), 16); ; {
		event, err := ReadEvent(source)
		_, _ = s.Add(event)
		if events = append(events, event); err != nil {
			return s, events
		}
	}
}

func deltas(all ...string) (text string) {
	for _, delta := range all {
		text += `data: {"choices":[{"delta":` + delta + "}]}\r\n\r\n"
	}
	return text
}

func TestStreamedCallsAreJoinedAsProvidersSendThem(t *testing.T) {
	call := func(head, function string) string {
		return `{"tool_calls":[{` + head + `"function":{` + function + `}}]}`
	}
	one, two := []Call{{"refund", "{}"}}, []Call{{"look", "{}"}, {"refund", "{}"}}
	for stream, want := range map[string][]Call{
		deltas(call(`"index":0,"id":"a",`, `"name":"ref"`), call(`"index":0,`, `"name":"und","arguments":"{"`), call(`"index":0,`, `"arguments":"}"`)): one,
		deltas(call("", `"name":"refund","arguments":"{"`), call("", `"name":"refund","arguments":"}"`)):                                               one,
		deltas(`{"function_call":{"name":"refund"}}`, `{"function_call":{"arguments":"{}"}}`):                                                          one,
		deltas(`{"tool_calls":[{"custom":{"name":"refund","input":"{}"}}]}`):                                                                           one,
		deltas(call(`"id":"a",`, `"name":"look","arguments":"{}"`), call(`"id":"b",`, `"name":"refund","arguments":"{}"`)):                             two,
		deltas(call(`"index":0,`, `"name":"look"`), call(`"index":1,`, `"name":"refund","arguments":"{}"`), call(`"index":0,`, `"arguments":"{}"`)):    two,
		deltas(call(`"id":"a",`, `"name":"ref","arguments":"{"`), call("", `"name":"und","arguments":"}"`)):                                            one,
		deltas(call("", `"name":"ref"`), call(`"id":"a",`, `"name":"und","arguments":"{}"`)):                                                           one,
		deltas(call(`"id":"a",`, `"arguments":"{}"`), call("", `"name":"refund"`)):                                                                     one,
		deltas(call(`"index":1,`, `"name":"refund","arguments":"{}"`), call(`"index":0,`, `"name":"look","arguments":"{}"`)):                           two,
		"event: x\ndata:{\"choices\":\ndata: [{\"delta\":" + call("", `"name":"refund","arguments":"{}"`) + "}]}":                                      one,
	} {
		s, _ := assemble(stream)
		if diff := cmp.Diff(want, s.Replies()[0].Calls); diff != "" || s.Unreadable {
			t.Errorf("%s\n%s", stream, diff)
		}
	}
}

func TestARewrittenStreamHoldsNoneOfTheOldText(t *testing.T) {
	s, events := assemble(deltas(`{"role":"assistant"}`, `{"content":"old "}`, `{"content":"words"},"logprobs":{"token":"words"}`))
	s.Rewrite(events, map[int]string{0: "new"})
	var text string
	for _, event := range events {
		text += string(event)
	}
	if again, _ := assemble(text); again.Replies()[0].Text != "new" || strings.Contains(text, "words") {
		t.Errorf("the stream is now %s", text)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"messages":[{"role":"system","content":[{"text":"a"}]},{"role":"user","content":"b"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		r, err := ReadRequest(Completions{}, []byte(body))
		if err != nil {
			return
		}
		r.Rewrite(len(r.Messages())-1, "\"")
		for _, strategy := range []policy.Strategy{policy.Append, policy.Inject, policy.Remind} {
			r.Guide(strategy, "x")
		}
		if again, err := ReadRequest(Completions{}, r.Body()); err != nil || !json.Valid(r.Body()) || len(again.Messages()) < len(r.Messages())+2 {
			t.Fatalf("%s becomes %s: %v", body, r.Body(), err)
		}
	})
}

func FuzzStream(f *testing.F) {
	f.Add(deltas(`{"content":"a"}`, `{"tool_calls":[{"index":1,"function":{"name":"b"}}]}`) + ": ping\n\ndata: [DONE]\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, events := assemble(text)
		var whole string
		for _, event := range events {
			whole += string(event)
		}
		if whole != text {
			t.Fatalf("%q is read as %q", text, whole)
		}
		if len(s.Replies()) > 0 {
			s.Rewrite(events, map[int]string{0: "x"})
		}
	})
}
