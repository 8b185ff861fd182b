package config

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
