package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const outsideMessage = "path is outside the allowed folder"

// confinePath refuses paths that lead out of the folder that the code joins them
// to. Links and ".." are resolved for the check alone, so subfolders still work
// and the code goes on to use the path that it built. It is safe where the code
// shows that folder.
func confinePath(x *fix) error {
	if naming.Among(x.site.Name(), "glob rglob iglob") {
		return x.confineGlob()
	}
	x.describe("Keep paths inside their folder", "The path is now refused if, with links and `..` resolved, it lies outside the folder "+
		"that it is joined to. Files in that folder and below it open as before.")
	own := slices.DeleteFunc(x.pathSources(x.operand, 0), x.isConstant)
	paths := slices.Clone(own)
	// The function's other paths from the same data would be reported next.
	for n := range body(x.site).Find(syntax.Call, syntax.Binary, syntax.String) {
		joins := x.callee(n) == "os.path.join" || n.Operator() == "/" && n.Parent().Operator() != "/" &&
			naming.SpeaksOf(n.First().Text(), "path dir folder root base home directory")
		repeats := slices.ContainsFunc(own, func(p syntax.Node) bool { return p.Text() == n.Text() })
		nested := slices.ContainsFunc(paths, func(p syntax.Node) bool { return p.Contains(n) || n.Contains(p) })
		if !nested && (repeats || joins && x.sharesSource(n, 0)) {
			paths = append(paths, n)
		}
	}
	slices.SortStableFunc(paths, func(a, b syntax.Node) int { return a.Span().Start - b.Span().Start })
	held := map[syntax.Node]string{}
	for _, n := range paths {
		kept := x.draft
		if err := x.confine(n, held); err != nil && slices.Contains(own, n) {
			return err
		} else if err != nil {
			x.draft = kept
		}
	}
	return nil
}

// confine checks one path where it is built, and records the variable that holds it.
func (x *fix) confine(n syntax.Node, held map[syntax.Node]string) error {
	for earlier, name := range held {
		if earlier.Text() == n.Text() && x.isSameAt(earlier, n) {
			x.replace(outermost(n), name)
			return nil
		}
	}
	p, err := x.joinedPath(n)
	if err != nil {
		return err
	}
	if !unconditional(n) {
		return decline("the path is built in the middle of a statement, where no check fits before it")
	}
	if len(p.inName) > 0 {
		return x.refuseSeparators(p.inName)
	}
	if x.sendFromDirectory(p) {
		return nil
	}
	if slices.ContainsFunc(p.chosen, func(part syntax.Node) bool { return x.differsEachTime(part, 0) }) {
		return decline("the folder is made anew each time, so it cannot be worked out again for the check")
	}
	whole := n
	for x.unconverted(whole.Enclosing(syntax.Call)) == whole {
		whole = whole.Enclosing(syntax.Call)
	}
	variable := target(whole)
	if whole != n && p.isPathlib && whole.Name() != "resolve" {
		variable = syntax.Node{} // it may no longer be a Path
	}
	name := variable.Text()
	if !variable.OK() {
		name = x.variable(n, "path", "file_path", "requested_path")
	}
	assignment, condition := x.containment(p, x.variable(n, "root", "base_dir", "allowed_dir"), name)
	check := []string{"if " + condition + ":", "\t" + x.refusal(n)}
	switch {
	case !variable.OK():
		x.before(n, append([]string{name + " = " + standalone(n), assignment}, check...)...)
		x.replace(outermost(n), name)
		held[n] = name
	case mentionsName(n, name):
		x.before(n, assignment)
		x.after(n, check...)
	default:
		x.after(n, append([]string{assignment}, check...)...)
	}
	return nil
}

// standalone gives an expression in a form that can stand on the right of an assignment.
func standalone(n syntax.Node) string {
	if n.Line() != n.EndLine() && n.Kind() != syntax.Call {
		return "(" + n.Text() + ")"
	}
	return n.Text()
}

func mentionsName(n syntax.Node, name string) bool {
	return slices.ContainsFunc(slices.Collect(n.Find(syntax.Identifier)), func(id syntax.Node) bool {
		return id.Text() == name && id.Role() != syntax.FieldAttribute
	})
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
			return decline("%s would have to be computed twice", naming.Label(value))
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
	if t.isBare() || len(holes) == 0 || holes[0] == 0 || t.content[holes[0]-1] == '/' ||
		slices.ContainsFunc(holes, func(i int) bool { return x.adds(t.cells[i].hole.node, "*?[") }) {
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
