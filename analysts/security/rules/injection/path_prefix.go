package injection

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// resolvers make a path absolute or take ".." out of it, and leave no separator at its end.
const resolvers = "realpath abspath normpath resolve"

const noPrefixFix = "the check itself must change, to is_relative_to or os.path.commonpath on resolved paths"

// checkPrefix finds a test that a path starts with a folder's text. /srv/files-private passes it for /srv/files, and so does /srv/files/.. unless it is resolved.
func checkPrefix(p *rule.Pass, call syntax.Node) {
	var path, folder syntax.Node
	switch call.Name() {
	case "startswith":
		path, folder = call.First().First(), call.Argument(0, "")
	case "commonprefix":
		path = call.Argument(0, "").First()
		folder = path.Next()
	}
	if !folder.OK() {
		return
	}
	if made := p.Origin(path); (call.Parent().Kind() == syntax.Not || refuses(call)) && p.Callee(made) == "os.path.join" && rule.Spelling(made.Argument(0, "")) == rule.Spelling(folder) &&
		!namesParent(p.Scan(rule.Region(call))) {
		p.Report(rule.Report{
			Site: call, Operand: folder, Step: "passes for a path within the folder", NoFix: noPrefixFix,
			Explanation: "This path was joined to the folder and not resolved, so it starts with the folder even when `..` leads out of it.",
			Doubt:       rule.When(isCheckedBefore(made), "The name has been given to what may be a check."),
		})
		return
	}
	folders := []syntax.Node{folder}
	if call.Name() == "commonprefix" {
		folders = append(folders, path)
	}
	if !isResolved(p, path) && !isResolved(p, folder) || slices.ContainsFunc(folders, func(n syntax.Node) bool { return mayEndInSeparator(p, n) }) || !refuses(call) {
		return
	}
	p.Report(rule.Report{
		Site: call, Operand: folder, Step: "passes for a path within the folder",
		Explanation: "This compares the texts of a path and a folder with no separator after the folder, so a path in a sibling such as `files-private` passes for one in `files`.",
		Doubt:       rule.When(!isAgainstAttack(call), "It matters only if outside data chooses the path, and a neighbour's name starts with the folder's."),
		NoFix:       rule.When(call.Name() == "commonprefix", noPrefixFix),
	})
}

// isCheckedBefore reports whether an earlier statement does nothing but call a function with the last part of a joined path.
func isCheckedBefore(join syntax.Node) bool {
	name := rule.Spelling(semantic.LastChild(join.Field(syntax.FieldArguments)))
	for statement := join.Statement().Previous(); statement.OK(); statement = statement.Previous() {
		if call := statement.First(); statement.Kind() == syntax.ExpressionStatement && call.Kind() == syntax.Call && rule.Spelling(call.Argument(0, "")) == name {
			return true
		}
	}
	return false
}

// isAgainstAttack reports whether the branch that a test leads to says that it stops a way out of the folder, or forbids a request.
func isAgainstAttack(test syntax.Node) bool {
	branch := test.Enclosing(syntax.If)
	refusal := branch.Field(syntax.FieldConsequence)
	for status := range refusal.Find(syntax.Integer) {
		if status.Text() == "403" {
			return branch.First().Contains(test)
		}
	}
	return branch.First().Contains(test) && naming.Mentions(refusal, "traversal outside escape escapes")
}

func isResolved(p *rule.Pass, path syntax.Node) bool {
	for n := range semantic.Lineage(p.Module, path) {
		if rule.Calls(n, resolvers+" absolute") {
			return true
		}
	}
	return false
}

func mayEndInSeparator(p *rule.Pass, folder syntax.Node) bool {
	for n := range semantic.Lineage(p.Module, folder) {
		if text, ok := n.StringValue(); ok && strings.HasPrefix(text, "/") && !strings.HasSuffix(text, "/") {
			continue
		}
		if n.Is(syntax.String, syntax.Binary, syntax.Tuple, syntax.Conditional) && !rule.Calls(n, resolvers) || rule.Uses(n, "sep") || n.Name() == "join" {
			return true
		}
	}
	if loop := semantic.Latest(p.Module, folder).Name.Parent(); loop.Is(syntax.For, syntax.ForIn) && rule.Uses(p.Origin(loop.Field(syntax.FieldRight)), "sep") {
		return true
	}
	return rule.Uses(p.Scan(rule.Region(folder)), "endswith")
}

// refuses reports whether a test is a function's answer, or is in a function that can refuse. Other such tests shorten paths for display.
func refuses(test syntax.Node) bool {
	region := rule.Region(test)
	if test.Statement().Is(syntax.Return, syntax.Assert) || region.Kind() == syntax.Function && naming.SpeaksOf(region.Name(), "is within safe valid validate check") {
		return true
	}
	branch := test.Enclosing(syntax.If)
	for range branch.Find(syntax.Raise) {
		return true
	}
	return rule.Calls(branch, "abort") || (branch.First().Kind() == syntax.Not || branch.First().Operator() == "!=") &&
		semantic.LastChild(branch.Field(syntax.FieldConsequence)).Is(syntax.Return, syntax.Continue)
}
