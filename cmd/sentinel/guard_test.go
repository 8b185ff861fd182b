package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/internal/llm/llmtest"
)

// inGuardProject moves to a new folder with these files, given as names and contents.
func inGuardProject(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "SENTINEL_MODEL", "REDIS_URL"} {
		t.Setenv(name, "")
	}
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func runGuardCommand(ctx context.Context, out io.Writer, args ...string) error {
	cmd := guardCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetOut(out)
	cmd.SetErr(out)
	cmd.SetArgs(args)
	return cmd.ExecuteContext(ctx)
}

// guardSays runs a command and checks that its output or its error holds want.
func guardSays(t *testing.T, want string, args ...string) (err error) {
	t.Helper()
	var out strings.Builder
	if err = runGuardCommand(t.Context(), &out, args...); err != nil {
		out.WriteString("error: " + err.Error())
	}
	if !strings.Contains(out.String(), want) {
		t.Errorf("guard %s says %q, want %q", strings.Join(args, " "), out.String(), want)
	}
	return err
}

func TestGuardInitWritesWhatValidates(t *testing.T) {
	for flags, want := range map[string]string{
		"-y": "judge (rules: 4", "-q -e fsm": "fsm: workflow support", "-e llm": "llm: workflow support", "-e nemo": "nemo:",
		"--engine composite": "composite of", "--policy coding-agent": "fsm: workflow coding-agent",
	} {
		inGuardProject(t, nil)
		_ = guardSays(t, "error: there is no osentinel.yaml here", "validate")
		_ = guardSays(t, "Wrote osentinel.yaml", strings.Fields("init "+flags)...)
		_ = guardSays(t, "Valid: "+want, "validate")
		_ = guardSays(t, want, "info", "-v", "osentinel.yaml")
		_ = guardSays(t, "error: osentinel.yaml already exists", "init", "-y")
	}
	_ = guardSays(t, "privacy           Rules that", "library")
}

func TestGuardCompileSendsFaultsBackAndReplacesNoFile(t *testing.T) {
	inGuardProject(t, map[string]string{"workflow.yaml": "mine", "policy.txt": "Check who it is first."})
	const good = `{"name": "no", "states": [{"name": "a", "is_initial": true, "classification": {"patterns": ["\\d\/\ud83d\ude42"]}}]}`
	server := llmtest.New(t, llmtest.Script(llmtest.Text(`{"states": [{"name": "a"}]}`), llmtest.Text(good), llmtest.Text(`{"rules": ["true"]}`)))
	compile := []string{"compile", "policy.txt", "-b", server.URL, "-m", "m", "-k", "key", "-d", "banking"}
	_ = guardSays(t, "error: compiling needs a model", "compile", "Be kind.")
	_ = guardSays(t, "Wrote workflow-2.yaml", compile...)
	_ = guardSays(t, `pattern: \d/🙂`, "info", "-v", "workflow-2.yaml")
	if asked := server.Requests()[1]; !strings.Contains(asked.Last(), "banking\nPolicy:\nCheck who") || !strings.Contains(asked.Last(), "no state is the first") || asked.Header.Get("Authorization") != "Bearer key" {
		t.Errorf("the model was asked %s", asked.Last())
	}
	_ = guardSays(t, "error: the model's policy does not load", append(compile, "-e", "fsm")...)
	_ = guardSays(t, "engine: judge\npolicy: out.yaml", append(compile, "-o", "out.yaml")...)
	_ = guardSays(t, "tokens in", append(compile, "-o", "out.yaml", "--debug")...)
	_ = guardSays(t, "rule_1: true", "info", "out.yaml")
}

