package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// quote gives findings their evidence. The cache holds none, since a line of code may hold a secret.
func quote(s *repo.Snapshot, findings []audit.Finding) {
	files := map[string][]string{}
	for i, f := range findings {
		if files[f.File] == nil {
			content, _ := s.Read(f.File)
			files[f.File] = strings.Split(strings.ReplaceAll(repo.Text(content), "\r\n", "\n"), "\n")
		}
		lines := files[f.File][:min(f.EndLine, len(files[f.File]))]
		findings[i].Evidence = strings.TrimSpace(strings.Join(lines[min(f.Line-1, len(lines)):], "\n"))
	}
}
