package ci

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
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
	args           []string          // of the script or function that is being followed, from $0 on
	local          map[string]bool   // the variables that are not exported
	unknown        map[string]bool   // the variables that hold what some command printed
	functions      map[string]*syntax.Stmt
	depth, nesting int
	// changed counts the commands that were left out or reworded, and so cannot run as written.
	changed *int
}

func (r *reader) newShell(dir string) *shell {
	return &shell{reader: r, job: &Job{}, dir: dir, vars: map[string]string{}, local: map[string]bool{}, unknown: map[string]bool{}, functions: map[string]*syntax.Stmt{}, changed: new(int)}
}

func (s *shell) child() *shell {
	inner := *s
	inner.vars, inner.local, inner.depth = maps.Clone(s.vars), maps.Clone(s.local), s.depth+1
	return &inner
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s *shell) set(name, value string) {
	if variableName.MatchString(name) && len(value) <= maxValue && len(s.vars) < 300 && !strings.Contains(value, "\x00") {
		s.vars[name] = value
		delete(s.local, name)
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
	size, known, outputs := 0, true, map[*syntax.CmdSubst]string{}
	for _, word := range words {
		syntax.Walk(word, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.ParamExp: // one that replaces text could make it of any length
				size += len(s.vars[n.Param.Value]) + len(strings.Join(s.args, " "))
				known = known && !s.unknown[n.Param.Value] && n.Repl == nil && n.Slice == nil && (n.Index == nil || n.Param.Value == "BASH_SOURCE") && !n.Excl && (n.Exp == nil || n.Exp.Op <= syntax.DefaultUnsetOrNull)
			case *syntax.Lit:
				known = known && (!split || !strings.Contains(n.Value, "{"))
			case *syntax.CmdSubst:
				if known {
					outputs[n], known = s.output(n)
					size += len(outputs[n])
				}
				return false
			case *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
				known = false
			}
			return known
		})
	}
	if !known || size > maxValue {
		return nil, false
	}
	settings := &expand.Config{Env: environ{s}, CmdSubst: func(out io.Writer, c *syntax.CmdSubst) error {
		_, err := io.WriteString(out, outputs[c])
		return err
	}}
	if split {
		fields, err := expand.Fields(settings, words...)
		return fields, err == nil
	}
	value, err := expand.Literal(settings, words[0])
	return []string{value}, err == nil
}

// environ gives a shell's variables to an expansion.
type environ struct{ *shell }

func (environ) Each(func(string, expand.Variable) bool) {}

func (e environ) Get(name string) expand.Variable {
	given := e.args[min(1, len(e.args)):]
	value, ok := map[string]string{"GITHUB_WORKSPACE": Workspace, "PWD": path.Join(Workspace, e.dir), "GITHUB_ENV": keptFile, "HOME": "/tmp", "RUNNER_TEMP": "/tmp",
		"#": strconv.Itoa(len(given)), "BASH_SOURCE": cmp.Or(e.args...)}[name]
	switch n, err := strconv.Atoi(name); {
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, given...)}
	case strings.HasPrefix(name, "HOME "): // ~user, which would be looked up on this machine
		value = "/tmp"
	case err == nil && n >= 0 && n < len(e.args):
		value = e.args[n]
	case !ok:
		value = e.vars[name]
	}
	if value == "" {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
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
		s.all(file.Stmts)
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
		s.assign(c.Args, c.Variant.Value == "export")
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
		s.branch(st, c)
	case *syntax.CaseClause:
		s.choose(c)
	case *syntax.FuncDecl:
		if *s.changed++; c.Name != nil {
			s.functions[c.Name.Value] = c.Body
		}
	case *syntax.ForClause:
		s.child().whole(printed(st), c.Do...)
	default: // a loop that waits for a server
		*s.changed++
	}
}

func isCondition(st *syntax.Stmt) bool {
	text := printed(st)
	return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "test ")
}

// whole follows the parts of a compound statement, and keeps it as one step if they can all run as written.
func (s *shell) whole(script string, parts ...*syntax.Stmt) {
	s.orAsWritten(script, func() { s.all(parts) })
}

func (s *shell) orAsWritten(script string, follow func()) {
	steps, changed, before := len(s.job.Steps), *s.changed, s.child()
	if follow(); *s.changed == changed && len(s.job.Steps) > steps {
		s.job.Steps = s.job.Steps[:steps]
		before.step(script)
	}
}

func (s *shell) step(script string) {
	done := slices.ContainsFunc(s.job.Steps, func(step Step) bool { return step.Dir == s.dir && step.Script == script })
	if s.job.Test.Runner == Unknown && !done && len(s.job.Steps) < maxSteps && len(script) <= maxValue {
		s.job.Steps = append(s.job.Steps, Step{s.dir, script, s.variables()})
		s.job.latest = s.exported()
	}
}

func (s *shell) assign(assigns []*syntax.Assign, export bool) {
	for _, a := range assigns {
		if a.Name == nil {
			continue
		}
		name := a.Name.Value
		local := !export && (s.local[name] || s.vars[name] == "")
		if a.Value != nil {
			value, ok := s.expand(false, a.Value)
			if s.unknown[name] = !ok && s.vars[name] == ""; ok {
				s.set(name, value[0])
			}
		}
		if _, set := s.vars[name]; set {
			s.local[name] = local
		}
	}
}

var positional = regexp.MustCompile(`\$\{?[\d@*]`)

func (s *shell) call(st *syntax.Stmt, c *syntax.CallExpr) {
	if len(c.Args) == 0 {
		s.assign(c.Assigns, false)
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
	if body := s.functions[args[0]]; body != nil {
		s.function(body, args[1:])
		return
	}
	inner := s.child()
	inner.assign(c.Assigns, true)
	bare := inner.unwrap(args)
	script := printed(st)
	if !slices.Equal(bare, args) || positional.MatchString(script) {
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
	case "shift":
		if len(s.args) > 1 {
			s.args = slices.Concat(s.args[:1], s.args[2:])
		}
	case "set", "exit", "return", "true", ":", "popd", "trap", "unset":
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

var filePattern = regexp.MustCompile(`^[\w.-]+/[\w./*-]*$`)

// quoted writes words as a shell would read them back. A pattern of files is left for the shell to fill.
func quoted(args []string) string {
	all := make([]string, len(args))
	for i, arg := range args {
		if all[i] = arg; !filePattern.MatchString(arg) {
			all[i], _ = syntax.Quote(arg, syntax.LangBash) // only a null byte cannot be, and none is read
		}
	}
	return strings.Join(all, " ")
}
