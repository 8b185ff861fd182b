package policy

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Find returns the configuration's path: the one named, else OSNTL_CONFIG's,
// else that of osentinel.yaml or osentinel.yml in the working folder.
func Find(named string) (string, error) {
	if path := cmp.Or(named, os.Getenv("OSNTL_CONFIG")); path != "" {
		return path, nil
	}
	for _, name := range []string{"osentinel.yaml", "osentinel.yml"} {
		if _, err := os.Stat(name); err == nil {
			return name, nil
		}
	}
	return "", errors.New("there is no osentinel.yaml here: run `sentinel guard init`, or name one with --config")
}

// Load reads a configuration, over which the OSNTL_ variables in environ are
// laid. A workflow, a file of rules or rubrics, or "library:NAME" loads as the
// default configuration with that policy.
func Load(path string, environ []string) (*Config, error) {
	root, err := open(path)
	if err != nil {
		return nil, err
	}
	return load(root, environ)
}

// Parse is Load for content that is in no file yet. Paths in it are relative to name.
func Parse(name string, content []byte) (*Config, error) {
	root, err := parse(name, content)
	if err != nil {
		return nil, err
	}
	return load(root, nil)
}

func load(root Raw, environ []string) (*Config, error) {
	if root.isPolicy() {
		root = root.child(&yaml.Node{Kind: yaml.MappingNode, Line: 1, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "policy"}, root.node}})
	}
	var r reader
	var c Config
	c.setDefaults()
	r.decode(root, "the configuration", &c)
	r.decode(c.Policy.get("fail_open"), "fail_open", &c.FailOpen)
	r.sections(&c.Engine)
	for _, variable := range environ {
		r.decode(override(variable), "the configuration", &c)
		r.sections(&c.Engine)
	}
	if c.At = root.at(); len(r.faults) == 0 {
		r.engine(&c.Engine)
		r.gather(&c, environ)
	}
	for i, glob := range c.Eval.Scenarios {
		c.Eval.Scenarios[i] = relative(root.file, glob)
	}
	if c.Warnings = r.warnings; len(r.faults) > 0 {
		return nil, errors.Join(r.err(), hints(r.warnings))
	}
	return &c, nil
}

// isPolicy tells a workflow or a file of rules, even one that lacks its main key, from a configuration.
func (r Raw) isPolicy() bool {
	return r.is(yaml.SequenceNode) || r.has("states", "rules", "rubrics", "criteria") ||
		r.has("name", "transitions", "constraints") && !r.has("engine", "engines", "policy", "judge")
}

const defaultTimeout = 30

// gather takes up the settings of single engines that bind the whole guard. The stricter wins, unless a variable says otherwise.
func (r *reader) gather(c *Config, environ []string) {
	c.FailOpen, c.Timeout = c.FailOpen && !r.closed, cmp.Or(c.Timeout, r.timeout, defaultTimeout)
	for _, variable := range environ {
		r.decode(override(variable).get("fail_open"), "fail_open", &c.FailOpen)
	}
	for _, e := range c.Leaves() {
		c.Intervention.Headers = c.Intervention.Headers && e.Intervention.Headers
	}
}

// hints passes on warnings beside faults, since a misspelt key is often the cause.
func hints(warnings []string) error {
	if len(warnings) == 0 {
		return nil
	}
	return errors.New(strings.Join(warnings, "\n"))
}

// has reports whether any of the keys has a value.
func (r Raw) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return !r.get(key).empty() })
}

// split reads a variable's value as a list with commas between.
func (r Raw) split() (items []Raw) {
	for word := range strings.SplitSeq(r.node.Value, ",") {
		item := *r.node
		item.Value = word
		items = append(items, r.child(&item))
	}
	return items
}

// override turns OSNTL_A__B=value into the YAML `a: {b: value}`.
func override(variable string) Raw {
	name, value, _ := strings.Cut(variable, "=")
	path, ours := strings.CutPrefix(strings.ToLower(name), "osntl_")
	if !ours || path == "config" || value == "" {
		return Raw{}
	}
	if path == "policy__fail_open" || path == "policy__hook_timeout_seconds" || strings.HasPrefix(path, "proxy__") {
		_, path, _ = strings.Cut(path, "__")
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
	if strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{") {
		if parsed, err := parse(name, []byte(value)); err == nil {
			node = parsed.node
		}
	}
	for _, key := range slices.Backward(strings.Split(path, "__")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, node}}
	}
	attribute(node, name)
	return Raw{node: node}
}

func attribute(node *yaml.Node, variable string) {
	node.Line, node.HeadComment = fromVariable, variable
	for _, child := range node.Content {
		attribute(child, variable)
	}
}

// open reads a file, or a policy of the library.
func open(path string) (Raw, error) {
	name, ours := strings.CutPrefix(path, libraryPrefix)
	if !ours {
		return readFile(path)
	}
	content, err := FromLibrary(name)
	if err != nil {
		return Raw{}, err
	}
	return parse(path, content)
}

// relative resolves a path that was written in a file, on whichever system.
func relative(file, path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, libraryPrefix) {
		return path
	}
	return filepath.Join(filepath.Dir(file), strings.ReplaceAll(path, `\`, "/"))
}
