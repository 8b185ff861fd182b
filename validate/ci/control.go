package ci

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// branch follows the side of an `if` that variables decide on. Where they do not, it follows the first.
func (s *shell) branch(st *syntax.Stmt, c *syntax.IfClause) {
	for ; c != nil; c = c.Else {
		holds, known := len(c.Cond) == 0, len(c.Cond) == 0
		if len(c.Cond) == 1 {
			holds, known = s.holds(c.Cond[0])
		}
		if !known {
			s.child().whole(printed(st), c.Then...)
			return
		} else if holds {
			s.all(c.Then)
			return
		}
	}
}

// holds decides a test of strings.
func (s *shell) holds(st *syntax.Stmt) (holds, known bool) {
	var words []string
	switch c := st.Cmd.(type) {
	case *syntax.CallExpr:
		if words, known = s.expand(true, c.Args...); !known || len(words) < 3 || !among(words[0], "[ test") {
			return false, false
		}
		words = words[1 : len(words)-strings.Count(words[0], "[")]
	case *syntax.TestClause:
		text := printed(c)
		inner, err := syntax.NewParser().Parse(strings.NewReader(text[1:len(text)-1]), "")
		if err != nil || len(inner.Stmts) != 1 || strings.Contains(text, "*") {
			return false, false
		}
		return s.holds(inner.Stmts[0])
	}
	switch {
	case len(words) == 2 && among(words[0], "-z -n"):
		return (words[1] == "") == (words[0] == "-z") != st.Negated, true
	case len(words) == 3 && among(words[1], "= == -eq != -ne"):
		return (words[0] == words[2]) == among(words[1], "= == -eq") != st.Negated, true
	}
	return false, false
}

// choose follows the first case that a word matches.
func (s *shell) choose(c *syntax.CaseClause) {
	*s.changed++
	word, known := s.expand(false, c.Word)
	for _, item := range c.Items {
		if known && slices.ContainsFunc(item.Patterns, func(pattern *syntax.Word) bool {
			matched, _ := path.Match(strings.Trim(printed(pattern), `"'`), strings.ReplaceAll(word[0], "/", "_"))
			return matched
		}) {
			s.all(item.Stmts)
			return
		}
	}
}

func (s *shell) all(statements []*syntax.Stmt) {
	for _, st := range statements {
		s.statement(st)
	}
}

// function follows a call of one. If that starts something in the background, which is not done here, its steps are of no use.
func (s *shell) function(body *syntax.Stmt, args []string) {
	inner, steps := *s, len(s.job.Steps)
	inner.args = append([]string{cmp.Or(s.args...)}, args...)
	*s.changed++
	if block, ok := body.Cmd.(*syntax.Block); ok {
		inner.all(block.Stmts)
	}
	if strings.Contains(printed(body), " &\n") {
		s.job.Steps = s.job.Steps[:steps]
	}
}

// script follows one of the repository's, which is given some arguments.
func (s *shell) script(file string, args []string) {
	s.args = append([]string{path.Join(Workspace, file)}, args...)
	s.run(s.text(file))
}

// output gives what a command substitution prints, where it only works out a folder or the like.
func (s *shell) output(c *syntax.CmdSubst) (text string, known bool) {
	dir := path.Join(Workspace, s.dir)
	absolute := func(name string) string {
		if path.IsAbs(name) {
			return path.Clean(name)
		}
		return path.Join(dir, name)
	}
	var follow func(*syntax.Stmt) bool
	follow = func(st *syntax.Stmt) bool {
		if both, ok := st.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt {
			return follow(both.X) && follow(both.Y)
		}
		call, ok := st.Cmd.(*syntax.CallExpr)
		if s.left--; !ok || s.left < 0 {
			return false
		}
		args, ok := s.expand(true, call.Args...)
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == "command" || strings.HasPrefix(arg, "-") })
		switch all := strings.Join(args, " "); {
		case !ok:
			return false
		case all == "pwd":
			text = dir
		case all == "git rev-parse" && strings.Contains(printed(st), "--show-toplevel"):
			text = Workspace
		case len(args) != 2:
			return false
		case args[0] == "cd":
			dir = absolute(args[1])
		case args[0] == "dirname":
			text = path.Dir(args[1])
		case args[0] == "realpath" || args[0] == "readlink":
			text = absolute(args[1])
		default:
			return false
		}
		return true
	}
	if s.nesting == maxNesting {
		return "", false
	}
	s.nesting++
	defer func() { s.nesting-- }()
	known = !slices.ContainsFunc(c.Stmts, func(st *syntax.Stmt) bool { return !follow(st) })
	return text, known
}
