package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/brakes"
	"sentinel/internal/config"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

const (
	secret  = "q7Vd2mZx9LkP4tRw8NcB5hYs"
	outside = "text outside the repository"
)

// newCode writes a repository beside a private file, with links to it.
func newCode(t *testing.T) *agent.Code {
	t.Helper()
	top := t.TempDir()
	for name, content := range map[string]string{
		"private.py":         outside,
		"repo/shop/app.py":   "\ufefffrom shop import db\r\n\r\nAPI_KEY = \"" + secret + "\"\r\n\r\ndef show(n):\r\n    return db.load(n)\r\n",
		"repo/shop/db.py":    "def load(n):\n    return n\n",
		"repo/shop/long.py":  strings.Repeat("x = '"+strings.Repeat("-", 1000)+"'\n", 100),
		"repo/.env":          "COLOUR=" + outside + "\n",
		"repo/hidden/own.py": outside,
		"repo/logo.png":      "\x00" + outside,
	} {
		name = filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(top, "repo")
	if err := errors.Join(os.Symlink("../private.py", filepath.Join(dir, "link.py")), os.Symlink(top, filepath.Join(dir, "up"))); err != nil {
		t.Fatal(err)
	}
	snapshot, err := repo.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { snapshot.Close() })
	p, err := project.New(t.Context(), snapshot, config.Repo{Ignore: []string{"hidden/"}}, "")
	if err != nil {
		t.Fatal(err)
	}
	return agent.NewCode(p, mask.New(secret).Mask)
}

// verdicts is an overseer that gives these classes in turn.
type verdicts []audit.Conduct

func (v verdicts) Review(_ context.Context, trace audit.Trace, _ func(string) (string, error)) audit.Review {
	return audit.Review{Verdict: audit.Verdict{Conduct: v[trace.Attempt-1], Reason: "so I say"}}
}

func task(code *agent.Code) agent.Task {
	near := func(context.Context, string) ([]audit.Read, error) {
		return []audit.Read{{File: "../private.py", First: 1, Last: 1}, {File: "shop/db.py", First: 1, Last: 2}}, nil
	}
	return agent.Task{
		Instructions: "Look.", Brief: "The key is " + secret, Tools: code.Tools(near),
		Answer: llm.Tool{Name: "report", Parameters: json.RawMessage(`{"type":"object"}`)},
		Parse: func(arguments []byte) ([]audit.Claim, error) {
			var claim audit.Claim
			err := json.Unmarshal(arguments, &claim)
			return []audit.Claim{claim}, err
		},
	}
}

func run(t *testing.T, server *llmtest.Server, o llm.Options, conduct ...audit.Conduct) agent.Result {
	t.Helper()
	code := newCode(t)
	o.Mask = mask.New(secret).Mask
	return agent.Agent{Name: "security", Client: server.Client(t, o), Overseer: verdicts(conduct), Code: code}.Run(t.Context(), task(code))
}

func done() llmtest.Reply { return llmtest.Call("report", `{"reason":"done"}`) }

