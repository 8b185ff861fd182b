package model

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Model is libraries, compiled for a set of rules. It is safe for concurrent use.
type Model struct {
	Root  *Member
	Kinds []Kind
	// Outside holds Untrusted and the kinds that are like it.
	Outside    KindSet
	Minds      [][]KindID // by rule, the most telling first
	Signatures []CompiledSignature
	Frameworks map[string]Framework // by top-level package

	rules    []Rule
	sure     []RuleSet // by kind
	patterns []pattern
	defaults map[string]bool
}

// Parse reads a library from YAML, and refuses keys that the format does not have.
func Parse(content []byte) (Library, error) {
	var l Library
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	err := decoder.Decode(&l)
	return l, err
}

type compiler struct {
	*Model
	errs []error
}

// Compile joins libraries for a set of rules. Its error lists all that is wrong with them.
func Compile(rules []Rule, libraries ...Library) (*Model, error) {
	c := &compiler{Model: &Model{
		Root: &Member{}, rules: rules, Frameworks: map[string]Framework{}, defaults: map[string]bool{},
		Kinds: []Kind{{Name: Untrusted, Data: "Request data"}, {Name: Unseen, Data: "The value"}},
	}}
	for _, add := range []func(Library){c.addKinds, c.addAliases} {
		for _, l := range libraries {
			add(l)
		}
	}
	if len(rules) > MaxRules || len(c.Kinds) > MaxKinds {
		return nil, fmt.Errorf("a model has at most %d rules and %d kinds of data, and this has %d and %d", MaxRules, MaxKinds, len(rules), len(c.Kinds))
	}
	c.mindKinds()
	for _, l := range libraries {
		c.addFlows(l)
		c.addBehaviour(l)
		c.addEntries(l)
	}
	return c.Model, errors.Join(c.errs...)
}

func (c *compiler) fail(format string, args ...any) {
	c.errs = append(c.errs, fmt.Errorf(format, args...))
}

func (c *compiler) addAliases(l Library) {
	for _, a := range l.Aliases {
		for _, name := range Expand(a.Name) {
			c.owner(name).put(name[strings.LastIndex(name, ".")+1:], c.typeOf(name, a))
		}
	}
}

func (c *compiler) owner(name string) *Member {
	return c.define(name[:max(strings.LastIndex(name, "."), 0)])
}

func (c *compiler) typeOf(name string, a Alias) *Member {
	if a.Type == "" {
		c.fail("%s has no type", name)
	}
	if strings.HasPrefix(a.Type, ".") {
		top, _, _ := strings.Cut(name, ".")
		return c.define(top + a.Type)
	}
	return c.define(a.Type)
}

func (c *compiler) addFlows(l Library) {
	for _, s := range l.Sources {
		if parts := []string{"", "path", "query", "form", "json", "body", "header", "cookie", "file", "argument"}; !slices.Contains(parts, s.In) {
			c.fail("the source %.80q has `in: %s`: use one of %q", s.Name, s.In, parts[1:])
		}
		compiled := &CompiledSource{s, c.kind(s.Kind), c.ruleSet(s.Safe)}
		c.each(s.Name, s.Named, func(at *Member) { at.Source = compiled })
		for _, name := range Expand(s.Name) {
			if owner := c.owner(name); c.Outside&(1<<compiled.Kind) != 0 {
				owner.HasSource = true
			}
		}
	}
	for _, s := range l.Sinks {
		rule, ok := c.rule(s.Rule)
		if ok && s.Form != "" && !slices.Contains(c.rules[rule].Forms, s.Form) {
			c.fail("the sink %.80q has the form %q, and %s knows only %q", s.Name, s.Form, s.Rule, c.rules[rule].Forms)
		}
		compiled := CompiledSink{s, rule, c.arguments(cmp.Or(s.Args, "0")), c.arguments(s.If), c.arguments(s.Unless)}
		c.each(s.Name, s.Named, func(at *Member) { at.Sinks = append(at.Sinks, compiled) })
	}
	for _, s := range l.Sanitisers {
		rules := cmp.Or(c.ruleSet(s.Rules), AllRules)
		c.each(s.Name, "", func(at *Member) { at.Cleans |= rules })
	}
	for _, v := range l.Validators {
		c.arguments(v.Arg)
		compiled := &CompiledValidator{v, cmp.Or(c.ruleSet(v.Rules), AllRules)}
		c.each(v.Name, "", func(at *Member) { at.Validator = compiled })
	}
}

func (c *compiler) addBehaviour(l Library) {
	for _, a := range l.Returns {
		for _, name := range Expand(a.Name) {
			c.define(name).Returns = c.typeOf(name, a)
		}
	}
	for _, p := range l.Propagators {
		if c.arguments(p.Args); !slices.Contains(shapes(), p.As) {
			c.fail("the propagator %.80q has `as: %s`: use one of %q", p.Name, p.As, shapes()[1:])
		}
		c.each(p.Name, "", func(at *Member) { at.Propagator = &p })
	}
	for _, d := range l.Defaults {
		for _, name := range Expand(d.Name) {
			c.defaults[name] = d.Passes
		}
	}
	for _, e := range l.Effects {
		if !slices.Contains(behaviours(), e.Does) {
			c.fail("the effect %.80q has `does: %s`: use one of %q", e.Name, e.Does, behaviours())
		}
		c.each(e.Name, "", func(at *Member) { at.Does = e.Does })
	}
}

func (c *compiler) addEntries(l Library) {
	for _, r := range l.Routers {
		compiled := &CompiledRouter{r, c.kind(r.Kind)}
		c.each(r.Name, "", func(at *Member) { at.Router = compiled })
	}
	for _, h := range l.Handlers {
		compiled := &CompiledHandler{h, c.regexp("^(?:" + h.Methods + ")$"), c.kind(h.Kind)}
		c.each(h.Name, "", func(at *Member) { at.Handler = compiled })
	}
	for _, s := range l.Signatures {
		c.Signatures = append(c.Signatures, CompiledSignature{
			s, c.regexp("^(?:" + s.Function + ")$"), c.regexp("^(?:" + s.Class + ")$"), c.regexp("^(?:" + s.Parameters + ")(?:,|$)"), c.kind(s.Kind),
		})
	}
	for _, f := range l.Frameworks {
		for _, name := range Expand(f.Name) {
			c.Frameworks[name] = f
		}
	}
}

func (c *compiler) each(names, named string, set func(*Member)) {
	if strings.TrimSpace(names) == "" && named == "" {
		c.fail("an entry has no name")
	}
	for _, name := range Expand(names) {
		set(c.define(name))
	}
	if named != "" {
		p := pattern{Regexp: c.regexp(named), ending: endingOf(named)}
		set(&p.Member)
		c.patterns = append(c.patterns, p)
	}
}

// arguments splits a list of arguments, as in Sink.Args.
func (c *compiler) arguments(text string) []string {
	names := strings.Fields(text)
	for _, name := range names {
		if name != "*" && name != "**" && strings.ContainsAny(name, `*-.,:=()[]{}"'`) {
			c.fail("%.80q is not an argument: give a position from 0, or a keyword", name)
		}
	}
	return names
}

func (c *compiler) regexp(text string) *regexp.Regexp {
	compiled, err := regexp.Compile(text)
	c.errs = append(c.errs, err)
	return compiled
}
