package codemod

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// pathFix refuses paths that lead out of the folder that the code joins them to. Links and
// ".." are resolved for the check alone, so subfolders still work and the code goes on to use
// the path that it built. That is right where the code shows the folder. An upload's name,
// which by its protocol names no folder, is refused if it does.
func pathFix() fix.Codemod { return fix.Codemod{Rule: "path-traversal", Run: confinePath} }

const (
	// twoPaths take a source and a destination.
	twoPaths = "shutil.move shutil.copy shutil.copy2 shutil.copyfile shutil.copytree os.rename os.replace"
	// fileUses fail on a folder.
	fileUses = "open save read_text read_bytes write_text write_bytes copyfile remove unlink send_file FileResponse ZipFile exists isfile is_file getsize"
	// harmlessUses read or add, and so do no harm to the folder that they are given.
	harmlessUses = "open save read_text read_bytes write_text write_bytes copy copy2 copyfile send_file send_from_directory FileResponse ZipFile exists isfile isdir is_file is_dir " +
		"getsize getmtime stat listdir scandir walk iterdir glob rglob makedirs mkdir extractall " +
		"join basename dirname splitext relpath abspath realpath normpath resolve relative_to"
)

// confinement is the work on all the sinks of one finding.
type confinement struct {
	*fix.Context
	// held has the paths and names that are checked, with the variable that each was moved to, if any.
	held map[syntax.Node]string
}

func confinePath(x *fix.Context) error {
	if naming.Among(x.Site.Name(), "glob rglob iglob") {
		return confineGlob(x)
	}
	if x.Site.Name() == "startswith" {
		return comparePaths(x)
	}
	type key struct{ *rewrite.Editor }
	c := confinement{x, rewrite.Once(x.Workspace, key{x.Editor}, func() map[syntax.Node]string { return map[syntax.Node]string{} })}
	paths := pathSources(x, x.Operand, 0)
	if naming.Among(x.Callee(x.Site), twoPaths) {
		for _, a := range x.Site.Arguments()[:min(2, len(x.Site.Arguments()))] {
			if a.Value.Unparen() != x.Operand.Unparen() && x.IsTainted(a.Value) {
				paths = append(paths, pathSources(x, a.Value, 0)...)
			}
		}
	}
	paths = slices.DeleteFunc(paths, x.IsConstant)
	if open := slices.DeleteFunc(slices.Clone(paths), func(n syntax.Node) bool { return isProgramsOwn(x, n) }); len(open) > 0 {
		paths = open
	}
	for _, own := range paths {
		for _, n := range c.alike(own) {
			kept, failed := x.Draft, x.Err
			if err := c.confine(n); n == own && err != nil {
				return err
			} else if n != own && (err != nil || x.Err != nil) {
				x.Draft, x.Err = kept, failed
			}
		}
	}
	return nil
}

// isProgramsOwn reports whether another function gives a path that it reads from nothing but the program's names.
func isProgramsOwn(x *fix.Context, n syntax.Node) bool {
	origin := x.OriginOf(n)
	return semantic.Body(n) != semantic.Body(x.Site) && !origin.Open && len(origin.Steps)+len(origin.Fields) == 0
}

// hasOwnCheck reports whether the code itself goes on to decide by whether a path lies within a folder.
func (c confinement) hasOwnCheck(n syntax.Node) bool {
	for n.OK() && unconverted(c.Context, n.Enclosing(syntax.Call)) == n {
		n = n.Enclosing(syntax.Call)
	}
	return slices.ContainsFunc(c.Takers(n), func(use syntax.Node) bool {
		call := use.Parent().Parent()
		return call.Name() == "is_relative_to" || call.Name() == "relative_to" && call.Parent().Kind() == syntax.ExpressionStatement
	})
}

// alike lists the places where a path's function builds it in the same words, from the same values.
func (c confinement) alike(n syntax.Node) []syntax.Node {
	type key struct{ syntax.Node }
	built := rewrite.Once(c.Workspace, key{semantic.Body(n)}, func() map[string][]syntax.Node {
		built := map[string][]syntax.Node{}
		for other := range semantic.Body(n).Find(syntax.Call, syntax.Binary, syntax.String) {
			built[spelling(other)] = append(built[spelling(other)], other)
		}
		return built
	})[spelling(n)]
	const near = 8
	if at := slices.Index(built, n); at >= 0 && len(built) <= near {
		return slices.DeleteFunc(slices.Clone(built), func(other syntax.Node) bool { return other != n && !c.IsSameAt(other, n) && !c.IsSameAt(n, other) })
	}
	return []syntax.Node{n}
}

// spelling is an expression's text, however its lines are broken.
func spelling(n syntax.Node) string {
	if n.Line() == n.EndLine() {
		return n.Text()
	}
	return rewrite.Standalone(n)
}

