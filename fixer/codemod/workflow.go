package codemod

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/shell"
)

var (
	workflowExpression = fix.Pattern(`\$\{\{.*?\}\}`)
	contextPath        = fix.Pattern(`(?:github|inputs|steps|env)(?:\.[\w-]+)+`)
)

// passThroughEnvironment moves an expression out of a workflow step's script, into which GitHub pastes
// it, and into the step's environment. That is right where a POSIX shell reads the script, and no program runs the word.
func passThroughEnvironment(f audit.Finding, content []byte) (string, []audit.Edit, error) {
	var root yaml.Node
	if !naming.Among(path.Ext(f.File), ".yml .yaml") || yaml.Unmarshal(content, &root) != nil || len(root.Content) == 0 {
		return "", nil, fix.Decline("this is no workflow")
	}
	w := workflow{string(content), slices.Collect(strings.Lines(string(content))), f}
	job, step := stepAt(root.Content[0], f.Line)
	key, script := member(step, "run")
	switch interpreter := shellOf(root.Content[0], job, step); {
	case script == nil || f.Line < script.Line || f.Line > len(w.lines) || step.Style&yaml.FlowStyle != 0:
		return "", nil, fix.Decline("the expression is not in a step's script")
	case script.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 || strings.Contains(strings.Join(w.lines[script.Line-1:f.Line], ""), "<<"):
		return "", nil, fix.Decline("the script's quoting is too intricate to change safely")
	case !naming.Among(interpreter, "bash sh"):
		return "", nil, fix.Decline("nothing shows that a POSIX shell reads this script")
	}
	from := w.offset(f.Line, 1)
	if f.Line == script.Line {
		from = w.offset(f.Line, script.Column)
	}
	edits, variables, err := w.replaceExpressions(from, w.offset(f.Line+1, 1))
	if err != nil {
		return "", nil, err
	}
	indent := strings.Repeat(" ", key.Column-1)
	if _, env := member(step, "env"); env == nil {
		edits = append(edits, w.insertLines(key, "env:", indent, "  ", variables))
	} else if len(env.Content) > 0 && env.Kind == yaml.MappingNode && env.Style&yaml.FlowStyle == 0 {
		edits = append(edits, w.insertLines(env.Content[0], variables[0], strings.Repeat(" ", env.Content[0].Column-1), "", variables[1:]))
	} else {
		return "", nil, fix.Decline("the step's environment is not written out line by line")
	}
	if patched, err := audit.Apply(content, edits); err != nil || yaml.Unmarshal(patched, &yaml.Node{}) != nil {
		return "", nil, fix.Decline("the expression cannot stand in the step's environment as it is written")
	}
	return "Pass the expression through the environment in " + path.Base(f.File), edits, nil
}

type workflow struct {
	text    string
	lines   []string
	finding audit.Finding
}

func (w workflow) offset(line, column int) (at int) {
	for _, text := range w.lines[:line-1] {
		at += len(text)
	}
	if column > 1 {
		at += len(string([]rune(w.lines[line-1])[:column-1]))
	}
	return at
}

func (w workflow) edit(start, end int, text string) audit.Edit {
	return audit.Edit{Path: w.finding.File, Hash: audit.Hash([]byte(w.text)), Start: start, End: end, Text: []byte(text)}
}

// insertLines puts a line where a key stands, more lines below it, and the key below those.
func (w workflow) insertLines(key *yaml.Node, first, indent, deeper string, more []string) audit.Edit {
	eol := "\n"
	if strings.HasSuffix(w.lines[0], "\r\n") {
		eol = "\r\n"
	}
	for _, line := range more {
		first += eol + indent + deeper + line
	}
	at := w.offset(key.Line, key.Column)
	return w.edit(at, at, first+eol+indent)
}

// replaceExpressions puts variables in place of the finding's expressions on a line, and gives their definitions.
func (w workflow) replaceExpressions(from, to int) (edits []audit.Edit, variables []string, err error) {
	text := strings.TrimRight(w.text[from:to], "\\\r\n")
	line := shell.Scan(workflowExpression().ReplaceAllString(text, "\x00"))
	if line.Opaque {
		return nil, nil, fix.Decline("the script's quoting is too intricate to change safely")
	}
	removed, site := 0, w.finding.Facts.Site
	for _, at := range workflowExpression().FindAllStringIndex(text, -1) {
		hole, expression := at[0]-removed, text[at[0]:at[1]]
		if removed += len(expression) - 1; site.End > 0 && (from+at[0] >= site.End || from+at[1] <= site.Start) {
			continue
		}
		word := line.Words[slices.IndexFunc(line.Words, func(word *shell.Word) bool { return hole < word.To })]
		if use := word.Use(); use.Role == shell.Code {
			return nil, nil, fix.Decline("%s reads the expression as code, so a variable would not protect", use.By)
		}
		name := w.variableFor(expression, variables)
		reference := `"${` + name + `}"`
		if open, quoted := line.Quote[hole]; quoted && workflowExpression().ReplaceAllString(text, "\x00")[open] == '"' {
			reference = "${" + name + "}"
		} else if quoted {
			reference = "'" + reference + "'"
		}
		if edits = append(edits, w.edit(from+at[0], from+at[1], reference)); !slices.Contains(variables, name+": "+expression) {
			variables = append(variables, name+": "+expression)
		}
	}
	if len(edits) == 0 {
		return nil, nil, fix.Decline("there is no expression at this place")
	}
	return edits, variables, nil
}

// variableFor names an expression by the end of its path, with a name that the workflow does not have.
func (w workflow) variableFor(expression string, given []string) string {
	parts := slices.DeleteFunc(strings.Split(contextPath().FindString(expression), "."), func(part string) bool { return naming.Among(part, "github event") })
	name := cmp.Or(strings.ToUpper(strings.Join(naming.Words(strings.Join(parts[max(len(parts)-2, 0):], " ")), "_")), "EXPRESSION")
	for strings.Contains(w.text, name) || slices.ContainsFunc(given, func(line string) bool { return strings.HasPrefix(line, name+":") && line != name+": "+expression }) {
		name += "_VALUE"
	}
	return name
}

// stepAt returns the last step that starts by a line, and its job. A composite action's steps have none.
func stepAt(root *yaml.Node, line int) (job, step *yaml.Node) {
	_, runs := member(root, "runs")
	holders := []*yaml.Node{runs}
	if _, jobs := member(root, "jobs"); jobs != nil {
		holders = jobs.Content
	}
	for _, holder := range holders {
		if _, steps := member(holder, "steps"); steps != nil {
			for _, candidate := range steps.Content {
				if candidate.Line <= line {
					job, step = holder, candidate
				}
			}
		}
	}
	return job, step
}

// shellOf names the program that reads a step's script, or gives "" if the workflow does not show it.
func shellOf(root, job, step *yaml.Node) string {
	holders := []*yaml.Node{step}
	for _, level := range []*yaml.Node{job, root} {
		_, defaults := member(level, "defaults")
		_, run := member(defaults, "run")
		holders = append(holders, run)
	}
	for _, holder := range holders {
		if _, named := member(holder, "shell"); named != nil {
			program, _, _ := strings.Cut(named.Value, " ")
			return program
		}
	}
	if _, runner := member(job, "runs-on"); runner != nil && naming.SpeaksOf(runner.Value, "ubuntu macos linux") {
		return "bash"
	}
	return ""
}

func member(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}
