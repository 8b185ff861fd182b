package injection

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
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
		Watch:   rule.WatchObject,
		Aliases: "301 302 506 614 deserialization pickle marshal yaml pyyaml dill shelve",
		Reaches: "a loader that can run code",
		Flow:    flow.Rule{Context: flow.Program, IfFilled: []string{rule.Stored}, Forms: []string{"ruamel", "yaml"}, Kinds: []string{flow.Untrusted, rule.Typed}, Narrow: narrowLoader},
		Doubt: func(app *rule.Application, f *audit.Finding) string {
			return rule.When(!strings.HasSuffix(f.Subject, "recv_pyobj"), app.Unrouted(f, flow.Untraced))
		},
		Evident: func(found flow.Flow, site syntax.Node) bool {
			return readsYAMLAsCode(found, site) || unpicklesText(found, site) || unpicklesPeer(found, site) || unpicklesUntold(found, site)
		},
		On:    []syntax.Kind{syntax.Function},
		Check: checkUnpickler,
	}
}

func narrowLoader(u flow.Use) *flow.Value {
	if u.Site.Argument(0, "").Name() == "dumps" { // a copy, or a test that an object can be pickled
		return nil
	}
	switch u.Form {
	case "yaml":
		if loader := u.Site.Argument(1, "Loader"); loader.OK() && u.Argument("1", "Loader").Name() != "yaml.Loader" && !isUnsafeLoader(loader) {
			return nil
		}
	case "ruamel":
		if kind := u.Receiver.Setting("typ"); kind == nil || kind.Constant() != "unsafe" {
			return nil
		}
	}
	return u.Operand
}

// isUnsafeLoader reports whether a name stands for a loader that builds any object: as a class of its module that extends one, or as a parameter's default.
func isUnsafeLoader(loader syntax.Node) bool {
	if strings.HasPrefix(loader.Dotted(), "yaml.") || !loader.OK() {
		return naming.Among(loader.Name(), "Loader CLoader UnsafeLoader CUnsafeLoader")
	}
	for _, p := range loader.Enclosing(syntax.Function).Parameters() {
		if p.Name.Text() == loader.Text() {
			return p.Default.Kind() == syntax.Attribute && isUnsafeLoader(p.Default)
		}
	}
	for class := range loader.Tree().Root().Find(syntax.Class) {
		isBase := loader.Parent().Parent().Kind() == syntax.Class // which is defined before its subclass
		if class.Name() == loader.Text() && (!isBase || class.Span().End <= loader.Span().Start) {
			return slices.ContainsFunc(class.Child(syntax.ArgumentList).Children(), isUnsafeLoader)
		}
	}
	return false
}

// readsYAMLAsCode knows the loaders that build any object. YAML is a format for people to write and pass around, and has a
// safe loader for the same files, which a pickle has not. PyYAML's full loader has built no objects since version 5.4.
func readsYAMLAsCode(found flow.Flow, site syntax.Node) bool {
	return found.Facts.Library == "yaml" && !strings.HasPrefix(site.Name(), "full") && !strings.Contains(site.Argument(1, "Loader").Name(), "Full")
}

// unpicklesText reports whether a caller's argument is decoded from base64 or hex and then unpickled. Bytes are
// written as text to travel in a request, a cookie or a message, so they are not the program's own.
func unpicklesText(found flow.Flow, site syntax.Node) bool {
	region := rule.Region(site)
	return found.Entry.Kind == flow.Public && rule.Calls(region, "b64decode urlsafe_b64decode decodebytes decodestring a2b_base64 unhexlify fromhex") &&
		!naming.Mentions(region, "hmac signature sig digest verify decrypt")
}

// unpicklesPeer reports whether what another host sends is unpickled as it arrives. A queue's messages are often the program's own.
func unpicklesPeer(found flow.Flow, site syntax.Node) bool {
	return found.Entry.Kind == "response" || found.Entry.Kind == "message" && strings.HasSuffix(found.Source, ".recv") ||
		site.Name() == "recv_pyobj" && rule.HasText(site.Tree().Root(), "tcp://")
}

// unpicklesUntold reports whether a package loads the file or the bytes that its caller gives, and does not say that they can run code.
// A module that also writes pickles may only read its own, but people pass trained models around.
func unpicklesUntold(found flow.Flow, site syntax.Node) bool {
	function := site.Enclosing(syntax.Function)
	if found.Entry.Kind != flow.Public || !isDirect(found) || site.Argument(-1, "weights_only").OK() ||
		naming.SpeaksOf(found.Source+" "+found.Entry.Symbol+" "+function.Name()+" "+function.Enclosing(syntax.Class).Name(), "pickle pickled unpickle unpickler pkl dill cache cached") {
		return false
	}
	return found.Facts.Library == "torch" || naming.Among(found.Facts.Library, "pickle dill cloudpickle joblib jsonpickle numpy") && !rule.Calls(site.Tree().Root(), "dump dumps Pickler savez")
}

// checkUnpickler finds a restricted unpickler that admits all of a module. Most modules hold, or import, something that runs code.
func checkUnpickler(p *rule.Pass, method syntax.Node) {
	if method.Name() != "find_class" || len(method.Parameters()) != 3 || !rule.Uses(method, "UnpicklingError") {
		return
	}
	module, name := method.Parameters()[1].Name.Text(), method.Parameters()[2].Name.Text()
	for result := range method.Find(syntax.Return) {
		if !rule.Calls(result, "find_class getattr") || !rule.Uses(result, name) {
			continue
		}
		asksModule, asksName := false, false
		for branch := range method.Find(syntax.If, syntax.Elif) {
			if branch.Contains(result) || branch.Span().End <= result.Span().Start && semantic.LastChild(branch.Field(syntax.FieldConsequence)).Kind() == syntax.Raise {
				asksModule = asksModule || rule.Uses(p.Origin(branch.First().First()), module) || rule.Uses(branch.First(), module)
				asksName = asksName || rule.Uses(p.Origin(branch.First().First()), name) || rule.Uses(branch.First(), name)
			}
		}
		if asksModule && !asksName {
			p.Report(rule.Report{
				Site: result, Subject: "find_class", Step: "is admitted by its module alone", NoFix: "only its author knows which classes the pickles need",
				Explanation: "This unpickler admits every name in a module. A pickle can then reach any function that the module holds or imports.",
			})
			return
		}
	}
}
