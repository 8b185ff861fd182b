package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Libraries extends the flow engine's models with a repository's own.
type Libraries struct {
	Kinds       []Kind       `yaml:"kinds" json:"kinds,omitempty"`
	Sources     []Source     `yaml:"sources" json:"sources,omitempty"`
	Sinks       []Sink       `yaml:"sinks" json:"sinks,omitempty"`
	Sanitisers  []Sanitiser  `yaml:"sanitisers" json:"sanitisers,omitempty"`
	Propagators []Propagator `yaml:"propagators" json:"propagators,omitempty"`
}

// Kind is data of one origin, which a Source may name.
type Kind struct {
	Name  string   `yaml:"name" json:"name"`
	Data  string   `yaml:"data" json:"data,omitempty"`   // starts a finding's explanation
	Rules []string `yaml:"rules" json:"rules,omitempty"` // those that mind it; all that mind a request's data if empty
	Doubt string   `yaml:"doubt" json:"doubt,omitempty"` // if set, its findings have low confidence for this reason
}

// Source names a value or a call whose result is untrusted.
type Source struct {
	Name string `yaml:"name" json:"name"`           // dotted, as imported
	Kind string `yaml:"kind" json:"kind,omitempty"` // a request's data if empty
}

// Sink names a call whose argument must not be untrusted.
type Sink struct {
	Name string   `yaml:"name" json:"name"`
	Rule string   `yaml:"rule" json:"rule"`
	Args []string `yaml:"args" json:"args,omitempty"` // positions from 0, or keywords; the first argument if empty
}

// Sanitiser names a call whose result is safe for some rules.
type Sanitiser struct {
	Name  string   `yaml:"name" json:"name"`
	Rules []string `yaml:"rules" json:"rules,omitempty"` // every rule if empty
}

// Propagator names a call whose result holds its arguments.
type Propagator struct {
	Name string   `yaml:"name" json:"name"`
	Args []string `yaml:"args" json:"args,omitempty"` // as in Sink; every argument if empty
}

// IsZero reports whether nothing is declared.
func (l Libraries) IsZero() bool {
	return len(l.Kinds)+len(l.Sources)+len(l.Sinks)+len(l.Sanitisers)+len(l.Propagators) == 0
}

// after puts the models after the operator's. A kind that both declare is the operator's.
func (l Libraries) after(first Libraries) Libraries {
	kinds := slices.DeleteFunc(slices.Clone(l.Kinds), func(k Kind) bool {
		return slices.ContainsFunc(first.Kinds, func(other Kind) bool { return other.Name == k.Name })
	})
	return Libraries{
		slices.Concat(first.Kinds, kinds), slices.Concat(first.Sources, l.Sources), slices.Concat(first.Sinks, l.Sinks),
		slices.Concat(first.Sanitisers, l.Sanitisers), slices.Concat(first.Propagators, l.Propagators),
	}
}

// Check refuses a model that could never match.
func (l Libraries) Check() error {
	var names []string
	for _, s := range l.Sources {
		names = append(names, s.Name)
	}
	for _, s := range l.Sanitisers {
		names = append(names, s.Name)
	}
	for _, p := range l.Propagators {
		names = append(names, p.Name)
	}
	for _, s := range l.Sinks {
		if names = append(names, s.Name); s.Rule == "" {
			return fmt.Errorf("the sink %.80q has no rule: add one, such as `rule: sql-injection`", s.Name)
		}
	}
	dotted := regexp.MustCompile(`^(\*|[\pL\pN_]+(\(\))?)(\.(\*|[\pL\pN_]+(\(\))?)){0,15}$`)
	for _, name := range names {
		if !dotted.MatchString(strings.TrimSpace(name)) {
			return fmt.Errorf("%.80q is not a dotted name: write it as it is imported, such as shop.db.run", name)
		}
	}
	return nil
}