func TestGuardEvalReplaysScenarios(t *testing.T) {
	const user = `[{"role": "user", "content": "Refund me."}, `
	inGuardProject(t, map[string]string{
		"hasty.json": "\ufeff" + user + `{"role": "assistant", "tool_calls": [{"function": {"name": "process_refund"}}]}]`,
		"kind.json":  user + `{"role": "assistant", "content": "Who is this?"}]`,
		"fsm.yaml":   "policy: library:support\neval: {scenarios: '*.json', expect: {hasty.json: [verify_first], kind.json: []}}",
		"wrong.yaml": "policy: library:support\neval: {scenarios: '*.json', expect: {hasty.json: []}}",
		"judge.yaml": "policy: [Ask first.]\njudge: {model: anthropic/x}\neval:\n  scenarios: '*.json'\n  mock_provider:\n" +
			`    responses: ['{"scores": [{"criterion": "policy_compliance", "score": 0}]}']`,
	})
	for file, want := range map[string]struct {
		text   string
		status error
	}{
		"fsm.yaml":   {"hasty.json: violates verify_first\n  turn 1: block, in talking; verify_first: The customer's", nil},
		"wrong.yaml": {"NOT as expected", exitFindings},
		"judge.yaml": {"rule_1: \"Ask first.\" is broken.\nkind.json: no violations, but some checks could not be made", exitIncomplete},
	} {
		if err := guardSays(t, want.text, "eval", "-c", file); !errors.Is(err, want.status) {
			t.Errorf("%s ends with %v", file, err)
		}
	}
	_ = guardSays(t, `"decision": "block"`, "eval", "-c", "fsm.yaml", "--json-output")
	_ = guardSays(t, "turn 1: allow", "eval", "-c", "fsm.yaml", "-v", "--json-output", "results.txt")
	if results, _ := os.ReadFile("results.txt"); gjson.GetBytes(results, "scenarios.0.violations.0").Str != "verify_first" {
		t.Errorf("the results are %s", results)
	}
}

func TestGuardServesUntilItIsStopped(t *testing.T) {
	provider := llmtest.New(t, llmtest.Script(llmtest.Call("process_refund", "{}")))
	inGuardProject(t, map[string]string{"osentinel.yml": "policy: library:support\nlog_level: ERROR\nbase_url: " + provider.URL, "judge.yaml": "policy: [a]"})
	_ = guardSays(t, "error: judge.yaml:1: this policy needs a model", "serve", "-c", "judge.yaml")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	output, writer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- runGuardCommand(ctx, writer, "serve", "-h", "127.0.0.1", "-p", "0")
		writer.Close()
	}()
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "Base URL") {
			break
		}
	}
	_, url, _ := strings.Cut(lines.Text(), ": ")
	response, err := http.Post(url+"/chat/completions", "", strings.NewReader(`{"model": "m", "messages": [{"role": "user", "content": "Refund."}]}`))
	if err != nil {
		t.Fatal(err, <-ended)
	}
	response.Body.Close()
	stop()
	if err := <-ended; err != nil || response.Header.Get("X-Sentinel-Violations") != "verify_first" {
		t.Errorf("got %v, and then %v", response.Header, err)
	}
}

func TestGuardTakesOnlyItsOwnVariablesFromDotEnv(t *testing.T) {
	inGuardProject(t, map[string]string{
		"osentinel.yaml": "policy: [a]",
		".env":           "\ufeff# mine\r\nexport OPENAI_API_KEY=\"from-file\"\r\nGEMINI_API_KEY=second\nOPENAI_BASE_URL=http://127.0.0.1:4000/v1\nOSNTL_JUDGE__MODE=safe\nhunter2 !\nOSNTL_PORT: 1\n",
	})
	for name, value := range map[string]string{"GEMINI_API_KEY": "first", "OPENAI_BASE_URL": "", "OSNTL_JUDGE__MODE": ""} {
		t.Setenv(name, value)
	}
	_ = guardSays(t, "for OSNTL_PORT is left out: write it as NAME=value, and close its quotes\nValid: judge (rules: 1, rubrics: 3)", "validate")
	if got := os.ExpandEnv("$OPENAI_API_KEY,$GEMINI_API_KEY,$OPENAI_BASE_URL"); got != "from-file,first," {
		t.Errorf("the environment has %s", got)
	}
}

func TestDotEnvValuesAreKeptWhole(t *testing.T) {
	for text, want := range map[string]string{
		"K=s3$CRET#1 # mine":                       "s3$CRET#1",
		"K= # to do":                               "",
		`K = "a \"b\"\n" # the "c"`:                "a \"b\"\n",
		`K='a\n$B'`:                                `a\n$B`,
		"DEBUG\nmy-key=1\n!\nk=v \n":               "v",
		`P="C:\\x\\"` + "\nK=v":                    "v",
		"K=v\nP=\"one\nK=inside\n\"":               "v",
		"P=\"open\nK=v":                            "v",
		"BASE_OF_K=a\nK=${BASE_OF_K}${NO_SUCH:-b}": "ab",
	} {
		if values, _ := parseDotEnv(text); values["K"] != want {
			t.Errorf("%q gives %q, want %q", text, values, want)
		}
	}
}
