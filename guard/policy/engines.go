package policy

import (
	"cmp"
	"errors"
	"io/fs"
	"reflect"

	"go.yaml.in/yaml/v3"
)

// sections reads the settings that may stand either at the top or in a section.
func (r *reader) sections(e *Engine) {
	fsm := struct {
		*FSMSettings
		Path Raw `key:"config_path workflow_path workflow"`
	}{FSMSettings: &e.FSMSettings}
	r.decode(e.FSMSection, "fsm", &fsm)
	r.decode(e.CompositeSection, "composite", &e.CompositeSettings)
	if e.Type == LLM {
		r.decode(e.LLM.Intervention, "intervention", &e.Intervention)
		e.LLM.Intervention = Raw{}
	}
	if e.FSMSection, e.CompositeSection = (Raw{}), (Raw{}); !fsm.Path.empty() && e.source().empty() {
		e.Policy = fsm.Path
	}
}

// source is the policy itself, which a mapping may hold beside fail_open.
func (e *Engine) source() Raw {
	if !e.Policy.is(yaml.MappingNode) {
		return e.Policy
	}
	if path := cmp.Or(e.Policy.get("path").node, e.Policy.get("config_path").node); path != nil {
		return e.Policy.child(path)
	}
	for key := range e.Policy.pairs() {
		if word := normalKey(key.node.Value); word != "fail_open" && word != "hook_timeout_seconds" {
			return e.Policy
		}
	}
	return Raw{}
}

// engine loads what an engine's settings name. Without a type, the policy's form decides.
func (r *reader) engine(e *Engine) {
	r.noteLimits(e.Policy)
	if e.Type == Composite || e.Type == "" && len(e.Engines) > 0 {
		r.composite(e)
		return
	}
	if e.Type == NeMo {
		r.nemo(e)
		return
	}
	source, ok := r.follow(e.source())
	if source != e.Policy {
		r.noteLimits(source)
	}
	switch {
	case !ok:
	case e.Type == Judge || e.Type == "" && !source.has("states", "transitions", "constraints"):
		e.Type = Judge
		r.judge(e, source)
	case source.empty():
		r.fail(e.At, "the %s engine needs a workflow: add `policy: ./workflow.yaml`", e.Type)
	default:
		e.Type = cmp.Or(e.Type, FSM)
		e.Workflow = r.workflow(source, e.Type)
	}
}

// noteLimits remembers a policy that wants the guard to fail closed, or that sets the time for a check.
func (r *reader) noteLimits(policy Raw) {
	open, timeout := true, Seconds(0)
	r.decode(policy.get("fail_open"), "fail_open", &open)
	r.value(policy.get("hook_timeout_seconds"), "hook_timeout_seconds", `range:"1 3600"`, reflect.ValueOf(&timeout).Elem())
	r.closed, r.timeout = r.closed || !open, max(r.timeout, timeout)
}

// follow reads the file that a value names, and returns any other value as it is.
func (r *reader) follow(source Raw) (Raw, bool) {
	if !source.is(yaml.ScalarNode) {
		return source, true
	}
	content, err := open(relative(source.file, source.node.Value))
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		r.fail(source.at(), "%v: give a file's path relative to this one, or write rules as a list", err)
	} else if err != nil {
		r.faults = append(r.faults, err)
	}
	return content, err == nil
}

func (r *reader) composite(e *Engine) {
	if e.Type = Composite; len(e.Engines) == 0 {
		r.fail(e.At, "the composite engine needs a list of `engines`, each with a type and a policy")
	}
	for _, raw := range e.Engines {
		child := struct {
			Engine
			Enabled bool `key:"enabled"`
			Config  Raw  `key:"config"`
		}{Engine: Engine{Judge: e.Judge, LLM: e.LLM, NeMo: e.NeMo, FSMSettings: e.FSMSettings}, Enabled: true}
		child.Strategy, child.Parallel = "all", true
		r.decode(raw, "an engine", &child)
		r.childConfig(&child.Engine, child.Config)
		if r.sections(&child.Engine); child.Enabled {
			r.engine(&child.Engine)
			e.Children = append(e.Children, child.Engine)
		}
	}
}

// childConfig reads `config`, which holds the policy and the engine's own section in one.
func (r *reader) childConfig(e *Engine, config Raw) {
	if !config.is(yaml.MappingNode) {
		r.decode(config, "config", &e.Policy)
		return
	}
	rest := &yaml.Node{Kind: yaml.MappingNode, Line: config.node.Line}
	for key, value := range config.pairs() {
		switch normalKey(key.node.Value) {
		case "policy", "inline_policy", "config_path", "workflow_path", "workflow":
			e.Policy = value
		default:
			rest.Content = append(rest.Content, key.node, value.node)
		}
	}
	section := map[string]any{
		"": &e.Judge, Judge: &e.Judge, LLM: &e.LLM, NeMo: &e.NeMo, FSM: &e.FSMSettings, Composite: &e.CompositeSettings,
	}[e.Type]
	r.decode(config.child(rest), "config", section)
}