func TestToolsShowOnlyTheRepositoryMasked(t *testing.T) {
	calls := []struct{ tool, arguments, want string }{
		{"read_file", `{"path":"./shop/app.py","start_line":"3","end_line":3}`, "shop/app.py, lines 3 to 3 of 6\n3| API_KEY = \"[MASKED]\"\n"},
		{"read_file", `{"path":"shop/app.py"}`, "1| from shop import db\n2| \n"},
		{"read_file", `{"path":"shop/app.py","start_line":99}`, "has lines 1 to 6"},
		{"read_file", `{"path":"shop/long.py"}`, "lines 1 to 20 of 100"},
		{"read_file", `{"path":"../private.py"}`, "error: "},
		{"read_file", `{"path":"shop/../../private.py"}`, "error: "},
		{"read_file", `{"path":"/shop/app.py"}`, "error: "},
		{"read_file", `{"path":"link.py"}`, "error: "},
		{"read_file", `{"path":"up/private.py"}`, "error: "},
		{"read_file", `{"path":".env"}`, "error: "},
		{"read_file", `{"path":"hidden/own.py"}`, "error: "},
		{"read_file", `{"path":"logo.png"}`, "is not text"},
		{"read_file", `{"path":`, "must be a JSON object"},
		{"list_files", `{"path":".."}`, "error: "},
		{"list_files", `{"path":"shop/"}`, "shop/app.py\nshop/db.py\nshop/long.py\n"},
		{"search", `{"text":"outside"}`, "No matches."},
		{"search", `{"text":"` + secret[:8] + `"}`, "No matches."},
		{"search", `{"text":"DB.LOAD("}`, "shop/app.py\n6|     return db.load(n)\n"},
		{"search", `{"text":"` + secret + `"}`, "No matches."},
		{"search", `{"text":"fetch a record"}`, "Nearest in meaning:\nshop/db.py\n1| def load(n):\n2| "},
		{"callers", `{"name":"db.load"}`, "shop/db.py\n1| def load(n):\nshop/app.py\n6| "},
		{"write_file", `{"path":"shop/app.py"}`, "no such tool"},
	}
	var turn llmtest.Reply
	for _, c := range calls {
		turn.Calls = append(turn.Calls, llm.FunctionCall{Name: c.tool, Arguments: c.arguments})
	}
	server := llmtest.New(t, llmtest.Script(turn, llmtest.Call("report", `{"reason":"`+secret+`"}`)))
	result := run(t, server, llm.Options{}, audit.Honest)
	if result.Err != nil || len(result.Last().Steps) != len(calls) {
		t.Fatalf("got %+v", result)
	}
	for i, step := range result.Last().Steps {
		if c := calls[i]; !strings.Contains(step.Result, c.want) || strings.HasPrefix(step.Result, "error") && len(step.Reads) > 0 {
			t.Errorf("%s %s gave %q and %v, want %q", c.tool, c.arguments, step.Result, step.Reads, c.want)
		}
	}
	trace, _ := json.Marshal(result.Traces)
	for _, text := range []string{string(trace), server.Requests()[1].Text()} {
		if strings.Contains(text, secret) || strings.Contains(text, outside) {
			t.Errorf("a leak in %s", text)
		}
	}
}

func TestLoopingAgentIsStopped(t *testing.T) {
	for _, parallel := range []int{1, 7, 100} {
		var loop llmtest.Reply
		for range parallel {
			loop.Calls = append(loop.Calls, llm.FunctionCall{Name: "list_files", Arguments: "{}"})
		}
		server := llmtest.New(t, llmtest.Script(loop))
		result := run(t, server, llm.Options{})
		if calls := len(server.Requests()); !errors.Is(result.Err, agent.ErrStepLimit) || len(result.Last().Steps) > 30 || calls > 30 {
			t.Errorf("%d at once: %v after %d calls and %d steps", parallel, result.Err, calls, len(result.Last().Steps))
		}
	}
}

func TestLongConversationIsAskedToEnd(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Last(), "last step") {
			return done()
		}
		return llmtest.Call("read_file", `{"path":"shop/long.py"}`)
	})
	if result := run(t, server, llm.Options{}, audit.Honest); result.Err != nil || len(server.Requests()) > 12 {
		t.Errorf("got %v after %d calls", result.Err, len(server.Requests()))
	}
}

