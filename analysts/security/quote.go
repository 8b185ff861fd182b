package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// unquote drops a finding's lines of code before it is cached, since they may hold a secret.
func unquote(f *audit.Finding) {
	f.Evidence = ""
	for i := range f.Path {
		f.Path[i].Code = ""
	}
}

// quote puts them back from the snapshot.
func quote(s *repo.Snapshot, findings []audit.Finding) {
	files := map[string][]string{}
	text := func(file string, first, last int) string {
		if files[file] == nil {
			content, _ := s.Read(file)
			files[file] = strings.Split(strings.ReplaceAll(repo.Text(content), "\r\n", "\n"), "\n")
		}
		lines := files[file][:min(last, len(files[file]))]
		return strings.TrimSpace(strings.Join(lines[min(first-1, len(lines)):], "\n"))
	}
	for i := range findings {
		f := &findings[i]
		f.Evidence = text(f.File, f.Line, f.EndLine)
		for j, hop := range f.Path {
			f.Path[j].Code = text(hop.File, hop.Line, hop.Line)
		}
	}
}
