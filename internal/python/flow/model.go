package flow

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Model is libraries and rules, compiled. It is safe for concurrent use.
type Model struct {
	root       *member
	rules      []Rule
	minds      [][]kind // by rule
	kinds      []string
	signatures []signature
	frameworks map[string]Framework
	patterns   []pattern
	errs       []error
}

// member is a name in a library, with all that the model says of it.
type member struct {
	name       string
	members    map[string]*member
	returns    *member
	source     *origin
	sinks      []sink
	cleans     ruleSet
	validator  *validator
	propagator *Propagator
	does       string
	router     *Router
	handler    *handler
	hasSource  bool // in one of its members
}

type (
	origin struct {
		Source
		kind kind
		safe ruleSet
	}
	sink struct {
		Sink
		rule int
		args []string
	}
	validator struct {
		Validator
		rules ruleSet
	}
	handler struct {
		methods *regexp.Regexp
		html    bool
	}
	signature struct {
		Signature
		function, parameters *regexp.Regexp
	}
	pattern struct {
		*regexp.Regexp
		member
	}
)

// Compile joins libraries for a set of rules.
func Compile(rules []Rule, libraries ...Library) (*Model, error) {
	m := &Model{root: &member{}, rules: rules, kinds: []string{Untrusted, Unseen}, frameworks: map[string]Framework{}}
	for _, r := range rules {
		minds := []kind{untrusted}
		for i, name := range r.Kinds {
			minds = append(minds[:i], m.kind(name))
		}
		m.minds = append(m.minds, minds)
	}
	for _, add := range []func(Library){m.addAliases, m.addFlows, m.addBehaviour, m.addEntries} {
		for _, l := range libraries {
			add(l)
		}
	}
	if len(rules) > maxRules || len(m.kinds) > maxKinds {
		return nil, fmt.Errorf("a model has at most %d rules and %d kinds of taint", maxRules, maxKinds)
	}
	return m, errors.Join(m.errs...)
}

func (m *Model) addAliases(l Library) {
	for _, a := range l.Aliases {
		for _, name := range expand(a.Name) {
			dot := strings.LastIndex(name, ".")
			m.define(name[:max(dot, 0)]).put(name[dot+1:], m.typeOf(name, a))
		}
	}
}

func (m *Model) typeOf(name string, a Alias) *member {
	if strings.HasPrefix(a.Type, ".") {
		top, _, _ := strings.Cut(name, ".")
		return m.define(top + a.Type)
	}
	return m.define(a.Type)
}

func (m *Model) addFlows(l Library) {
	for _, s := range l.Sources {
		o := &origin{s, m.kind(cmp.Or(s.Kind, Untrusted)), m.known(strings.Fields(s.Safe)...)}
		m.each(s.Name, s.Named, func(at *member) { at.source = o })
		for _, name := range expand(s.Name) {
			if owner := m.define(name[:max(strings.LastIndex(name, "."), 0)]); o.kind == untrusted {
				owner.hasSource = true
			}
		}
	}
	for _, s := range l.Sinks {
		compiled := sink{s, m.rule(s.Rule), strings.Fields(cmp.Or(s.Args, "0"))}
		m.each(s.Name, s.Named, func(at *member) { at.sinks = append(at.sinks, compiled) })
	}
	for _, s := range l.Sanitisers {
		m.each(s.Name, "", func(at *member) { at.cleans |= m.ruleSet(s.Rules) })
	}
	for _, v := range l.Validators {
		m.each(v.Name, "", func(at *member) { at.validator = &validator{v, m.ruleSet(v.Rules)} })
	}
}

func (m *Model) addBehaviour(l Library) {
	for _, a := range l.Returns {
		for _, name := range expand(a.Name) {
			m.define(name).returns = m.typeOf(name, a)
		}
	}
	for _, p := range l.Propagators {
		m.each(p.Name, "", func(at *member) { at.propagator = &p })
	}
	for _, e := range l.Effects {
		m.each(e.Name, "", func(at *member) { at.does = e.Does })
	}
}

func (m *Model) addEntries(l Library) {
	for _, r := range l.Routers {
		m.each(r.Name, "", func(at *member) { at.router = &r })
	}
	for _, h := range l.Handlers {
		compiled := &handler{m.regexp("^(?:" + h.Methods + ")$"), h.HTML}
		m.each(h.Name, "", func(at *member) { at.handler = compiled })
	}
	for _, s := range l.Signatures {
		m.signatures = append(m.signatures, signature{s, m.regexp("^(?:" + s.Function + ")$"), m.regexp("^(?:" + s.Parameters + ")(?:,|$)")})
	}
	for _, f := range l.Frameworks {
		for _, name := range expand(f.Name) {
			m.frameworks[name] = f
		}
	}
}

func (m *Model) each(names, named string, set func(*member)) {
	for _, name := range expand(names) {
		set(m.define(name))
	}
	if named != "" {
		p := pattern{Regexp: m.regexp(named)}
		set(&p.member)
		m.patterns = append(m.patterns, p)
	}
}

func (m *Model) regexp(text string) *regexp.Regexp {
	compiled, err := regexp.Compile(text)
	m.errs = append(m.errs, err)
	return compiled
}

func (m *Model) kind(name string) kind {
	if !slices.Contains(m.kinds, name) {
		m.kinds = append(m.kinds, name)
	}
	return kind(slices.Index(m.kinds, name))
}

func (m *Model) rule(id string) int {
	i := slices.IndexFunc(m.rules, func(r Rule) bool { return r.ID == id })
	if i < 0 {
		m.errs = append(m.errs, fmt.Errorf("%q is not a rule that follows data: `sentinel rules` lists them", id))
	}
	return max(i, 0)
}

func (m *Model) ruleSet(ids string) ruleSet {
	var set ruleSet
	for id := range strings.FieldsSeq(ids) {
		set |= 1 << m.rule(id)
	}
	return cmp.Or(set, allRules)
}

// known is ruleSet for rules that the engine's own guards name, which a model need not have.
func (m *Model) known(ids ...string) ruleSet {
	var set ruleSet
	for i, r := range m.rules {
		if slices.Contains(ids, r.ID) {
			set |= 1 << i
		}
	}
	return set
}
