package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
)

const (
	// roomForTools is how many bytes a conversation may grow by before it must end.
	// Each turn pays for all of it again.
	roomForTools = 80 << 10
	// maxStumbles is how many turns in a row may bring no usable call.
	maxStumbles = 2
)

type conversation struct {
	Agent
	task     Task
	request  llm.Request
	trace    audit.Trace
	left     int // steps: a tool call is one, and so is a turn without any
	replies  []llm.Reply
	stumbles int
	size     int
}

func (a Agent) converse(task Task, attempt int) *conversation {
	limit := a.Client.Settings.MaxSteps
	c := &conversation{Agent: a, task: task, left: min(limit, cmp.Or(task.Steps, limit))}
	c.request = llm.Request{Session: a.Name + "/" + rand.Text(), Continues: len(task.Tools) > 0, Room: task.Room}
	for _, tool := range task.Tools {
		c.request.Tools = append(c.request.Tools, tool.Tool)
	}
	c.request.Tools = append(c.request.Tools, task.Answer)
	c.say(llm.Message{Role: llm.System, Content: task.Instructions})
	c.say(llm.Message{Role: llm.User, Content: task.Brief})
	c.size = 0
	c.trace = audit.Trace{
		Agent: a.Name, Attempt: attempt, Model: a.Client.Model(), Task: a.Code.mask(task.Brief),
		Candidates: task.Candidates, Steps: []audit.Step{},
	}
	for _, sheet := range byFile(task.Shown) {
		step := audit.Step{Tool: "prompt", Args: map[string]any{"path": sheet[0].File}, Result: Numbered(sheet)}
		for _, e := range sheet {
			step.Reads = append(step.Reads, e.Read)
		}
		c.trace.Steps = append(c.trace.Steps, step)
	}
	return c
}

func (c *conversation) say(m llm.Message) {
	c.request.Messages = append(c.request.Messages, m)
	c.size += len(m.Content)
}

func (c *conversation) run(ctx context.Context) ([]audit.Claim, error) {
	for c.left > 0 {
		claims, done, err := c.turn(ctx)
		if done {
			return claims, err
		}
		if err == nil {
			c.stumbles = 0
		} else if c.stumbles++; c.stumbles == maxStumbles || c.left <= 0 {
			return nil, err
		}
		if c.size > roomForTools {
			c.left = min(c.left, 1)
		}
		if c.left == 1 && len(c.task.Tools) > 0 {
			c.say(llm.Message{Role: llm.User, Content: fmt.Sprintf("This is your last step. Call %s now, with what you know.", c.task.Answer.Name)})
		}
	}
	return nil, ErrStepLimit
}

// turn makes one call and acts on it. Unless it is done, an error is a stumble that the model has been told of.
func (c *conversation) turn(ctx context.Context) (claims []audit.Claim, done bool, err error) {
	reply, err := c.Client.Chat(ctx, c.request)
	c.trace.Usage = c.trace.Usage.Plus(reply.Usage)
	refusedReply := errors.Is(err, llm.ErrBlocked) && reply.Model != ""
	if err != nil && !refusedReply {
		return nil, true, err
	}
	c.replies = append(c.replies, reply)
	c.trace.Model = reply.Model
	if refusedReply { // nothing of it is run, or kept in the conversation
		return nil, false, c.refused(reply.Message.ToolCalls, err)
	}
	c.say(reply.Message)
	return c.act(ctx, reply)
}

