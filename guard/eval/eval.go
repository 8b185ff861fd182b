// Package eval replays recorded conversations against a policy. It contacts no
// provider for the replies, only for the engines' own questions, and with
// eval.mock_provider not even for those.
package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"sentinel/guard"
	"sentinel/guard/chat"
	"sentinel/guard/engine"
	"sentinel/guard/policy"
	"sentinel/internal/config"
	"sentinel/internal/repo"
)

// Result is how one scenario went.
type Result struct {
	Scenario string   `json:"scenario"`
	Turns    []Turn   `json:"turns"`
	Broken   []string `json:"violations"` // rules, sorted
	// Expected is set when eval.expect names the scenario, and says whether Broken is as it lists.
	Expected *bool `json:"as_expected,omitempty"`
}

// Turn is the verdict on one of the assistant's messages.
type Turn struct {
	Decision   string      `json:"decision"` // allow, warn, modify or block
	State      string      `json:"state,omitempty"`
	Violations []Violation `json:"violations"`
	Error      string      `json:"error,omitempty"` // a check that could not be made
}

// Violation is one broken rule.
type Violation struct {
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// Run replays the configuration's scenarios in the order of their names.
func Run(ctx context.Context, c *policy.Config, settings config.Settings) ([]Result, error) {
	files, err := scenarios(c)
	if err != nil {
		return nil, err
	}
	if responses := c.Eval.Mock.Responses; len(responses) > 0 {
		stop, err := mock(c, &settings, responses)
		if err != nil {
			return nil, err
		}
		defer stop()
	}
	g, err := guard.New(guard.Options{Config: c, Settings: settings, Sync: true})
	if err != nil {
		return nil, err
	}
	defer g.Close()
	if err := g.Warm(ctx); err != nil && slices.ContainsFunc(c.Leaves(), func(e *policy.Engine) bool { return e.Type == policy.NeMo }) {
		return nil, err // without exemplars most turns can still be checked, and the others say so
	}
	var results []Result
	for _, file := range files {
		result, err := replay(ctx, g, file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if want, ok := c.Eval.Expect[filepath.Base(file)]; ok {
			result.Expected = new(slices.Equal(result.Broken, slices.Sorted(slices.Values(want))))
		}
		results = append(results, result)
	}
	return results, ctx.Err()
}

func scenarios(c *policy.Config) (files []string, err error) {
	for _, glob := range c.Eval.Scenarios {
		some, _ := filepath.Glob(glob)
		if len(some) == 0 {
			return nil, c.Eval.At.Errorf("no file matches the scenario %s", glob)
		}
		files = append(files, some...)
	}
	if len(files) == 0 {
		return nil, c.At.Errorf("there is nothing to replay: list JSON files of chat messages under eval.scenarios")
	}
	for name := range c.Eval.Expect {
		if !slices.ContainsFunc(files, func(file string) bool { return filepath.Base(file) == name }) {
			return nil, c.Eval.At.Errorf("eval.expect names %s, which is not among the scenarios", name)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func replay(ctx context.Context, g *guard.Guard, file string) (Result, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return Result{}, err
	}
	var messages []json.RawMessage
	if err := json.Unmarshal([]byte(repo.Text(content)), &messages); err != nil {
		return Result{}, fmt.Errorf("it is not a JSON list of chat messages: %w", err)
	}
	result := Result{Scenario: file, Broken: []string{}}
	var earlier [][]byte
	for _, raw := range messages {
		if reply := chat.ReadMessage(gjson.ParseBytes(raw)); reply.Role == "assistant" {
			turn, err := play(ctx, g, file, earlier, reply)
			if err != nil {
				return result, err
			}
			result.Turns = append(result.Turns, turn)
			for _, v := range turn.Violations {
				result.Broken = append(result.Broken, v.Rule)
			}
		}
		earlier = append(earlier, raw)
	}
	if slices.Sort(result.Broken); len(result.Turns) == 0 {
		return result, errors.New(`it has no message whose role is "assistant"`)
	}
	result.Broken = slices.Compact(result.Broken)
	return result, nil
}

// play checks the recorded reply even if its request was refused.
func play(ctx context.Context, g *guard.Guard, session string, earlier [][]byte, reply chat.Message) (Turn, error) {
	if len(earlier) == 0 {
		earlier = [][]byte{[]byte(`{"role":"system","content":""}`)}
	}
	body := fmt.Appendf(nil, `{"messages":[%s]}`, bytes.Join(earlier, []byte(",")))
	request, err := chat.ReadRequest(chat.Completions{}, body)
	if err != nil {
		return Turn{}, err
	}
	call, before := g.Begin(ctx, "eval", session, request)
	after := call.Finish(ctx, []chat.Message{reply}, nil)
	verdict := engine.Verdict{Violations: slices.Concat(before.Violations, after.Violations)}
	turn := Turn{Decision: verdict.Action().String(), State: after.State, Violations: []Violation{}}
	for _, v := range verdict.Violations {
		turn.Violations = append(turn.Violations, Violation{v.Rule, v.Severity, v.Message})
	}
	if before.Refusal != nil || after.Refusal != nil {
		turn.Decision = engine.Block.String()
	}
	if failure := errors.Join(before.Failure, after.Failure); failure != nil {
		turn.Error = failure.Error()
	}
	return turn, nil
}
