package witness

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/project"
	"sentinel/internal/python/semantic"
	"sentinel/internal/repo"
	"sentinel/validate/suite"
)

// site is one application of the repository, or a library. Each gets its own process, since two may share module names.
type site struct {
	ready   suite.Ready
	home    string // the folder from which it is imported
	apps    []string
	tests   []string
	django  bool
	stalls  bool     // its tests' own set-up does not end
	command []string // Django's test command, if that is the runner
}

// appFiles lists the files that may make an application.
func appFiles(p *project.Project) (files []string) {
	makes := regexp.MustCompile(`[\s.=](Flask|FastAPI|Starlette|Application|FastMCP|MCPServer|Server|Bottle|Configurator|falcon\.(App|API)|cherrypy\.(quickstart|tree\.mount)|bottle\.run)\(|from bottle import .*\brun\b|class \w+\([\w.]*(Flask|FastAPI|web\.Application)\)|(def |= *)_?(create|make|build|init)_?\w*app\w*\(`)
	for _, m := range p.Index.Modules() {
		if m.Err() == nil && !p.Index.IsTest(m.Path) && mayMake(m.Tree().Source()) && makes.MatchString(m.Tree().Source()) {
			files = append(files, m.Path)
		}
	}
	return files
}

func mayMake(source string) bool {
	return slices.ContainsFunc([]string{"Flask", "FastAPI", "Starlette", "aiohttp", "MCP", "mcp.server", "tornado", "bottle", "falcon", "pyramid", "cherrypy", "create_app", "make_app"},
		func(word string) bool { return strings.Contains(source, word) })
}

// sites finds each site once.
type sites struct {
	*Witnesses
	roots  map[string]bool // the folders from which applications are imported
	byHome map[string]*site
	failed map[string]error
}

func newSites(w *Witnesses) sites {
	s := sites{w, map[string]bool{}, map[string]*site{}, map[string]error{}}
	for _, app := range w.apps() {
		s.roots[s.importRoot(app)] = true
	}
	return s
}

func (s sites) has(file string) bool {
	_, ok := s.Project.Snapshot.Stat(file)
	return ok
}

func within(file, folder string) bool { return folder == "." || strings.HasPrefix(file, folder+"/") }

// importRoot gives the folder from which a file is imported, as far as its packages and its own imports show.
func (s sites) importRoot(file string) string {
	content, _ := s.Project.Snapshot.Read(file)
	dir := path.Dir(file)
	inPackage := func(start string) bool { return bytes.Contains(content, []byte(start)) }
	if !s.has(path.Join(dir, "__init__.py")) && slices.ContainsFunc([]string{"from .", "from " + path.Base(dir) + ".", "import " + path.Base(dir) + "."}, inPackage) {
		dir = path.Dir(dir)
	}
	for dir != "." && s.has(path.Join(dir, "__init__.py")) {
		dir = path.Dir(dir)
	}
	return dir
}

// homeOf gives the nearest folder above a file that holds an application, or "".
func (s sites) homeOf(file string) (home string, managed bool) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if content, _ := s.Project.Snapshot.Read(path.Join(dir, "manage.py")); strings.Contains(string(content), "django") {
			for dir != "." && s.has(path.Join(dir, "__init__.py")) && s.has(path.Join(dir, "../manage.py")) { // which calls the package's own
				dir = path.Dir(dir)
			}
			return dir, true
		}
		if s.roots[dir] {
			return dir, false
		}
		if dir == "." {
			return "", false
		}
	}
}

// isServed reports whether a file is part of an application, as against a library.
func (w *Witnesses) isServed(file string) bool {
	home, _ := newSites(w).homeOf(file)
	return home != ""
}

func (s sites) of(ctx context.Context, t target) (*site, error) {
	home, managed := s.homeOf(t.start())
	isApp := home != ""
	if !isApp {
		home = s.importRoot(t.File)
	}
	if s.byHome[home] != nil || s.failed[home] != nil {
		return s.byHome[home], s.failed[home]
	}
	ready, err := s.Environments.Ready(ctx, t.start())
	if err != nil {
		s.failed[home] = err
		return nil, err
	}
	one := &site{ready: ready, home: home}
	isMain := slices.Contains([]string{ready.Root, ready.Dir, path.Join(ready.Root, "src"), path.Join(ready.Root, "lib")}, home)
	switch withPlugin := ready.Runner == suite.Pytest && ready.Env.Installed["pytest-django"] != ""; {
	case isApp && !managed:
	case withPlugin || ready.Runner == suite.Django && (isMain || !managed):
		if one.django = true; !withPlugin {
			one.command = ready.Args
		}
	case managed:
		one.django, one.command = true, []string{"manage.py", "test", "--noinput"}
	}
	one.apps = slices.DeleteFunc(slices.Clone(s.apps()), func(app string) bool {
		return !within(app, home) || semantic.StageOfFile(app) != semantic.Deployed && semantic.StageOfFile(t.start()) == semantic.Deployed
	})
	for _, file := range s.Project.Snapshot.Files() {
		if repo.IsPython(file.Path) && repo.IsTest(file.Path) && (within(file.Path, home) || isMain && within(file.Path, ready.Root)) {
			one.tests = append(one.tests, file.Path)
		}
	}
	s.byHome[home] = one
	return one, nil
}

func (s *site) order() order {
	return order{Home: s.home, Apps: s.apps, Tests: s.tests, Django: s.django, Command: append([]string{}, s.command...), Spare: s.ready.Env.Spare}
}