// confine checks one path where it is built.
func (c confinement) confine(n syntax.Node) error {
	if _, done := c.held[n]; done {
		return nil
	}
	for earlier, name := range c.held {
		if name != "" && spelling(earlier) == spelling(n) && c.IsSameAt(earlier, n) {
			c.Replace(semantic.Outermost(n), name)
			c.held[n] = ""
			return nil
		}
	}
	c.held[n] = ""
	if c.hasOwnCheck(n) {
		return fix.Decline("the code already tests which folder this path lies in, so any mend belongs in that test")
	}
	if c.onlyUsedBy(n, fileUses) && c.checkUploadNames(n) {
		return nil
	}
	p, err := joined(c.Context, n, 0)
	switch {
	case err != nil:
		return err
	case !rewrite.Unconditional(n):
		return fix.Decline("the path is built in the middle of a statement, where no check fits before it")
	case len(p.inName) > 0:
		return refuseSeparators(c.Context, p.inName)
	}
	if c.mayHarm(n) && c.mayBeLeftOut(n) {
		return fix.Decline("the code tests only later whether a name was given, and a check here would refuse an empty one")
	}
	return c.contain(p)
}

// mayBeLeftOut reports whether a variable in a path is tested for being empty after the path is built.
func (c confinement) mayBeLeftOut(n syntax.Node) bool {
	for id := range n.Find(syntax.Identifier) {
		for _, b := range c.Reaching(id) {
			if semantic.Body(b.Name) == semantic.Body(n) && slices.ContainsFunc(c.Readers(b.Name), func(use syntax.Node) bool {
				return use.Span().Start > n.Span().End && (use.Role() == syntax.FieldCondition || use.Parent().Is(syntax.Not, syntax.Boolean))
			}) {
				return true
			}
		}
	}
	return false
}

// contain puts a check behind the place where a path is built.
func (c confinement) contain(p joinedPath) error {
	n, whole := p.node, p.node
	before, within, err := c.hoistFolder(&p)
	if err != nil {
		return err
	}
	for unconverted(c.Context, whole.Enclosing(syntax.Call)) == whole {
		whole = whole.Enclosing(syntax.Call)
	}
	variable := semantic.Target(whole)
	if whole != n && p.isPathlib && whole.Name() != "resolve" {
		variable = syntax.Node{} // it may no longer be a Path
	}
	name := variable.Text()
	if !variable.OK() {
		name = c.Variable(n, "path", "file_path", "requested_path")
	}
	apart := variable.OK() && rewrite.Mentions(n, name) // the folder is then worked out before its variable changes
	assignments, check, err := c.checks(p, name, apart)
	if err != nil {
		return err
	}
	if !variable.OK() {
		c.Before(n, slices.Concat(before, []string{name + " = " + rewrite.Standalone(n, within...)}, assignments, check)...)
		c.Replace(semantic.Outermost(n), name)
		c.held[n] = name
		return nil
	}
	if apart {
		before = append(before, assignments...)
	} else {
		check = append(assignments, check...)
	}
	c.Before(n, before...)
	c.Change(c.FileOf(n), within...)
	c.After(n, check...)
	return nil
}

// checks holds the path in a variable to its folder, and to each one below that.
func (c confinement) checks(p joinedPath, name string, apart bool) (assignments, check []string, err error) {
	add := func(level string) {
		variable := c.Temporary(p.node, level+"root", level+"root_dir")
		if apart {
			variable = c.Variable(p.node, level+"base_dir", level+"allowed_dir")
		}
		assignment, condition := c.containment(p, variable, name)
		assignments, check = append(assignments, assignment), append(check, "if "+condition+":", "\t"+refusal(c.Context, p.node))
	}
	add("")
	for i, s := range p.below {
		if slices.ContainsFunc(s.parts, func(part syntax.Node) bool { return !c.isRepeatable(part) }) {
			return nil, nil, fix.Decline("a folder that the request names would have to be computed twice")
		}
		p.folder = s.text
		add(strings.Repeat("sub_", i+1))
	}
	return assignments, check, nil
}

// hoistFolder moves to a variable the part of a folder that may differ each time, as a new temporary one does.
func (c confinement) hoistFolder(p *joinedPath) (lines []string, within []rewrite.Change, err error) {
	for _, part := range slices.DeleteFunc(slices.Clone(p.chosen), c.isRepeatable) {
		if len(lines) > 0 || !p.node.Contains(part) || !strings.Contains(p.folder, part.Text()) {
			return nil, nil, fix.Decline("the folder may be made anew each time, so it cannot be worked out again for the check")
		}
		name := c.Variable(part, "folder", "target_dir")
		p.folder = strings.Replace(p.folder, part.Text(), name, 1)
		lines, within = []string{name + " = " + rewrite.Standalone(part)}, []rewrite.Change{rewrite.Replacement(part.Span(), name)}
	}
	return lines, within, nil
}

// isRepeatable reports whether an expression calls nothing but what spells or looks up a path.
func (c confinement) isRepeatable(n syntax.Node) bool {
	for call := range n.Find(syntax.Call, syntax.Await, syntax.Walrus) {
		if callee := c.Callee(call); !strings.HasPrefix(callee, "os.path.") && !naming.Among(callee, "pathlib.Path os.getcwd os.getenv tempfile.gettempdir") &&
			!naming.Among(call.Name(), "get str resolve absolute joinpath format") {
			return false
		}
	}
	return true
}

