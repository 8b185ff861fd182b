package ci

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxSteps bounds a job's set-up steps.
const maxSteps = 30

// shell follows scripts without running them, and notes in its job what they do.
type shell struct {
	*reader
	job            *Job
	dir            string
	vars           map[string]string
	kept           map[string]string // the variables of later steps, which $GITHUB_ENV sets
	depth, nesting int
	// changed counts the commands that were left out or reworded, and so cannot run as written.
	changed *int
}

func (r *reader) newShell(dir string) *shell {
	return &shell{reader: r, job: &Job{}, dir: dir, vars: map[string]string{}, changed: new(int)}
}

func (s *shell) child() *shell {
	inner := *s
	inner.vars, inner.depth = maps.Clone(s.vars), s.depth+1
	return &inner
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s *shell) set(name, value string) {
	if variableName.MatchString(name) && len(value) <= maxValue && len(s.vars) < 300 && !strings.Contains(value, "\x00") {
		s.vars[name] = value
	}
}

func (s *shell) setAll(values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		s.set(name, values[name])
	}
}

// resolve gives a path within the repository, or "" for one outside it.
func (s *shell) resolve(name string) string {
	if !path.IsAbs(name) {
		name = path.Join(Workspace, s.dir, name)
	}
	inner, ok := strings.CutPrefix(path.Clean(name)+"/", Workspace+"/")
	if inner = path.Clean(inner); !ok || !fs.ValidPath(inner) {
		return ""
	}
	return inner
}

// cd stays where it is for a folder that the repository lacks, such as that of a checkout with a path.
func (s *shell) cd(dir string) {
	if dir = s.resolve(dir); dir != "" && s.exists(dir) {
		s.dir = dir
	}
}

// expand gives the fields of some words, unless they depend on what a command prints.
func (s *shell) expand(split bool, words ...*syntax.Word) (fields []string, ok bool) {
	size, known := 0, true
	for _, word := range words {
		syntax.Walk(word, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.ParamExp: // one that replaces text could make it of any length
				size += len(s.vars[n.Param.Value])
				known = known && n.Repl == nil && n.Slice == nil && n.Index == nil && !n.Excl && (n.Exp == nil || n.Exp.Op <= syntax.DefaultUnsetOrNull)
			case *syntax.Lit:
				known = known && (!split || !strings.Contains(n.Value, "{"))
			case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
				known = false
			}
			return known
		})
	}
	if !known || size > maxValue {
		return nil, false
	}
	settings := &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		if fixed, ok := map[string]string{"GITHUB_WORKSPACE": Workspace, "PWD": path.Join(Workspace, s.dir), "GITHUB_ENV": keptFile, "HOME": "/tmp", "RUNNER_TEMP": "/tmp"}[name]; ok {
			return fixed
		} else if strings.HasPrefix(name, "HOME ") { // ~user, which would be looked up on this machine
			return "/tmp"
		}
		return s.vars[name]
	})}
	if split {
		fields, err := expand.Fields(settings, words...)
		return fields, err == nil
	}
	value, err := expand.Literal(settings, words[0])
	return []string{value}, err == nil
}

// keptFile is what $GITHUB_ENV is taken to name.
const keptFile = "/github/env"

// These bound a script's length, and how deep in it statements are followed.
const maxScript, maxNesting = 32 << 10, 16

func (s *shell) run(script string) {
	if s.left -= 1 + len(script)/1000; s.left < 0 || s.depth > 2*maxDepth || len(script) > maxScript {
		return
	}
	if file, err := syntax.NewParser().Parse(strings.NewReader(script), ""); err == nil {
		for _, statement := range file.Stmts {
			s.statement(statement)
		}
	}
}

func (s *shell) statement(st *syntax.Stmt) {
	if s.left -= 1 + int(st.End().Offset()-st.Pos().Offset())/200; s.left < 0 || s.nesting == maxNesting {
		return
	}
	s.nesting++
	defer func() { s.nesting-- }()
	switch c := st.Cmd.(type) {
	case *syntax.CallExpr:
		s.call(st, c)
	case *syntax.DeclClause:
		s.assign(c.Args)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			s.statement(c.Stmt)
		}
	case *syntax.BinaryCmd:
		if c.Op == syntax.AndStmt && !isCondition(c.X) {
			s.statement(c.X)
			s.statement(c.Y)
		} else if c.Op == syntax.OrStmt && !isCondition(c.X) {
			s.statement(c.X)
		} else {
			s.whole(printed(st), c.X, c.Y)
		}
	case *syntax.Subshell:
		s.child().whole(printed(st), c.Stmts...)
	case *syntax.Block:
		s.whole(printed(st), c.Stmts...)
	case *syntax.IfClause:
		s.child().whole(printed(st), c.Then...)
	case *syntax.ForClause:
		s.child().whole(printed(st), c.Do...)
	default: // a loop that waits for a server, or a function
		*s.changed++
	}
}

