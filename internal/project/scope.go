package project

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// scope sorts a snapshot's files into those to audit and those to leave out.
type scope struct {
	files     []string
	generated []string // those of files that say so
	left      map[audit.Exclusion]audit.LeftOut
}

func newScope(s, base *repo.Snapshot, ignore []string) *scope {
	ignored := repo.Matcher(ignore)
	folders := map[string]string{".": ""}
	sorted := &scope{files: make([]string, 0, len(s.Files())), left: map[audit.Exclusion]audit.LeftOut{}}
	for _, file := range s.Files() {
		switch folder := vendored(base, nearestHeld(base, path.Dir(file.Path)), folders); {
		case folder != "":
			sorted.leave(audit.Vendored, folder)
		case len(ignore) > 0 && ignored(file.Path):
			sorted.leave(audit.Ignored, file.Path)
		case copied(base, file.Path):
			sorted.leave(audit.Vendored, file.Path)
		default:
			if sorted.files = append(sorted.files, file.Path); generated(s, file) && (base == s || existed(base, file.Path) && generated(base, file)) {
				sorted.generated = append(sorted.generated, file.Path)
			}
		}
	}
	return sorted
}

// leave counts a file as left out, under its own path or its folder's.
func (s *scope) leave(reason audit.Exclusion, name string) {
	left := s.left[reason]
	if left.Reason, left.Count = reason, left.Count+1; len(left.Paths) == 0 || left.Paths[len(left.Paths)-1] != name {
		left.Paths = append(left.Paths, name)
	}
	s.left[reason] = left
}

func (s *scope) dropGenerated(files []string) {
	s.left[audit.Generated] = audit.LeftOut{Reason: audit.Generated, Count: len(files), Paths: files}
	s.files = slices.DeleteFunc(s.files, func(file string) bool {
		_, dropped := slices.BinarySearch(files, file)
		return dropped
	})
}

// LeftOut lists what is not audited as the application's code, by reason.
func (p *Project) LeftOut() []audit.LeftOut {
	tests := audit.LeftOut{Reason: audit.TestCode}
	for _, m := range p.Index.Modules() {
		if p.Index.IsTest(m.Path) {
			tests.Count, tests.Paths = tests.Count+1, append(tests.Paths, m.Path)
		}
	}
	all := []audit.LeftOut{tests, p.scope.left[audit.Ignored], p.scope.left[audit.Vendored], p.scope.left[audit.Generated]}
	return slices.DeleteFunc(all, func(left audit.LeftOut) bool { return left.Count == 0 })
}

// IsGenerated reports whether a file says that a program wrote it, so that a fix to it would be lost.
func (p *Project) IsGenerated(file string) bool {
	_, found := slices.BinarySearch(p.scope.generated, file)
	return found
}

// IsOwnModule reports whether a file is a module of the application that people write: no test, script or notebook.
func (p *Project) IsOwnModule(file string) bool {
	return repo.IsPython(file) && p.Index.Module(file) != nil && !repo.IsTest(file) && !p.IsGenerated(file)
}

// vendored finds the outermost folder, up to dir, that holds other people's code or a build's output.
func vendored(s *repo.Snapshot, dir string, known map[string]string) string {
	outermost, ok := known[dir]
	if !ok {
		if outermost = vendored(s, path.Dir(dir), known); outermost == "" && isVendorFolder(s, dir) {
			outermost = dir
		}
		known[dir] = outermost
	}
	return outermost
}

func isVendorFolder(s *repo.Snapshot, dir string) bool {
	holds := func(name string) bool { _, ok := s.Stat(dir + "/" + name); return ok }
	switch base := strings.ToLower(path.Base(dir)); base {
	case "_vendor", "_vendored", "vendored", "site-packages", "dist-packages", "node_modules", "bower_components", ".eggs", ".ipynb_checkpoints":
		return true
	case "vendor", "third_party", "third-party", "thirdparty", "3rdparty":
		// An application may have a part of its own by these names.
		return !slices.ContainsFunc([]string{"models.py", "views.py", "apps.py", "routes.py", "router.py", "api.py"}, holds)
	default:
		return holds("pyvenv.cfg") || strings.HasSuffix(base, ".egg-info") || strings.HasSuffix(base, ".dist-info") ||
			base == "lib" && path.Base(path.Dir(dir)) == "build"
	}
}

// copied reports whether a file is a library that is commonly vendored as one file. Such a
// copy states its own version, and lies in another project's package, not at the top as in its own.
func copied(s *repo.Snapshot, name string) bool {
	libraries := []string{"six.py", "bottle.py", "docopt.py", "appdirs.py", "pyparsing.py", "peewee.py", "configobj.py"}
	if dir := path.Dir(name); dir == "." || dir == "src" || !slices.Contains(libraries, path.Base(name)) {
		return false
	}
	content, _ := s.Read(name)
	return bytes.Contains(content, []byte("\n__version__ = "))
}

// generated reports whether a Python file says, in its opening comments, that a program wrote it.
func generated(s *repo.Snapshot, file repo.File) bool {
	if !repo.IsPython(file.Path) {
		return false
	}
	if strings.HasSuffix(file.Path, "_pb2.py") || strings.HasSuffix(file.Path, "_pb2_grpc.py") {
		return true
	}
	content, _ := s.Read(file.Path)
	var header string
	for line := range bytes.Lines(bytes.TrimPrefix(content[:min(len(content), 1024)], []byte("\ufeff"))) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			break
		}
		header += strings.ToLower(string(line))
	}
	return strings.Contains(header, "@generated") || strings.Contains(header, "generated") &&
		slices.ContainsFunc([]string{"do not edit", "do not modify", "don't change", "will be lost"},
			func(warning string) bool { return strings.Contains(header, warning) })
}