// containment writes the check. The folder itself passes only if all that is done with the path is known to be harmless to it.
func (c confinement) containment(p joinedPath, root, name string) (assignment, condition string) {
	f, strict := c.FileOf(p.node), c.mayHarm(p.node)
	c.Describe("Keep paths inside their folder", "The path is now refused if, with links and `..` resolved, it lies outside the folder "+
		"that it is joined to. Files in that folder and below it open as before.")
	if strict {
		c.Summary += " The folder itself is refused too."
	}
	if p.isPathlib {
		switch assignment = root + " = " + p.folder + ".resolve()"; {
		case !c.Supports(f, 6):
			c.Fail(fix.Decline("Path.resolve needs the file to exist in a Python that this file must run on"))
		case strict:
			return assignment, root + " not in " + name + ".resolve().parents"
		case c.Supports(f, 9):
			return assignment, "not " + name + ".resolve().is_relative_to(" + root + ")"
		}
		return assignment, root + " not in (" + name + ".resolve(), *" + name + ".resolve().parents)"
	}
	realpath := c.Use(p.node, "os", "path.realpath")
	if assignment = root + " = " + realpath + "(" + p.folder + ")"; strict {
		return assignment, "not " + realpath + "(" + name + ").startswith(" + root + " + " + c.Use(p.node, "os", "sep") + ")"
	}
	if !c.Supports(f, 5) {
		c.Fail(fix.Decline("os.path.commonpath is missing from a Python that this file must run on"))
	}
	return assignment, c.Use(p.node, "os", "path.commonpath") + "([" + root + ", " + realpath + "(" + name + ")]) != " + root
}

// mayHarm reports whether the folder could come to harm if a path were the folder itself, also by the removal of what it lists.
func (c confinement) mayHarm(n syntax.Node) bool {
	type key struct{ syntax.Node }
	return !c.onlyUsedBy(n, harmlessUses) || rewrite.Once(c.Workspace, key{semantic.Body(n)}, func() bool {
		return slices.ContainsFunc(slices.Collect(semantic.Body(n).Find(syntax.Call)), func(call syntax.Node) bool {
			return naming.Among(call.Name(), "unlink rmtree rmdir") || naming.Among(c.Callee(call), "os.remove os.rename shutil.move")
		})
	})
}

// onlyUsedBy reports whether the finding's sinks, and what else the file system is asked to do with a path, are all in a list.
func (c confinement) onlyUsedBy(n syntax.Node, uses string) bool {
	var calls []syntax.Node
	for _, sink := range append([]audit.Facts{c.Finding.Facts}, c.Finding.Facts.Others...) {
		calls = append(calls, c.File.Tree().At(sink.Site))
	}
	for _, use := range c.Takers(n) {
		call := use.Parent().Parent()
		if library := semantic.Library(c.Callee(call)); naming.Among(library, "os shutil") && !strings.HasPrefix(c.Callee(call), "os.path.") || use.Parent().Role() == syntax.FieldFunction {
			calls = append(calls, call)
		}
	}
	return !slices.ContainsFunc(calls, func(call syntax.Node) bool { return !naming.Among(call.Name(), uses) })
}

// refuseSeparators checks that values which are part of a file's name hold no folder.
func refuseSeparators(x *fix.Context, values []syntax.Node) error {
	var tests []string
	for _, value := range values {
		if !rewrite.IsPure(value) || !rewrite.Unconditional(value) {
			return fix.Decline("%s would have to be computed twice", fix.Label(value))
		}
		if x.OriginOf(value).Adds("/") {
			return fix.Decline("the program puts a folder into %s", fix.Label(value))
		}
		name := x.AsText(&rewrite.Hole{Node: value, Joined: value.Parent().Operator() == "+"})
		if test := x.Use(value, "os", "path.basename") + "(" + name + ") != " + name; !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	x.Before(values[0], "if "+strings.Join(tests, " or ")+":", "\t"+refusal(x, values[0]))
	x.Describe("Keep paths inside their folder", "A value that is part of a file's name is now refused if it holds a path separator.")
	return nil
}

// confineGlob makes a value within a pattern match only itself, in one folder.
func confineGlob(x *fix.Context) error {
	t := x.ReadText(x.Operand, func(string, string) bool { return false })
	holes := x.Untrusted(t, 0, len(t.Cells))
	if t.IsBare() || len(holes) == 0 || holes[0] == 0 || strings.IndexByte("/\x00", t.Content[holes[0]-1]) >= 0 ||
		slices.ContainsFunc(holes, func(i int) bool { return x.OriginOf(t.Cells[i].Hole.Node).Adds("*?[") }) {
		return fix.Decline("the untrusted value may be meant as a pattern or a folder of its own")
	}
	var values []syntax.Node
	for _, i := range holes {
		values = append(values, t.Cells[i].Hole.Node)
		t.Wrap(i, x.Use(t.Cells[i].Hole.Node, "glob", "escape"))
	}
	if err := refuseSeparators(x, values); err != nil {
		return err
	}
	x.Describe("Keep a pattern inside its folder", x.Summary+" Its wildcards now match only themselves.")
	return t.RewriteAlone()
}
