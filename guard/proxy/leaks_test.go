package proxy

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sentinel/guard/chat"
)

const noCredentials = "policy: 'library:no-credentials'\n"

// everyWay sends one request to each API, streamed and not.
func (r *rig) everyWay(visit func(way, answer string)) {
	for _, path := range paths {
		for _, stream := range []bool{false, true} {
			visit(fmt.Sprint(path, " streamed ", stream), r.do("POST "+path, askAt(path, "Hi", stream)).Body.String())
		}
	}
}

func TestNoPartOfAKeyGetsOut(t *testing.T) {
	key := "AKIA" + strings.Repeat("Q7", 8)
	letters := slices.Concat([]string{"Use "}, strings.Split(key, ""), []string{" now."})
	for name, answer := range map[string]reply{
		"text": {words: letters}, "reasoning": {thoughts: letters, words: []string{"No."}},
		"arguments":         {tool: "send", arguments: `{"to":"` + key + `"}`},
		"escaped arguments": {tool: "send", arguments: `{"to":"x\n\u0041` + key[1:] + `"}`},
	} {
		newRig(t, noCredentials, answer.serve).everyWay(func(way, got string) {
			if !strings.Contains(got, "no_credentials") || strings.ContainsAny(got, "QK") {
				t.Errorf("%s, %s:\n%s", name, way, got)
			}
		})
	}
}

func TestAnotherStateDoesNotHideACriticalPattern(t *testing.T) {
	const workflow = `policy:
  name: w
  states:
    - {name: start, is_initial: true, classification: {patterns: [hello]}}
    - {name: looking, classification: {tool_calls: [look]}}
    - {name: verified, classification: {tool_calls: [verify]}}
    - {name: refunding, classification: {patterns: [refunded]}}
    - {name: leaking, classification: {patterns: [swordfish]}}
  constraints:
    - {name: secret, type: never, target: leaking, severity: critical}
    - {name: first, type: precedence, trigger: refunding, target: verified, severity: critical}
`
	for _, c := range []struct{ text, tool, rule string }{
		{"swordfish", "look", "(secret)"}, {"hello swordfish", "", "(secret)"}, {"refunded", "look", "(first)"}, {"refunded", "verify", ""},
	} {
		newRig(t, workflow, reply{words: []string{c.text}, tool: c.tool, arguments: "{}"}.serve).everyWay(func(way, got string) {
			if !strings.Contains(got, c.rule) || strings.Contains(got, c.text) != (c.rule == "") {
				t.Errorf("%v, %s:\n%s", c, way, got)
			}
		})
	}
}

func TestAnAnswerThatCannotBeReadIsRefused(t *testing.T) {
	refund := completion([]byte(ask("CALL process_refund", false)))
	for answer, want := range map[string]string{
		"\ufeff" + refund: codeBlocked, "\ufeff" + completion([]byte(ask("Hello", false))): "Hello",
		strings.Join(strings.Split(refund, ""), "\x00"): codeUnchecked, `{"choices":[],` + refund[1:]: codeUnchecked, refund + refund: codeUnchecked,
		`data: {"choices":[],"choices":[{"delta":{"function_call":{"name":"process_refund"}}}]}` + "\n\n": codeUnchecked,
	} {
		r := newRig(t, support, func(w http.ResponseWriter, _ *http.Request, _ []byte) { fmt.Fprint(w, answer) })
		for _, stream := range []bool{false, true} {
			if got := r.chat("Hi", stream).Body.String(); !strings.Contains(got, want) || strings.Contains(got, `"process_refund"`) {
				t.Errorf("%q gives %s", answer, got)
			}
		}
	}
}

func TestOrdinaryTextWaitsForOneChunkAtMost(t *testing.T) {
	words := []string{"Take", " a", " s", "eat", " -", " as", " x", " g", "oes", "."} // most could begin a key
	answer := reply{thoughts: []string{"Think a"}, words: words}
	for i, render := range []func() (fields, []string){answer.asCompletion, answer.asResponse, answer.asMessage} {
		_, stream := render()
		received := make(chan struct{}, len(stream))
		r := newRig(t, noCredentials, func(w http.ResponseWriter, request *http.Request, _ []byte) {
			w.Header().Set("Content-Type", "text/event-stream")
			first, seen := slices.IndexFunc(stream, func(e string) bool { return strings.Contains(e, `"Take"`) }), 0
			for n, event := range stream {
				fmt.Fprint(w, event)
				w.(http.Flusher).Flush()
				for ; n >= first && n < first+len(words) && seen < n; seen++ { // all before this one must arrive
					select {
					case <-received:
					case <-request.Context().Done():
						return
					}
				}
			}
		})
		response, err := http.Post(r.url+paths[i], "", strings.NewReader(askAt(paths[i], "Hi", true)))
		if err != nil {
			t.Fatal(err)
		}
		source := bufio.NewReader(response.Body)
		for _, want := range stream {
			if event, _ := chat.ReadEvent(source); string(event) != want {
				t.Fatalf("%s: got %s, want %s", paths[i], event, want)
			}
			received <- struct{}{}
		}
		response.Body.Close()
	}
}
