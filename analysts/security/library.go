package security

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/internal/python/semantic"
	"sentinel/internal/repo"
)

// isLibrary reports whether a repository is a package or a tool for others to install and call, and not a site that is deployed from it.
func isLibrary(s *repo.Snapshot) bool {
	text := func(file string) string { content, _ := s.Read(file); return repo.Text(content) }
	if slices.ContainsFunc([]string{"manage.py", "src/manage.py"}, func(file string) bool { _, isSite := s.Stat(file); return isSite }) {
		return false
	}
	if isPackage(s, ".") {
		return true
	}
	var holdsPackage, holdsServer, isPublished bool
	for _, file := range s.Files() {
		switch folder, name := path.Split(file.Path); {
		case strings.Count(folder, "/") > 2 || repo.IsTest(file.Path) || semantic.StageOfFile(file.Path) != semantic.Deployed:
		case name == "manage.py":
			return false
		case name == "requirements.txt":
			holdsServer = holdsServer || namesServer().MatchString(text(file.Path))
		case (name == "setup.py" || name == "pyproject.toml") && isPackage(s, folder):
			holdsPackage = holdsPackage || !namesServer().MatchString(text(file.Path))
			isPublished = isPublished || strings.Contains(text(file.Path), "Intended Audience :: Developers")
		}
	}
	return isPublished || !holdsServer && (holdsPackage || text("requirements.txt") != "")
}

var namesServer = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(django|flask|fastapi)\b`) })

// isPackage reports whether a folder's manifest builds a package.
func isPackage(s *repo.Snapshot, folder string) bool {
	_, hasSetup := s.Stat(path.Join(folder, "setup.py"))
	content, _ := s.Read(path.Join(folder, "pyproject.toml"))
	project := repo.Text(content)
	return hasSetup || regexp.MustCompile(`(?m)^\s*\[(project|tool\.poetry|build-system)\]`).MatchString(project) &&
		!regexp.MustCompile(`(?m)^\s*package(-mode)?\s*=\s*false`).MatchString(project)
}
