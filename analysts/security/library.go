package security

import (
	"regexp"

	"sentinel/internal/repo"
)

// isLibrary reports whether a repository is a package for others to install, and not a site that is deployed from it.
func isLibrary(s *repo.Snapshot) bool {
	has := func(file string) bool { _, found := s.Stat(file); return found }
	if has("manage.py") {
		return false
	}
	content, _ := s.Read("pyproject.toml")
	project := repo.Text(content)
	return has("setup.py") || regexp.MustCompile(`(?m)^\s*\[(project|tool\.poetry|build-system)\]`).MatchString(project) &&
		!regexp.MustCompile(`(?m)^\s*package(-mode)?\s*=\s*false`).MatchString(project)
}
