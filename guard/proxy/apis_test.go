package proxy

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/internal/config"
	"sentinel/internal/toolchain"
)

// runClient runs a program of testdata, with the real client libraries, against the rig.
func (r *rig) runClient(program, url string) (string, error) {
	bin, err := toolchain.New(config.Default().Tools, false).Env(r.t.Context(), "model-clients", "openai==3.77.0", "openai-agents==0.30.0", "anthropic==2.25.0")
	if err != nil {
		r.t.Fatal(err)
	}
	out, err := exec.CommandContext(r.t.Context(), filepath.Join(bin, "python"), "testdata/"+program, url).CombinedOutput()
	return string(out), err
}

func TestTheRealClientsOfTheOtherAPIs(t *testing.T) {
	r := newRig(t, support, provideAny)
	out, err := r.runClient("clients.py", r.url)
	const each = "Hello there\nblocked\nblocked\nverify_identity\nprocess_refund\n"
	if want := strings.Repeat(each, 6) + strings.Repeat("blocked\nran verify_identity\nDone\n", 2); err != nil || out != want {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestAResponseGoesOnFromTheOneThatItNames(t *testing.T) {
	r := newRig(t, support, provideAny)
	send := func(previous, text string) gjson.Result {
		return gjson.Parse(r.do("POST /v1/responses", encode(fields{"model": "m", "input": text, "previous_response_id": previous})).Body.String())
	}
	hello := send("", "Hello").Get("id").Str
	verified := send(hello, "CALL verify_identity").Get("id").Str
	if got := send(verified, "CALL process_refund"); got.Get("error").Exists() {
		t.Error(got)
	}
	if got := send(hello, "CALL process_refund"); got.Get("error.code").Str != codeBlocked {
		t.Errorf("a step on another branch counts: %s", got)
	}
	send(hello, "Hello")
	if _, sent, _ := r.last(); !strings.HasPrefix(gjson.Get(sent, "instructions").Str, "[WORKFLOW GUIDANCE]") {
		t.Errorf("sent %s", sent)
	}
	if w := r.do("POST /v1/responses", `{"model":"m","input":"Hi","background":true}`); w.Code != 400 {
		t.Errorf("a background request gives %d", w.Code)
	}
}

func TestAnthropicGetsItsKeyInItsOwnHeader(t *testing.T) {
	r := newRig(t, support+"auth: {keys: [ours]}", provideAny)
	w := r.do("POST /v1/messages", `{"model":"claude-x","messages":[{"role":"user","content":"Hi"}]}`, "X-Api-Key", "ours", "Anthropic-Version", "2023-06-01")
	got, _, _ := r.last()
	if h := got.Header; w.Code != 200 || got.URL.Path != "/anthropic/v1/messages" || h.Get("X-Api-Key") != "anthropic-key" || h.Get("Authorization") != "" || h.Get("Anthropic-Version") == "" {
		t.Errorf("%d, having sent %v", w.Code, h)
	}
}
