package validate

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"

	"sentinel/internal/project"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
	"sentinel/validate/environment"
)

//go:embed compile.py
var compileScript string

// compilation is one edited Python file. The first of its interpreters that
// compiles the original judges the change.
type compilation struct {
	trial   *trial
	file    string
	pythons []toolchain.Interpreter
	verdict verdict
}

// checkCompiles compiles the edited files under the oldest Python at hand that the repository allows.
func (v *Validator) checkCompiles(ctx context.Context, trials []*trial) {
	var all []*compilation
	pythons := v.compilers(ctx)
	for _, t := range trials {
		for _, file := range t.pythonFiles() {
			all = append(all, &compilation{t, file, pythons(file), unproven("could not check that %s compiles: no Python 3.10 or later is installed", file)})
		}
	}
	for {
		i := slices.IndexFunc(all, func(c *compilation) bool { return len(c.pythons) > 0 })
		if i < 0 {
			break
		}
		python := all[i].pythons[0]
		v.compile(ctx, python, slices.DeleteFunc(slices.Clone(all), func(c *compilation) bool { return len(c.pythons) == 0 || c.pythons[0] != python }))
	}
	verdicts := map[*trial][]verdict{}
	for _, c := range all {
		verdicts[c.trial] = append(verdicts[c.trial], c.verdict)
	}
	for _, t := range trials {
		if found := append(verdicts[t], v.manifestsParse(t)...); len(found) > 0 {
			t.record(proofCompiles, worst(found))
		}
	}
}

// compilers gives, for a file, the oldest allowed interpreter, the usual one and the newest.
func (v *Validator) compilers(ctx context.Context) func(file string) []toolchain.Interpreter {
	known := map[string][]toolchain.Interpreter{}
	return func(file string) []toolchain.Interpreter {
		specifier := v.manifests().Pythons(file)
		if known[specifier] == nil {
			usual, err := v.builder.Usual(ctx)
			if err != nil {
				return nil
			}
			pythons, allowed := []toolchain.Interpreter{usual}, environment.Plan{RequiresPython: specifier}.Allowed(v.Tools.Interpreters())
			if len(allowed) > 0 {
				if pythons = append(pythons, allowed[0]); specifier != "" {
					pythons = slices.Insert(pythons, 0, allowed[len(allowed)-1])
				}
			}
			known[specifier] = slices.Compact(pythons)
		}
		return known[specifier]
	}
}

// compile settles the compilations that python can judge, and moves the others on to their next.
func (v *Validator) compile(ctx context.Context, python toolchain.Interpreter, batch []*compilation) {
	var sources [][]byte
	places := map[string]int{}
	place := func(p *project.Project, file string) int {
		stat, _ := p.Snapshot.Stat(file)
		if _, ok := places[stat.Hash]; !ok {
			content, _ := p.Snapshot.Read(file)
			places[stat.Hash], sources = len(sources), append(sources, content)
		}
		return places[stat.Hash]
	}
	for _, c := range batch {
		place(v.Project, c.file)
		place(c.trial.patched, c.file)
	}
	problems, err := compileAll(ctx, python, sources)
	for _, c := range batch {
		switch {
		case err != nil:
			c.pythons, c.verdict = c.pythons[1:], unproven("could not check that %s compiles: %v", c.file, err)
		case problems[place(v.Project, c.file)] != "":
			c.pythons, c.verdict = c.pythons[1:], unproven("could not check that %s compiles: it did not on Python %s before the change", c.file, python.Version())
		case problems[place(c.trial.patched, c.file)] != "":
			c.pythons, c.verdict = nil, refused("the change breaks %s on Python %s: %s", c.file, python.Version(), problems[place(c.trial.patched, c.file)])
		default:
			c.pythons, c.verdict = nil, passed("compiles on Python %s", python.Version())
		}
	}
}

func compileAll(ctx context.Context, python toolchain.Interpreter, sources [][]byte) ([]string, error) {
	input, err := json.Marshal(sources)
	if err != nil {
		return nil, err
	}
	cmd := toolchain.Command(ctx, python.Path, "-I", "-S", "-W", "ignore", "-c", compileScript)
	cmd.Stdin = bytes.NewReader(input)
	output, err := toolchain.Output(ctx, cmd)
	if err != nil {
		return nil, err
	}
	var problems []string
	if json.Unmarshal([]byte(output), &problems) != nil || len(problems) != len(sources) {
		return nil, errors.New("the interpreter gave no answer")
	}
	return problems, nil
}

// manifestsParse checks the edited manifests and lock files.
func (v *Validator) manifestsParse(t *trial) (verdicts []verdict) {
	for _, file := range t.files() {
		known := v.manifests().File(file)
		if known == nil || repo.IsPython(file) {
			continue
		}
		content, _ := t.patched.Snapshot.Read(file)
		if _, err := manifest.Parse(file, known.Kind, content); err != nil && v.manifests().Unread[file] == "" {
			return []verdict{refused("the change breaks %s: %v", file, err)}
		}
		verdicts = append(verdicts, passed("the edited manifests still parse"))
	}
	return verdicts
}