// refused tells the model why the guard stopped its reply. An answer among other
// calls is a slip in the protocol, which another model or task may not make.
func (c *conversation) refused(calls []llm.ToolCall, err error) error {
	c.left--
	advice := "Use only the tools that you were given."
	crowded := len(calls) > 1 && slices.ContainsFunc(calls, func(call llm.ToolCall) bool { return call.Function.Name == c.task.Answer.Name })
	if crowded {
		advice += fmt.Sprintf(" Call %s once and alone, after you have the other results.", c.task.Answer.Name)
	}
	c.say(llm.Message{Role: llm.User, Content: fmt.Sprintf("Your last reply was %v. %s", err, advice)})
	if crowded {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return err
}

func (c *conversation) act(ctx context.Context, reply llm.Reply) (claims []audit.Claim, done bool, err error) {
	calls := reply.Message.ToolCalls
	if len(calls) == 0 {
		c.left--
		c.trace.Answer = c.Code.mask(reply.Message.Content)
		c.say(llm.Message{Role: llm.User, Content: fmt.Sprintf("Nobody reads text. Answer by calling the %s tool, and be brief.", c.task.Answer.Name)})
		return nil, false, cutOff(reply, ErrNoTools)
	}
	for _, call := range calls {
		if halted := c.Client.Halted(ctx); halted != nil {
			return nil, true, halted
		}
		var result string
		if call.Function.Name != c.task.Answer.Name {
			result = c.use(ctx, call.Function)
		} else if claims, err = c.answer(call.Function, reply); err == nil {
			return claims, true, nil
		} else {
			result, err = "error: "+err.Error(), cutOff(reply, fmt.Errorf("%w: %w", ErrMalformed, err))
		}
		c.left--
		c.say(llm.Message{Role: llm.ToolResult, ToolCallID: call.ID, Content: result})
	}
	return nil, false, err
}

func cutOff(reply llm.Reply, err error) error {
	if reply.Truncated {
		return fmt.Errorf("%w before it was cut off (SENTINEL_MAX_OUTPUT_TOKENS sets the length)", err)
	}
	return err
}

// answer takes only an answer that is alone in its turn: beside other calls it
// would be credited with reading results that it had not seen. One that is cut
// off may still be valid JSON, without its findings or its last edits.
func (c *conversation) answer(call llm.FunctionCall, reply llm.Reply) ([]audit.Claim, error) {
	c.trace.Answer = c.Code.mask(call.Arguments)
	if reply.Truncated {
		return nil, errors.New("the answer was not finished")
	}
	if len(reply.Message.ToolCalls) > 1 {
		return nil, fmt.Errorf("call %s once and alone, after you have the other results", call.Name)
	}
	claims, err := c.task.Parse([]byte(call.Arguments))
	if err != nil {
		return nil, err
	}
	for _, claim := range claims {
		c.trace.Claims = append(c.trace.Claims, claim.Masked(c.Code.mask))
	}
	return claims, nil
}

// use runs a tool and records the step. A failure is a result, for the model to act on.
func (c *conversation) use(ctx context.Context, call llm.FunctionCall) string {
	if c.left <= 0 || c.size > roomForTools {
		return "error: there is no room for more tool calls"
	}
	start := time.Now()
	step := audit.Step{Tool: inert.Clip(inert.Line(c.Code.mask(call.Name)), 64), Args: map[string]any{}}
	output, err := c.dispatch(ctx, call)
	if err != nil {
		output = Output{Text: "error: " + err.Error()}
	}
	step.Result, step.Reads = c.Code.mask(output.Text), output.Reads
	var args map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &args) // dispatch has told the model
	for name, value := range args {
		if _, number := value.(float64); !number {
			value = c.Code.mask(fmt.Sprint(value))
		}
		step.Args[c.Code.mask(name)] = value
	}
	c.trace.Steps = append(c.trace.Steps, step)
	audit.Emit(ctx, audit.Event{Kind: audit.ToolCalled, Name: step.Tool, Text: inert.Clip(inert.Line(c.Code.mask(call.Arguments)), 200), Took: time.Since(start)})
	return step.Result
}

func (c *conversation) dispatch(ctx context.Context, call llm.FunctionCall) (Output, error) {
	i := slices.IndexFunc(c.task.Tools, func(t Tool) bool { return t.Name == call.Name })
	if i < 0 {
		return Output{}, errors.New("there is no such tool")
	}
	return c.task.Tools[i].Run(ctx, []byte(cmp.Or(strings.TrimSpace(call.Arguments), "{}")))
}
