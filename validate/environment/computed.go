package environment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"

	"sentinel/internal/inert"
	"sentinel/internal/memo"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

// computed is what a setup.py passed to setup when it ran. It is untrusted.
type computed struct {
	Name, Python string
	Needs, Tests []string
	Extras       map[string][]string
	Failure      string // why it did not get so far
}

// Plan reads the needs of the project whose folder is root. A setup.py that computes them runs in the sandbox.
func (b *Builder) Plan(ctx context.Context, snapshot *repo.Snapshot, set *manifest.Set, root string, wants Wants) Plan {
	known := *set
	known.Projects = slices.Clone(set.Projects)
	var notes []string
	for ran := map[string]bool{}; ; {
		plan := PlanFor(snapshot, &known, root, wants)
		next := slices.IndexFunc(plan.Local, func(p manifest.Project) bool { return !ran[p.Root] && computes(snapshot, p.Root) })
		if plan.notes = notes; next < 0 || b.Ready != "" {
			return plan
		}
		project := plan.Local[next]
		ran[project.Root] = true
		if c := b.runSetup(ctx, snapshot, set, project.Root, plan); c.Failure != "" {
			notes = append(notes, "the requirements that "+path.Join(project.Root, "setup.py")+" computes are missing, since it failed: "+inert.Clip(c.Failure, 160))
		} else if i := slices.IndexFunc(known.Projects, func(p manifest.Project) bool { return p.Root == project.Root }); i >= 0 {
			known.Projects[i] = c.over(project)
		}
	}
}

// computes reports whether a folder's setup.py states a requirement otherwise than as a literal.
func computes(snapshot *repo.Snapshot, root string) bool {
	const (
		strings = `(?:"[^"\n]*"|'[^'\n]*'|#.*|[\s,:])`
		list    = `\[` + strings + `*\]`
		literal = `=\s*(?:` + list + `|\{(?:` + strings + `|` + list + `)*\})\s*[,)]`
	)
	content, _ := snapshot.Read(path.Join(root, "setup.py"))
	for _, match := range regexp.MustCompile(`\b(?:install_requires|extras_require|tests_require)\b\s*(`+literal+`)?|\bsetup\([^)]*\*\*`).FindAllStringSubmatch(repo.Text(content), -1) {
		if match[1] == "" {
			return true
		}
	}
	return false
}

// runSetup keeps its answer for as long as the manifests, and the files beside setup.py, stay the same.
func (b *Builder) runSetup(ctx context.Context, snapshot *repo.Snapshot, set *manifest.Set, root string, plan Plan) (c computed) {
	key := []string{root, backendScript}
	for _, file := range snapshot.Files() {
		if path.Dir(file.Path) == root || set.File(file.Path) != nil {
			key = append(key, file.Path, file.Hash)
		}
	}
	usual, err := b.Usual(ctx)
	if err != nil {
		return computed{Failure: err.Error()}
	}
	python, _ := plan.Interpreter(usual, b.Tools.Interpreters())
	python = cmp.Or(python, usual)
	entry := memo.In(b.Cache, "builds", append(key, python.Path)...)
	if entry.Load(&c, memo.Forever) {
		return c
	}
	answer, err := b.inTree(ctx, python, snapshot, "arguments", root)
	if err == nil && json.Unmarshal(answer, &c) != nil {
		err = buildError("it gave setup no list of requirements")
	}
	if err != nil {
		c = computed{Failure: err.Error()}
	}
	if _, lasting := errors.AsType[buildError](err); err == nil || lasting && !b.Tools.Offline() {
		entry.Save(c)
	}
	return c
}

// over adds to a project's literal requirements those that parse.
func (c computed) over(p manifest.Project) manifest.Project {
	if r, ok := manifest.ParseRequirement(c.Name); ok {
		p.Name = cmp.Or(p.Name, r.Name)
	}
	if r, ok := manifest.ParseRequirement("python" + c.Python); ok {
		p.RequiresPython = cmp.Or(p.RequiresPython, r.Specifier)
	}
	// The literals of a setup.py may stand in a branch that was not taken.
	join := func(stated []manifest.Requirement, texts []string) []manifest.Requirement {
		stated = slices.DeleteFunc(slices.Clone(stated), func(r manifest.Requirement) bool { return path.Base(r.File) == "setup.py" })
		return append(stated, parsed(texts)...)
	}
	p.Extras, p.Groups = maps.Clone(p.Extras), maps.Clone(p.Groups)
	p.Dependencies, p.Groups["test"] = join(p.Dependencies, c.Needs), join(p.Groups["test"], c.Tests)
	for extra, texts := range c.Extras {
		p.Extras[manifest.Normalise(extra)] = join(p.Extras[manifest.Normalise(extra)], texts)
	}
	return p
}

func parsed(texts []string) (all []manifest.Requirement) {
	for _, text := range texts {
		if r, ok := manifest.ParseRequirement(text); ok {
			all = append(all, r)
		}
	}
	return all
}
