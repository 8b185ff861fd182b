package project

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"sentinel/internal/repo"
)

func inScope(s *repo.Snapshot, ignore []string) []string {
	ignored := repo.Matcher(ignore)
	folders := map[string]bool{".": false}
	files := make([]string, 0, len(s.Files()))
	for _, file := range s.Files() {
		if !vendored(s, path.Dir(file.Path), folders) && (len(ignore) == 0 || !ignored(file.Path)) && !generated(s, file) && !copied(s, file.Path) {
			files = append(files, file.Path)
		}
	}
	return files
}

// vendored reports whether a folder holds other people's code or a build's output.
func vendored(s *repo.Snapshot, dir string, known map[string]bool) bool {
	answer, ok := known[dir]
	if ok {
		return answer
	}
	holds := func(name string) bool { _, ok := s.Stat(dir + "/" + name); return ok }
	switch base := strings.ToLower(path.Base(dir)); base {
	case "_vendor", "_vendored", "vendored", "site-packages", "dist-packages", "node_modules", "bower_components", ".eggs":
		answer = true
	case "vendor", "third_party", "third-party", "thirdparty", "3rdparty":
		// An application may have a part of its own by these names.
		answer = !slices.ContainsFunc([]string{"models.py", "views.py", "apps.py", "routes.py", "router.py", "api.py"}, holds)
	default:
		answer = holds("pyvenv.cfg") || strings.HasSuffix(base, ".egg-info") || strings.HasSuffix(base, ".dist-info") ||
			base == "lib" && path.Base(path.Dir(dir)) == "build"
	}
	known[dir] = answer || vendored(s, path.Dir(dir), known)
	return known[dir]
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
