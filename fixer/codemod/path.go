package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

const outsideMessage = "path is outside the allowed folder"

// confinePath refuses paths that lead out of the folder that the code joins them
// to. Links and ".." are resolved for the check alone, so subfolders still work
// and the code goes on to use the path that it built. It is safe where the code
// shows that folder.
func confinePath(x *fix) error {
	if among(x.site.Name(), "glob rglob iglob") {
		return x.confineGlob()
	}
	p, err := x.joinedPath(x.pathSource(x.operand))
	if err != nil {
		return err
	}
	if !unconditional(p.node) {
		return decline("the path is built in the middle of a statement, where no check fits before it")
	}
	x.describe("Keep paths inside their folder", "The path is now refused if, with links and `..` resolved, it lies outside the folder "+
		"that it is joined to. Files in that folder and below it open as before.")
	if len(p.inName) > 0 {
		return x.refuseSeparators(p.inName)
	}
	if x.sendFromDirectory(p) {
		return nil
	}
	var lines []string
	variable := target(p.node)
	name := variable.Text()
	rebinds := variable.OK() && mentionsName(p.node, name)
	if !variable.OK() {
		name = x.variable(p.node, "path", "file_path", "requested_path")
		lines = append(lines, name+" = "+p.node.Text())
		x.replace(p.node, name)
	}
	root := x.variable(p.node, "root", "base_dir", "allowed_dir")
	assignment, condition := x.containment(p, root, name)
	check := []string{"if " + condition + ":", "\t" + x.refusal(p.node)}
	switch {
	case !variable.OK():
		x.before(p.node, slices.Concat(lines, []string{assignment}, check)...)
	case rebinds:
		x.before(p.node, assignment)
		x.after(p.node, check...)
	default:
		x.after(p.node, append([]string{assignment}, check...)...)
	}
	return nil
}

func mentionsName(n syntax.Node, name string) bool {
	return slices.ContainsFunc(slices.Collect(n.Find(syntax.Identifier)), func(id syntax.Node) bool { return id.Text() == name })
}

func (x *fix) containment(p joinedPath, root, name string) (assignment, condition string) {
	if p.isPathlib && x.supports(x.fileOf(p.node), 6) {
		assignment = root + " = " + p.folder + ".resolve()"
		if x.supports(x.fileOf(p.node), 9) {
			return assignment, "not " + name + ".resolve().is_relative_to(" + root + ")"
		}
		return assignment, root + " not in (" + name + ".resolve(), *" + name + ".resolve().parents)"
	}
	if !x.supports(x.fileOf(p.node), 5) || p.isPathlib {
		x.fail(decline("os.path.commonpath is missing from a Python that this file must run on"))
	}
	realpath := x.use(p.node, "os", "path.realpath")
	return root + " = " + realpath + "(" + p.folder + ")",
		x.use(p.node, "os", "path.commonpath") + "([" + root + ", " + realpath + "(" + name + ")]) != " + root
}

// refusal is the statement that turns a path away: the module's own way to answer 404, or an OSError.
func (x *fix) refusal(at syntax.Node) string {
	if abort := x.imported(at, "flask", "abort"); abort != "" && !strings.Contains(abort, ".") && at.Enclosing(syntax.Function).OK() {
		return abort + "(404)"
	}
	if notFound := x.imported(at, "django.http", "Http404"); notFound != "" {
		return "raise " + notFound + "()"
	}
	return "raise PermissionError(" + x.fileOf(at).str(outsideMessage) + ")"
}

// refuseSeparators checks that values which are part of a file's name hold no folder.
func (x *fix) refuseSeparators(values []syntax.Node) error {
	var tests []string
	for _, value := range values {
		if !isPure(value) || !unconditional(value) {
			return decline("%s would have to be computed twice", label(value))
		}
		name := (&text{x: x}).asText(&hole{node: value, joined: value.Parent().Operator() == "+"})
		if test := x.use(value, "os", "path.basename") + "(" + name + ") != " + name; !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	x.before(values[0], "if "+strings.Join(tests, " or ")+":", "\t"+x.refusal(values[0]))
	x.Summary = "A value that is part of a file's name is now refused if it holds a path separator."
	return nil
}

// confineGlob makes a value within a pattern match only itself, in one folder.
func (x *fix) confineGlob() error {
	t := x.readText(x.operand, func(string, string) bool { return false })
	holes := t.untrusted(0, len(t.cells))
	if t.isBare() || len(holes) == 0 || holes[0] == 0 || t.content[holes[0]-1] == '/' {
		return decline("the untrusted value may be meant as a pattern or a folder of its own")
	}
	var values []syntax.Node
	for _, i := range holes {
		values = append(values, t.cells[i].hole.node)
		t.wrap(i, x.use(t.cells[i].hole.node, "glob", "escape"))
	}
	t.rewrite()
	x.describe("Keep a pattern inside its folder", "")
	err := x.refuseSeparators(values)
	x.Summary += " Its wildcards now match only themselves."
	return err
}

// sendFromDirectory uses Flask's own check, and reports whether that fits.
func (x *fix) sendFromDirectory(p joinedPath) bool {
	parts := p.node.Arguments()
	if x.callee(x.site) != "flask.send_file" || x.site.Argument(0, "") != p.node || x.callee(p.node) != "os.path.join" || len(parts) != 2 {
		return false
	}
	if slices.ContainsFunc(x.site.Arguments()[1:], func(a syntax.Argument) bool { return a.Keyword == "" }) {
		return false
	}
	x.replace(x.site.First(), x.useName(x.site, "flask", "send_from_directory"))
	x.replace(p.node, parts[0].Node.Text()+", "+parts[1].Node.Text())
	x.Summary = "Flask's send_from_directory serves the same files, and answers 404 for a name that leads out of the folder."
	return true
}
