package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/guard/chat"
	"sentinel/internal/servers/serverstest"
)

func TestBytesPassUnchangedWhenNoPolicyActs(t *testing.T) {
	r := newRig(t, support, provide)
	for _, text := range []string{"Hello <there> é", "One moment. CALL verify_identity"} {
		for stream, want := range map[bool]string{false: completion([]byte(ask(text, false))), true: strings.Join(events([]byte(ask(text, true))), "")} {
			w := r.chat(text, stream)
			if _, sent, _ := r.last(); sent != ask(text, stream) || w.Body.String() != want || w.Header().Get("X-Sentinel-Workflow-State") == "" {
				t.Errorf("sent %s and got %v\n%s", sent, w.Header(), w.Body)
			}
		}
	}
}

func TestABlockIsAnErrorThatIsNotRetried(t *testing.T) {
	r := newRig(t, support, provide)
	for _, stream := range []bool{false, true} {
		w := r.chat("CALL process_refund", stream, "X-Session-Id", fmt.Sprint(stream))
		if w.Code != 400 || gjson.Get(w.Body.String(), "error.code").Str != "policy_violation" || w.Header().Get("X-Should-Retry") != "false" ||
			w.Header().Get("X-Sentinel-Violations") != "verify_first" {
			t.Errorf("got %d %v %s", w.Code, w.Header(), w.Body)
		}
		w = r.chat("CALL verify_identity", stream, "X-Sentinel-Session-Id", fmt.Sprint(stream))
		if _, sent, _ := r.last(); w.Header().Get("X-Sentinel-Intervention") != "ask_for_identity" || !strings.Contains(sent, "[WORKFLOW GUIDANCE]: Call verify_identity") {
			t.Errorf("sent %s and got %v", sent, w.Header())
		}
	}
}

