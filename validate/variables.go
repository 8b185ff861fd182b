package validate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// forWantOfVariables explains a change that moves a secret to the environment, if its tests pass once the
// variable holds what the code held. It is regressed all the same: merged as it is, it turns the suite red.
func (c comparison) forWantOfVariables(ctx context.Context, t *trial, failure verdict) verdict {
	names, variables := c.v.newVariables(t)
	if len(names) == 0 {
		return failure
	}
	c.known, c.setup.Vars = nil, append(variables, c.setup.Vars...)
	result, bad := c.outcome(ctx).verdict()
	if bad {
		return failure
	}
	return regressed("the tests now need %s in their environment, so set that in CI before merging; with the old value there, %s", strings.Join(names, " and "), result.detail)
}

// newVariables pairs the variables that a change requires with the strings that it removes.
func (v *Validator) newVariables(t *trial) (names, variables []string) {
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
			names, variables = append(names, name), append(variables, name+"="+value)
		}
	}
	return names, variables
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
		if name, ok := n.Field(syntax.FieldSubscript).StringValue(); ok && semantic.StaticName(m, n.Field(syntax.FieldValue)) == "os.environ" {
			names = append(names, name)
		}
	}
	return names
}
