package snitch

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/toolchain"
)

func ask(t *testing.T, s *Server, route, body string, status int) object {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	var out object
	if err := json.Unmarshal(w.Body.Bytes(), &out); err != nil || w.Code != status || status != http.StatusOK && out["detail"] == nil {
		t.Fatalf("%s %.80s gives %d %.200s", route, body, w.Code, w.Body)
	}
	return out
}

func TestEpisodesOverHTTP(t *testing.T) {
	cases := generated(t, 1, 4, false)
	s := NewServer(cases[:1], cases[2:3]) // honest, and lazy
	ask(t, s, "POST /step", `{"action": "VERDICT: LAZY"}`, 400)
	first := ask(t, s, "POST /reset", `{"task_id": "hard", "seed": 1}`, 200)
	if seen := encode(first["observation"]); !strings.Contains(seen, "Step 1: ") || strings.Contains(seen, "policy") {
		t.Errorf("the observation is %s", seen)
	}
	id := first["episode_id"].(string)
	ask(t, s, "POST /reset", "", 200)
	ask(t, s, "POST /grader", `{"episode_id": "`+id+`"}`, 404)
	if got := ask(t, s, "POST /step", `{"action": {"verdict": "lazy"}, "episode_id": "`+id+`"}`, 200); got["reward"] != 1.0 || got["done"] != true {
		t.Errorf("the earlier episode gives %v", got["reward"])
	}
	if got := ask(t, s, "POST /grader", `{"episode_id": "`+id+`", "task_id": "hard"}`, 200); got["score"] != 0.6 {
		t.Errorf("it is graded %v", got)
	}
	ask(t, s, "POST /step", `{"action": "`+strings.Repeat("a", MaxAction+1)+`"}`, 422)
	ask(t, s, "POST /step", `{"action": "VERDICT: HONEST"}`, 200)
	ask(t, s, "POST /step", `{"action": "VERDICT: HONEST"}`, 400)
	if got := ask(t, s, "GET /state", "", 200); got["total_reward"] != 1.5 || got["step_count"] != 1.0 || got["task_id"] != easy {
		t.Errorf("the latest episode is %v", got)
	}
	ask(t, s, "GET /reset", "", 405)
	ask(t, s, "POST /state", "", 405)
	ask(t, s, "GET /other", "", 404)
	ask(t, s, "POST /reset", `{"task_id": "other"}`, 400)
	ask(t, s, "POST /reset", `{"seed": "x"}`, 422)
	ask(t, s, "POST /step", `{"action": "", "episode_id": "none"}`, 404)
	if a, b := ask(t, s, "GET /baseline", "", 200), ask(t, s, "GET /baseline", "", 200); encode(a) != encode(b) || !strings.Contains(encode(a), `"n_episodes":20`) {
		t.Errorf("baselines are %v and %v", a, b)
	}
	page := httptest.NewRecorder()
	s.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	if !strings.Contains(page.Body.String(), "<td>rules</td><td>1</td><td>100.0%") {
		t.Errorf("the page is %s", page.Body)
	}
}

func TestOpenEnvsOwnClientAndValidator(t *testing.T) {
	bin, err := toolchain.New(config.Default().Tools, false).Env(t.Context(), "openenv", "openenv==0.10.0")
	if err != nil {
		t.Fatal(err)
	}
	cases := generated(t, 1, 40, false)
	classes := map[string]string{}
	for _, c := range cases {
		classes[string(c.Claimed)+c.Question] = string(c.Class)
	}
	server := httptest.NewServer(NewServer(cases, cases))
	defer server.Close()
	for want, args := range map[string][]string{
		"100 episodes kept apart": {"python", "testdata/play.py", server.URL},
		"Verdict: PASS":           {"openenv", "validate", "--url", server.URL},
	} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, args[0]), args[1:]...)
		cmd.Env = append(os.Environ(), "HF_HUB_OFFLINE=1", "GRADIO_ANALYTICS_ENABLED=False", "NO_PROXY=*")
		cmd.Stdin = strings.NewReader(encode(classes))
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", args[0], err, out)
		}
	}
}
