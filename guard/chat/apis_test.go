package chat

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/guard/policy"
)

const (
	responsesRequest = `{"instructions":"s","input":[{"role":"user","content":"u"},{"type":"reasoning","summary":[{"type":"summary_text","text":"r"}]},` +
		`{"type":"function_call","name":"f","arguments":"{}"},{"type":"function_call_output","output":"o"}]}`
	messagesRequest = `{"system":[{"type":"text","text":"s"}],"messages":[{"role":"user","content":"u"},{"role":"assistant","content":[` +
		`{"type":"thinking","thinking":"r","signature":"x"},{"type":"tool_use","name":"f","input":{}}]},{"role":"user","content":[{"type":"tool_result","content":"o"}]}]}`
)

func TestEveryAPIReadsAndIsGuidedAlike(t *testing.T) {
	for api, body := range map[API]string{Responses{}: responsesRequest, Messages{}: messagesRequest} {
		r, _ := ReadRequest(api, []byte(body))
		r.Rewrite(1, "new")
		for _, strategy := range []policy.Strategy{policy.Append, policy.Remind, policy.Inject} {
			r.Guide(strategy, "x")
		}
		again, err := ReadRequest(api, r.Body())
		if err != nil {
			t.Fatal(err)
		}
		want := []Message{
			{Role: "assistant", Text: "[Context reminder: x]"}, {Role: "user", Text: "[System Note]: x"}, {Role: "user", Text: "new"},
			{Role: "assistant", Aside: "r", Calls: []Call{{"f", "{}"}}}, {Role: "tool", Text: "o"},
		}
		system := again.Messages()[0].Text
		if diff := cmp.Diff(want, again.Messages()[1:]); diff != "" || !strings.HasPrefix(system, "s\n") || !strings.HasSuffix(system, "GUIDANCE]: x") {
			t.Errorf("%T: %q\n%s", api, system, diff)
		}
	}
}

func replay(api API, data ...string) (s Stream, events []Event) {
	s.API = api
	for _, one := range data {
		event, _ := ReadEvent(bufio.NewReader(strings.NewReader("event: e\ndata: " + one + "\n\n")))
		_, _ = s.Add(event)
		events = append(events, event)
	}
	return s, events
}

func TestARewriteLeavesNoOldTextInAnyAPI(t *testing.T) {
	const item = `{"type":"message","content":[{"type":"output_text","text":"old old"}]}`
	for api, data := range map[API][]string{
		Responses{}: {`{"type":"response.output_text.delta","delta":"old "}`, `{"type":"response.output_text.delta","delta":"old"}`,
			`{"type":"response.output_text.done","text":"old old"}`, `{"type":"response.completed","response":{"output":[` + item + `]}}`},
		Messages{}: {`{"type":"content_block_start","content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","delta":{"type":"text_delta","text":"old "}}`, `{"type":"content_block_delta","delta":{"type":"text_delta","text":"old"}}`},
	} {
		s, events := replay(api, data...)
		s.Rewrite(events, map[int]string{0: "new"})
		for i, event := range events {
			if data[i] = string(event.data()); strings.Contains(data[i], "old") || !strings.HasPrefix(string(event), "event: e\n") {
				t.Errorf("%T keeps %s", api, event)
			}
		}
		if again, _ := replay(api, data...); again.Replies()[0].Text != "new" {
			t.Errorf("%T gives %+v", api, again.Replies())
		}
	}
}

func TestWhatOnlyTheLastEventHoldsCounts(t *testing.T) {
	s, _ := replay(Responses{}, `{"type":"response.output_text.delta","delta":"a"}`,
		`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"b"}]},{"type":"shell_call","action":{"commands":["ls"]}}]}}`)
	if got := s.Replies()[0]; got.Text != "ab" || len(got.Calls) != 1 || got.Calls[0] != (Call{"shell", `{"commands":["ls"]}`}) {
		t.Errorf("got %+v", got)
	}
}

func FuzzOtherAPIs(f *testing.F) {
	for _, seed := range []string{responsesRequest, messagesRequest, `{"type":"response.output_item.done","item":{"type":"x_call"}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, api := range []API{Responses{}, Messages{}} {
			if s, events := replay(api, body, body); len(s.Replies()) > 0 {
				s.Rewrite(events, map[int]string{0: s.Replies()[0].Unspoken()})
			}
			if r, err := ReadRequest(api, []byte(body)); err == nil {
				r.Guide(policy.Append, "x")
				if r.Guide(policy.Inject, "x"); !json.Valid(r.Body()) {
					t.Fatalf("%s becomes %s", body, r.Body())
				}
			}
		}
	})
}