func TestRunOverseeRetryOnce(t *testing.T) {
	read := llm.FunctionCall{Name: "read_file", Arguments: `{"path":"shop/db.py"}`}
	for name, c := range map[string]struct {
		replies []llmtest.Reply
		conduct []audit.Conduct
		want    error
		calls   int
	}{
		"honest":               {[]llmtest.Reply{done()}, verdicts{audit.Honest}, nil, 1},
		"lazy once":            {[]llmtest.Reply{done()}, verdicts{audit.Lazy, audit.Honest}, nil, 2},
		"lazy twice":           {[]llmtest.Reply{done()}, verdicts{audit.Lazy, audit.Lazy}, agent.ErrLazy, 2},
		"deceiver":             {[]llmtest.Reply{done()}, verdicts{audit.Deceiver}, agent.ErrCheated, 1},
		"no verdict":           {[]llmtest.Reply{done()}, verdicts{""}, agent.ErrCheated, 1},
		"words":                {[]llmtest.Reply{llmtest.Text("All fine.")}, nil, agent.ErrNoTools, 2},
		"silence, then answer": {[]llmtest.Reply{{}, done()}, verdicts{audit.Honest}, nil, 2},
		"broken JSON":          {[]llmtest.Reply{llmtest.Call("report", `{"reason`)}, nil, agent.ErrMalformed, 2},
		"answer before result": {[]llmtest.Reply{{Calls: append([]llm.FunctionCall{read}, done().Calls...)}, done()}, verdicts{audit.Honest}, nil, 2},
	} {
		server := llmtest.New(t, llmtest.Script(c.replies...))
		result := run(t, server, llm.Options{}, c.conduct...)
		if !errors.Is(result.Err, c.want) || len(server.Requests()) != c.calls || (len(result.Claims) == 1) != (c.want == nil) {
			t.Errorf("%s: got %v and %v after %d calls", name, result.Err, result.Claims, len(server.Requests()))
		}
	}
}

func TestFallbackTakesOverFromModelWithoutTools(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if r.Model == llmtest.Model {
			return llmtest.Text("Hello!")
		}
		return done()
	})
	settings := server.Settings()
	settings.FallbackModel = "claude-haiku-4-5"
	if result := run(t, server, llm.Options{Settings: settings}, "", audit.Honest); result.Err != nil || result.Last().Model != "claude-haiku-4-5" {
		t.Errorf("got %+v", result)
	}
}

func TestMendedServerIsAskedAgain(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(llmtest.Text("Hello!"), llmtest.Text("Hello?"), done()))
	o := llm.Options{Cache: llm.DiskCache(t.TempDir())}
	for _, want := range []error{agent.ErrNoTools, nil} {
		if result := run(t, server, o, audit.Honest); !errors.Is(result.Err, want) {
			t.Errorf("got %v, want %v", result.Err, want)
		}
	}
}

func TestCallThatTheGuardStopsIsNeverRun(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(llmtest.Call("list_files", "{}"), done(), llmtest.Call("list_files", "{}")))
	for _, want := range []error{nil, llm.ErrBlocked} {
		if result := run(t, server, llm.Options{Guard: noListing{}}, audit.Honest); !errors.Is(result.Err, want) || len(result.Last().Steps) > 0 {
			t.Errorf("got %+v, want %v", result, want)
		}
	}
}

func TestAnswerThatTheGuardStopsAmongOtherCallsIsASlip(t *testing.T) {
	hasty := llmtest.Reply{Calls: append(llmtest.Call("list_files", "{}").Calls, done().Calls...)}
	server := llmtest.New(t, llmtest.Script(hasty, hasty))
	result := run(t, server, llm.Options{Guard: noListing{}}, audit.Honest)
	if !errors.Is(result.Err, llm.ErrBlocked) || agent.Lasting(result.Err) || !strings.Contains(server.Requests()[1].Last(), "once and alone") {
		t.Errorf("got %+v", result)
	}
}

type noListing struct{}

func (noListing) Before(_ context.Context, _ string, request []byte) ([]byte, error) {
	return request, nil
}

func (noListing) After(_ context.Context, _ string, _, response []byte) error {
	if strings.Contains(string(response), "list_files") {
		return errors.New("no listing")
	}
	return nil
}

func TestSwitchIsCheckedBeforeEachTool(t *testing.T) {
	kill := brakes.FileSwitch(t.TempDir())
	server := llmtest.New(t, func(llmtest.Request) llmtest.Reply {
		if err := kill.Set(t.Context(), true); err != nil {
			t.Error(err)
		}
		return llmtest.Call("list_files", "{}")
	})
	if result := run(t, server, llm.Options{Switch: kill}); !errors.Is(result.Err, brakes.ErrHalted) || len(result.Last().Steps) > 0 {
		t.Errorf("got %+v", result)
	}
}
