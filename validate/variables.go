package validate

import (
	"cmp"
	"slices"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// comparisonOf sets up the run of a change. One that moves a secret to the environment
// is tested as it is meant to be deployed: with the variable holding what the code held.
func (v *Validator) comparisonOf(t *trial, b *baseline) comparison {
	c := comparison{v: v, base: b, setup: b.Setup, patched: t.patched.Snapshot}
	var names []string
	for _, file := range t.pythonFiles() {
		before, after := v.Project.Index.Module(file), t.patched.Index.Module(file)
		if before == nil || after == nil {
			continue
		}
		removed := surplus(literals(before), literals(after))
		required := surplus(requiredVariables(after), requiredVariables(before))
		for i, name := range required {
			if len(removed) == 0 {
				break
			}
			value := slices.MaxFunc(removed, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
			if len(removed) == len(required) {
				value = removed[i]
			}
			c.setup.Vars, names = append([]string{name + "=" + value}, c.setup.Vars...), append(names, name)
		}
	}
	if len(names) > 0 {
		c.note = "; the run had " + listed(names) + " set, as the code now needs wherever it runs, CI included"
	}
	return c
}

func literals(m *index.Module) (values []string) {
	for n := range m.Root().Find(syntax.String) {
		if value, ok := n.StringValue(); ok && !slices.Contains([]byte(value), 0) {
			values = append(values, value)
		}
	}
	return values
}

// requiredVariables lists the names that a module reads with os.environ[NAME].
func requiredVariables(m *index.Module) (names []string) {
	for n := range m.Root().Find(syntax.Subscript) {
		if name, ok := n.Field(syntax.FieldSubscript).StringValue(); ok && m.Resolve(n.Field(syntax.FieldValue)) == "os.environ" {
			names = append(names, name)
		}
	}
	return names
}