func isCondition(st *syntax.Stmt) bool {
	text := printed(st)
	return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "test ")
}

// whole follows the parts of a compound statement, and keeps it as one step if they can all run as written.
func (s *shell) whole(script string, parts ...*syntax.Stmt) {
	s.orAsWritten(script, func() {
		for _, part := range parts {
			s.statement(part)
		}
	})
}

func (s *shell) orAsWritten(script string, follow func()) {
	steps, changed, before := len(s.job.Steps), *s.changed, s.child()
	if follow(); *s.changed == changed && len(s.job.Steps) > steps {
		s.job.Steps = s.job.Steps[:steps]
		before.step(script)
	}
}

func (s *shell) step(script string) {
	if s.job.Test.Runner == Unknown && len(s.job.Steps) < maxSteps && len(script) <= maxValue {
		s.job.Steps = append(s.job.Steps, Step{s.dir, script, s.variables()})
	}
}

func (s *shell) assign(assigns []*syntax.Assign) {
	for _, a := range assigns {
		if a.Name != nil && a.Value != nil {
			if value, ok := s.expand(false, a.Value); ok {
				s.set(a.Name.Value, value[0])
			}
		}
	}
}

func (s *shell) call(st *syntax.Stmt, c *syntax.CallExpr) {
	if len(c.Args) == 0 {
		s.assign(c.Assigns)
		return
	}
	var args []string
	exact := true
	for _, word := range c.Args {
		fields, ok := s.expand(true, word)
		args, exact = append(args, fields...), exact && ok
	}
	if len(args) == 0 || st.Background || s.builtin(st, args) {
		return
	}
	inner := s.child()
	inner.assign(c.Assigns)
	bare := inner.unwrap(args)
	script := printed(st)
	if !slices.Equal(bare, args) {
		*s.changed++
		if script = ""; exact {
			script = reworded(bare, st.Redirs)
		}
	}
	if len(bare) > 0 {
		inner.command(bare, script)
	}
}

// builtin follows what changes the shell itself, or only prints, and reports whether the command is such.
func (s *shell) builtin(st *syntax.Stmt, args []string) bool {
	switch args[0] {
	case "cd", "pushd":
		s.cd(args[len(args)-1])
	case "source", ".":
		s.setAll(byName(Dotenv(s.text(s.resolve(args[len(args)-1])))))
	case "echo", "printf", "cat":
		if len(st.Redirs) == 0 {
			return true
		}
		target, _ := s.expand(true, st.Redirs[0].Word)
		if slices.Equal(target, []string{keptFile}) && args[0] == "echo" && s.kept != nil {
			later := shell{vars: s.kept}
			later.setAll(byName([]string{strings.Join(args[1:], " ")}))
		}
		return strings.Contains(printed(st.Redirs[0].Word), "GITHUB_")
	case "set", "exit", "true", ":", "popd", "trap", "unset", "shift":
	default:
		return false
	}
	return true
}

// reworded writes a command with another's redirections.
func reworded(args []string, redirections []*syntax.Redirect) string {
	script, after := quoted(args), ""
	for _, r := range redirections {
		if script += " "; r.N != nil {
			script += r.N.Value
		}
		if script += r.Op.String() + printed(r.Word); r.Hdoc != nil {
			after += "\n" + printed(r.Hdoc) + "\n" + strings.Trim(printed(r.Word), `'"\`)
		}
	}
	return script + after
}

func printed(n syntax.Node) string {
	var out strings.Builder
	_ = syntax.NewPrinter().Print(&out, n) // a Builder takes all
	return strings.TrimSpace(out.String())
}

// quoted writes words as a shell would read them back.
func quoted(args []string) string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i], _ = syntax.Quote(arg, syntax.LangBash) // only a null byte cannot be, and none is read
	}
	return strings.Join(all, " ")
}
