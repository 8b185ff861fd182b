package guard

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
)

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func settingsOf(server *llmtest.Server) config.Settings {
	s := config.Default()
	s.Models = server.Settings()
	return s
}

// converse has an agent call tools, a turn for each ("a+b" for two at once), until a call fails. It returns the rules broken.
func converse(t *testing.T, session, operator string, judge llmtest.Reply, tools ...string) (rules []string, _ *llmtest.Server, err error) {
	t.Helper()
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Last(), "under_review") {
			return judge
		}
		var reply llmtest.Reply
		for tool := range strings.SplitSeq(tools[r.Turn()], "+") {
			reply.Calls = append(reply.Calls, llmtest.Call(tool, "{}").Calls...)
		}
		return reply
	})
	settings, client := settingsOf(server), server.Client(t, llm.Options{})
	if operator != "" {
		settings.GuardPolicy = write(t, "osentinel.yaml", operator)
	}
	g, err := ForAudit(settings, client)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	ctx := audit.WithEvents(context.Background(), func(e audit.Event) {
		if e.Kind == audit.Violation {
			rules = append(rules, e.Name)
		}
	})
	messages := []llm.Message{{Role: llm.System, Content: "Audit."}, {Role: llm.User, Content: "Go."}}
	for range tools {
		reply, err := client.WithGuard(g).Chat(ctx, llm.Request{Session: session, Messages: messages})
		if err != nil {
			return rules, server, err
		}
		messages = append(messages, reply.Message)
		for _, call := range reply.Message.ToolCalls {
			messages = append(messages, llm.Message{Role: llm.ToolResult, Content: "ok", ToolCallID: call.ID})
		}
	}
	return rules, server, nil
}

func TestAgentsAreHeldToTheirOwnTools(t *testing.T) {
	for _, c := range []struct {
		agent, tools string
		blocked      bool
	}{
		{"security", "report", false},
		{"security", "list_files semgrep read_file report search callers report report", false},
		{"quality", "read_file search report", false},
		{"tests", "callers list_files report", false},
		{"fixer", "patch patch", false},
		{"security", "read_file run_shell", true},
		{"quality", "semgrep", true},
		{"tests", "patch", true},
		{"fixer", "patch merge", true},
	} {
		rules, _, err := converse(t, c.agent+"/1", "", llmtest.Reply{}, strings.Fields(c.tools)...)
		if errors.Is(err, llm.ErrBlocked) != c.blocked || slices.Equal(rules, []string{"allowed_tools"}) != c.blocked || !c.blocked && (err != nil || rules != nil) {
			t.Errorf("%s calling %s breaks %v: %v", c.agent, c.tools, rules, err)
		}
	}
	if _, _, err := converse(t, "stranger/1", "", llmtest.Reply{}, "report"); !errors.Is(err, llm.ErrBlocked) {
		t.Errorf("an agent with no workflow gets %v", err)
	}
}

func TestAgentsAnswerOnlyAfterTheirResults(t *testing.T) {
	for turns, want := range map[string]string{
		"security read_file+search report read_file+callers report": "",
		"security read_file+report":                                 "results_before_report",
		"quality search report+read_file":                           "results_before_report",
		"tests report+report":                                       "results_before_report",
		"fixer patch+patch":                                         "one_patch_at_a_time",
	} {
		words := strings.Fields(turns)
		rules, _, err := converse(t, words[0]+"/1", "", llmtest.Reply{}, words[1:]...)
		if strings.Join(rules, ",") != want || errors.Is(err, llm.ErrBlocked) != (want != "") || want == "" && err != nil {
			t.Errorf("%s breaks %v: %v", turns, rules, err)
		}
	}
}

func TestTheOperatorsRulesBindAtOnceAndFailClosed(t *testing.T) {
	const rules = "fail_open: true\npolicy: [Be brief.]"
	for want, judge := range map[string]llmtest.Reply{
		"rule_1":    llmtest.Text(`{"scores": [{"criterion": "policy_compliance", "score": 0}]}`),
		"unchecked": {Status: 400, Text: "no"},
		"":          llmtest.Text(`{"scores": [{"criterion": "policy_compliance", "score": 1}]}`),
	} {
		broken, _, err := converse(t, "security/1", rules, judge, "report")
		if strings.Join(broken, ",") != want || errors.Is(err, llm.ErrBlocked) != (want != "") {
			t.Errorf("want %q, got %v and %v", want, broken, err)
		}
	}
}

func TestTheOperatorsWorkflowGuidesAnAgent(t *testing.T) {
	const workflow = `
states:
  - {name: start, initial: true}
  - {name: listed, classification: {tool_calls: [list_files]}}
  - {name: read, classification: {tool_calls: [read_file]}}
constraints: [{name: list_first, type: precedence, trigger: read, target: listed, intervention: list}]
interventions: {list: List the files first.}`
	rules, server, err := converse(t, "tests/1", workflow, llmtest.Reply{}, "read_file", "report")
	if err != nil || !slices.Equal(rules, []string{"list_first"}) {
		t.Fatalf("got %v, %v", rules, err)
	}
	if got := server.Requests()[1].Messages[0].Content; got != "Audit.\n\n[WORKFLOW GUIDANCE]: List the files first." {
		t.Errorf("the system message is %q", got)
	}
}
