package model

import (
	"cmp"
	"slices"
	"strings"
)

type (
	// KindID is a kind's place in Model.Kinds.
	KindID uint8
	// KindSet has a bit for each KindID.
	KindSet uint32
	// RuleSet has a bit for each rule, in the order that Compile was given them.
	RuleSet uint64
)

// The IDs of the kinds that the engine itself makes.
const (
	UntrustedID KindID = iota
	UnseenID
)

// The limits of a model. The last bit of a KindSet is the engine's.
const (
	MaxKinds = 31
	MaxRules = 64
	AllRules = ^RuleSet(0)
)

// Rule is what a model needs to know of a rule that has sinks.
type Rule struct {
	ID    string
	Kinds []string // those that it minds, the most telling first; Untrusted if empty
	Forms []string // those that its sinks may have
}

// Base names the kind as which rules judge this one.
func (k Kind) Base() string { return cmp.Or(k.Like, k.Name) }

// Doubt says why a rule's findings on a kind of data have low confidence, or is "".
func (m *Model) Doubt(kind KindID, rule int) string {
	if m.sure[kind]&(1<<rule) != 0 {
		return ""
	}
	return m.Kinds[kind].Doubt
}

func (c *compiler) addKinds(l Library) {
	for _, k := range l.Kinds {
		switch {
		case k.Name == "" || k.Data == "":
			c.fail("the kind %q needs a name, and data that says what it is, such as `data: A queue's message`", k.Name)
		case slices.ContainsFunc(c.Kinds, func(other Kind) bool { return other.Name == k.Name }):
			c.fail("the kind %q is declared twice: give it another name", k.Name)
		default:
			c.Kinds = append(c.Kinds, k)
		}
	}
}

// mindKinds works out which kinds each rule minds, those without a doubt first.
func (c *compiler) mindKinds() {
	c.Minds = make([][]KindID, len(c.rules))
	for id, k := range c.Kinds {
		if like := c.Kinds[c.kind(k.Base())]; like.Like != "" {
			c.fail("the kind %q is like %q, which is itself like %q: name that one", k.Name, like.Name, like.Like)
		}
		c.sure = append(c.sure, c.ruleSet(k.Sure))
		if k.Base() == Untrusted {
			c.Outside |= 1 << id
		}
	}
	for i, r := range c.rules {
		named := r.Kinds
		if len(named) == 0 {
			named = []string{Untrusted}
		}
		for _, name := range named {
			c.mind(i, c.kind(name))
			for id, k := range c.Kinds {
				if k.Like == name && k.Rules == "" {
					c.mind(i, KindID(id))
				}
			}
		}
	}
	for id, k := range c.Kinds {
		for rule := range strings.FieldsSeq(k.Rules) {
			if i, ok := c.rule(rule); ok {
				c.mind(i, KindID(id))
			}
		}
	}
	for i, kinds := range c.Minds {
		slices.SortStableFunc(kinds, func(a, b KindID) int { return min(len(c.Doubt(a, i)), 1) - min(len(c.Doubt(b, i)), 1) })
	}
}

func (c *compiler) mind(rule int, kind KindID) {
	if !slices.Contains(c.Minds[rule], kind) {
		c.Minds[rule] = append(c.Minds[rule], kind)
	}
}

// kind finds a declared kind. No name is Untrusted.
func (c *compiler) kind(name string) KindID {
	var names []string
	for id, k := range c.Kinds {
		if k.Name == cmp.Or(name, Untrusted) {
			return KindID(id)
		}
		names = append(names, k.Name)
	}
	c.fail("%q is not a kind of data: declare it under `kinds`, or use one of %s", name, strings.Join(names, ", "))
	return UntrustedID
}

func (c *compiler) rule(id string) (int, bool) {
	i := slices.IndexFunc(c.rules, func(r Rule) bool { return r.ID == id })
	if i < 0 {
		c.fail("%q is not a rule that follows data: `sentinel rules` lists them", id)
	}
	return i, i >= 0
}

func (c *compiler) ruleSet(ids string) RuleSet {
	var set RuleSet
	for id := range strings.FieldsSeq(ids) {
		if i, ok := c.rule(id); ok {
			set |= 1 << i
		}
	}
	return set
}

// Known is the set of those among some rules that the model has.
func (m *Model) Known(ids ...string) RuleSet {
	var set RuleSet
	for i, r := range m.rules {
		if slices.Contains(ids, r.ID) {
			set |= 1 << i
		}
	}
	return set
}