func TestTextFlowsAtOnceWhileAToolCallIsHeld(t *testing.T) {
	seen := make(chan struct{})
	r := newRig(t, support, func(w http.ResponseWriter, _ *http.Request, body []byte) {
		all := events(body)
		fmt.Fprint(w, strings.Join(all[:3], ""))
		w.(http.Flusher).Flush()
		<-seen
		fmt.Fprint(w, strings.Join(all[3:], ""))
	})
	response, err := http.Post(r.url+"/v1/chat/completions", "", strings.NewReader(ask("Sure. CALL process_refund", true)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	source := bufio.NewReader(response.Body)
	_, _ = chat.ReadEvent(source)
	first, _ := chat.ReadEvent(source)
	close(seen)
	rest, _ := io.ReadAll(source)
	if !strings.Contains(string(first), "Sure.") || !strings.HasPrefix(string(rest), `data: {"error":`) || strings.Contains(string(rest), "tool_calls") {
		t.Errorf("got %s and then %s", first, rest)
	}
}

func TestAStreamStopsBeforeForbiddenWords(t *testing.T) {
	const text = "Here: -----BEGIN RSA PRIVATE KEY----- MIIE"
	for file, early := range map[string]bool{"": true, "hold_streams: true": false} {
		body := newRig(t, "policy: 'library:no-credentials'\n"+file, provide).chat(text, true).Body.String()
		if strings.Contains(body, "Here") != early || strings.Contains(body, "KEY") || strings.Contains(body, "MIIE") || !strings.Contains(body, "no_credentials") {
			t.Errorf("%q gives %s", file, body)
		}
	}
}

func TestACallIsBlockedHoweverAClientMightJoinItsName(t *testing.T) {
	for fragments, blocked := range map[string]bool{
		`a process_ {|- refund }`:                       true,
		`a process_ -|b refund {}`:                      true,
		`a process_ {}|- refund -`:                      true,
		`- look -|- process_refund -`:                   true,
		`a verify_ -|b identity {}|c process_refund {}`: true,
		`a process_refund -|- _status {}`:               false,
		`a verify_identity {}|b process_refund {}`:      false,
	} {
		r := newRig(t, support, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
			for fragment := range strings.SplitSeq(strings.ReplaceAll(fragments, "-", ""), "|") {
				parts := strings.Split(fragment, " ")
				fmt.Fprint(w, chunk(fmt.Sprintf(`{"tool_calls":[{"index":0,"id":%q,"function":{"name":%q,"arguments":%q}}]}`, parts[0], parts[1], parts[2])))
			}
		})
		if w := r.chat("Hello", true); (w.Code == http.StatusBadRequest) != blocked {
			t.Errorf("%s gives %d %s", fragments, w.Code, w.Body)
		}
	}
}

func TestOddAnswersNeverSlipPast(t *testing.T) {
	refund := []byte(ask("CALL process_refund", true))
	whole := strings.Join(events(refund), "")
	for name, answer := range map[string]string{
		"at once": completion(refund), "at once, after a space": "\n " + completion(refund),
		"with NaN": strings.Replace(completion(refund), `"created":1`, `"created":NaN`, 1),
		"no end":   strings.TrimSpace(strings.Join(events(refund)[:3], "")), "CRLF": strings.ReplaceAll(whole, "\n", "\r\n"),
		"CR": strings.ReplaceAll(whole, "\n", "\r"), "after the end": "data: [DONE]\n\n" + whole,
	} {
		r := newRig(t, support, func(w http.ResponseWriter, _ *http.Request, _ []byte) { fmt.Fprint(w, answer) })
		if w := r.chat("", true); strings.Contains(w.Body.String(), "tool_calls") {
			t.Errorf("%s gives %d %s", name, w.Code, w.Body)
		}
	}
	r := newRig(t, support, func(w http.ResponseWriter, _ *http.Request, body []byte) {
		fmt.Fprint(w, strings.Join(events(body)[:4], ""))
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	if body := r.chat("Sure. CALL verify_identity", true, "X-Session-Id", "s").Body.String(); strings.Contains(body, "tool_calls") || !strings.Contains(body, "provider_unavailable") {
		t.Errorf("a cut stream gives %s", body)
	}
	if list := r.do("GET /api/sessions", "").Body.String(); strings.Contains(list, "verified") {
		t.Errorf("a call that was never delivered moved the session: %s", list)
	}
}

func TestAFailureIsMarkedAndCountedOrRefused(t *testing.T) {
	for file, status := range map[string]int{"": 200, "fail_open: false": 503} {
		r := newRig(t, "policy: [Be kind.]\njudge: {sync: true, model: broken}\n"+file, func(w http.ResponseWriter, r *http.Request, body []byte) {
			if gjson.GetBytes(body, "model").Str == "broken" {
				w.WriteHeader(http.StatusNotFound)
			}
			provide(w, r, body)
		})
		for _, stream := range []bool{false, true} {
			if w := r.chat("Hello there", stream); w.Code != status || w.Header().Get("X-Sentinel-Unchecked") != "true" || strings.Contains(w.Body.String(), "there") != (status == 200) {
				t.Errorf("%q gives %d %v %s", file, w.Code, w.Header(), w.Body)
			}
		}
		if metrics := r.do("GET /metrics", "").Body.String(); !strings.Contains(metrics, "sentinel_guard_failures_total 2") {
			t.Errorf("the metrics are %s", metrics)
		}
	}
}

func TestRoutes(t *testing.T) {
	r := newRig(t, support, provide)
	for _, c := range []struct{ route, body, want string }{
		{"POST /chat/completions", `{"model":"openai/a","messages":[{}]}`, "/v1/chat/completions a Bearer provider-key"},
		{"POST /v1/chat/completions", `{"model":"anthropic/b","messages":[{}]}`, "/anthropic/v1/chat/completions b Bearer anthropic-key"},
		{"POST /v1/embeddings", `{"model":"openai/c"}`, "/v1/embeddings c Bearer provider-key"},
		{"GET /v1/models", "", "/v1/models  Bearer provider-key"},
	} {
		w := r.do(c.route, c.body)
		if got, sent, _ := r.last(); w.Code != 200 || got.URL.Path+" "+gjson.Get(sent, "model").Str+" "+got.Header.Get("Authorization") != c.want {
			t.Errorf("%s gives %d, having sent %s to %s", c.route, w.Code, sent, got.URL)
		}
	}
	_, _, before := r.last()
	for route, status := range map[string]int{
		"GET /v1/responses/a": 404, "POST /v1/responses": 400, "POST /v1/completions": 404, "GET /v1/chat/completions": 404, "GET /v1/models/%2e%2e%2ffiles": 404, "POST /v1/chat/completions": 400,
	} {
		if w := r.do(route, "{"); w.Code != status || gjson.Get(w.Body.String(), "error.message").Str == "" {
			t.Errorf("%s gives %d %s", route, w.Code, w.Body)
		}
	}
	w := r.do("POST /v1/chat/completions", strings.Repeat(" ", chat.MaxBody+1))
	if _, _, after := r.last(); after != before || w.Code != 413 {
		t.Errorf("%d were forwarded, and a large one gives %d", after-before, w.Code)
	}
}

func TestAProvidersErrorPassesWithoutTheKeyAndARedirectDoesNot(t *testing.T) {
	for status, want := range map[int]int{429: 429, 307: 502} {
		w := newRig(t, support, func(w http.ResponseWriter, r *http.Request, _ []byte) {
			w.Header().Set("Retry-After", "7")
			http.Error(w, r.Header.Get("Authorization"), status)
		}).chat("Hi", false)
		if w.Code != want || strings.Contains(w.Body.String(), providerKey) || (w.Header().Get("Retry-After") == "7") != (want == 429) {
			t.Errorf("%d gives %d %s", status, w.Code, w.Body)
		}
	}
}

func TestTheGuardWillNotCallItself(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	r := newRig(t, support+"base_url: http://"+listener.Addr().String()+"/v1", provide)
	if err := r.proxy.Serve(t.Context(), listener); err == nil || !strings.Contains(err.Error(), "the guard itself") {
		t.Errorf("got %v", err)
	}
}

func TestSessionsOutliveARestartAndAnOutageBlocksAllTheSame(t *testing.T) {
	var pair serverstest.Pair
	stopRedis := sync.OnceFunc(pair.Close)
	defer stopRedis()
	_, url := pair.URLs(t)
	file := support + "sessions: {redis_url: '" + url + "'}"
	first := newRig(t, file, provide)
	first.chat("CALL verify_identity", false, "X-Session-Id", "s")
	first.close()
	second := newRig(t, file, provide)
	for id, want := range map[string]int{"s": 200, "other": 400} {
		if w := second.chat("CALL process_refund", false, "X-Session-Id", id); w.Code != want {
			t.Errorf("%s gets %d %s", id, w.Code, w.Body)
		}
	}
	stopRedis()
	for text, want := range map[string]int{"Hello": 200, "CALL process_refund": 400} {
		if w := second.chat(text, false, "X-Session-Id", "new"); w.Code != want || w.Header().Get("X-Sentinel-Unchecked") == "" {
			t.Errorf("without Redis %q gets %d %v", text, w.Code, w.Header())
		}
	}
}

func TestTheRealOpenAIClient(t *testing.T) {
	r := newRig(t, support, provide)
	out, err := r.runClient("client.py", r.url+"/v1")
	const each = "Hello there\nerror policy_violation\nerror policy_violation\nverify_identity\nprocess_refund\n"
	if _, _, calls := r.last(); err != nil || out != strings.Repeat(each, 4) || calls != 20 {
		t.Errorf("after %d calls: %v\n%s", calls, err, out)
	}
}
