// Package compile has a model turn a policy in plain language into the guard's
// YAML. It contacts only that model.
package compile

import (
	"bytes"
	"context"
	_ "embed" // the prompt
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"sentinel/guard/policy"
	"sentinel/internal/llm"
)

//go:embed prompt.txt
var prompt string

// Auto leaves the choice of engine to the model.
const Auto = "auto"

// Input is a policy to compile.
type Input struct {
	Text   string
	Engine string // policy.FSM, policy.Judge or Auto
	Domain string // what the agent is for, if known
	// Unchecked keeps the model's first answer, whether or not it loads.
	Unchecked bool
}

// Output is a compiled policy.
type Output struct {
	Engine   string
	YAML     []byte
	Warnings []string
}

// Policy compiles a policy. An answer that does not load is sent back once, with its faults.
func Policy(ctx context.Context, client *llm.Client, in Input) (out Output, err error) {
	question := llm.Question{System: prompt, User: in.question()}
	for range 2 {
		var answer json.RawMessage
		if _, err := client.JSON(ctx, question, &answer); err != nil {
			return out, err
		}
		if out, err = in.read(answer); err == nil {
			return out, nil
		}
		question.User += fmt.Sprintf("\n\nYour last answer was:\n%s\nMend these faults in it:\n%v", answer, err)
	}
	return out, fmt.Errorf("the model's policy does not load, so reword yours or try another model:\n%w", err)
}

func (in Input) question() string {
	lines := []string{"Engine: " + in.Engine}
	if in.Engine == Auto {
		lines[0] = "Engine: fsm if the policy orders steps or tool calls, otherwise judge"
	}
	if in.Domain != "" {
		lines = append(lines, "The agent's domain: "+in.Domain)
	}
	return strings.Join(append(lines, "Policy:", in.Text), "\n")
}

func (in Input) read(answer []byte) (out Output, err error) {
	var keys struct{ States, Rules, Rubrics json.RawMessage }
	_ = json.Unmarshal(answer, &keys)
	if out.Engine = policy.Judge; keys.States != nil {
		out.Engine = policy.FSM
	}
	if out.YAML, err = toYAML(answer); err != nil || in.Unchecked {
		return out, err
	}
	if keys.States == nil && keys.Rules == nil && keys.Rubrics == nil || in.Engine != Auto && in.Engine != out.Engine {
		return out, fmt.Errorf("it does not have the form for the engine %s", in.Engine)
	}
	loaded, err := policy.Parse("the policy", out.YAML)
	if err == nil {
		out.Warnings = loaded.Warnings
	}
	return out, err
}

// toYAML keeps the order of keys. It goes by JSON's tokens, since YAML lacks some of JSON's escapes.
func toYAML(object []byte) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(toNode(gjson.ParseBytes(object)))
	return out.Bytes(), err
}

func toNode(value gjson.Result) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value.Raw}
	switch {
	case value.Type == gjson.String:
		node.SetString(value.Str)
	case value.IsArray():
		node = &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value.Array() {
			node.Content = append(node.Content, toNode(item))
		}
	case value.IsObject():
		node = &yaml.Node{Kind: yaml.MappingNode}
		for key, item := range value.ForEach {
			node.Content = append(node.Content, toNode(key), toNode(item))
		}
	}
	return node
}
