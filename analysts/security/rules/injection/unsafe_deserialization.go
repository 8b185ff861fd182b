package injection

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/syntax"
)

func unsafeDeserialization() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "unsafe-deserialization", Title: "Unsafe deserialisation", CWE: []int{502}, Severity: audit.Critical,
			Doc: "Request data is read by pickle, an unsafe YAML loader or the like. These formats can name functions to " +
				"call, so whoever sends the data can run code on the server.",
			Advice: "Use a format that holds only data: JSON, or YAML through yaml.safe_load.",
		},
		Aliases: "301 302 506 614 deserialization pickle marshal yaml pyyaml dill shelve",
		Reaches: "a loader that can run code",
		Flow:    flow.Rule{Context: flow.Program, IfFilled: []string{rule.Stored}, Forms: []string{"ruamel", "yaml"}, Kinds: []string{flow.Untrusted, rule.Typed}, Narrow: narrowLoader},
		Doubt:   func(app *rule.Application, f *audit.Finding) string { return app.Unrouted(f, "untraced") },
		Evident: readsYAMLAsCode,
	}
}

func narrowLoader(u flow.Use) *flow.Value {
	switch u.Form {
	case "yaml":
		if loader := u.Site.Argument(1, "Loader"); loader.OK() && u.Argument("1", "Loader").Name() != "yaml.Loader" {
			return nil
		}
	case "ruamel":
		if kind := u.Receiver.Setting("typ"); kind == nil || kind.Constant() != "unsafe" {
			return nil
		}
	}
	return u.Operand
}

// readsYAMLAsCode knows the loaders that build any object. YAML is a format for people to write and pass around, and has a
// safe loader for the same files, which a pickle has not. PyYAML's full loader has built no objects since version 5.4.
func readsYAMLAsCode(found flow.Flow, site syntax.Node) bool {
	return found.Facts.Library == "yaml" && !strings.HasPrefix(site.Name(), "full") && !strings.Contains(site.Argument(1, "Loader").Name(), "Full")
}
