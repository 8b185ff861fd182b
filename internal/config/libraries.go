package config

import (
	"fmt"
	"regexp"
	"strings"
)

// Libraries extends the flow engine's models with a repository's own.
type Libraries struct {
	Sources    []Source    `yaml:"sources" json:"sources,omitempty"`
	Sinks      []Sink      `yaml:"sinks" json:"sinks,omitempty"`
	Sanitisers []Sanitiser `yaml:"sanitisers" json:"sanitisers,omitempty"`
}

// Source names a value or a call whose result is untrusted.
type Source struct {
	Name string `yaml:"name" json:"name"` // dotted, as imported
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

// Check refuses a model that could never match.
func (l Libraries) Check() error {
	var names []string
	for _, s := range l.Sources {
		names = append(names, s.Name)
	}
	for _, s := range l.Sanitisers {
		names = append(names, s.Name)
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
