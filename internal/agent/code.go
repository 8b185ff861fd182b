package agent

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

// Code is a repository as a model may see it: the text files in scope, masked,
// with Unix line ends. It is safe for concurrent use.
type Code struct {
	project *project.Project
	mask    func(string) string
	files   []string // sorted
	texts   sync.Map // by path
}

// NewCode returns a model's view of a project.
func NewCode(p *project.Project, mask func(string) string) *Code {
	files := slices.DeleteFunc(slices.Sorted(slices.Values(p.Files)), func(name string) bool {
		file, ok := p.Snapshot.Stat(name)
		return !ok || file.Size > repo.MaxSourceSize || holdsCredentials(name)
	})
	return &Code{project: p, mask: mask, files: files}
}

// holdsCredentials names the files in which any value may be a secret, whether or not a scan knows its form.
func holdsCredentials(name string) bool {
	base := strings.ToLower(path.Base(name))
	return !repo.IsPython(base) && (strings.HasPrefix(base, ".env") || strings.HasPrefix(base, "id_") ||
		strings.Contains(base, "credential") || strings.Contains(base, "secret") ||
		slices.Contains([]string{".env", ".flaskenv", ".pem", ".key", ".netrc", ".pypirc", ".npmrc", ".pgpass", ".htpasswd", ".tfvars", ".tfstate"}, path.Ext(base)))
}

// Text returns a whole file. A link or a path that leaves the repository is no file.
func (c *Code) Text(name string) (string, error) {
	if text, ok := c.texts.Load(name); ok {
		return text.(string), nil
	}
	text, err := c.plain(name)
	if err != nil {
		return "", err
	}
	text = c.mask(text)
	c.texts.Store(name, text)
	return text, nil
}

// plain is Text before masking.
func (c *Code) plain(name string) (string, error) {
	if _, ok := slices.BinarySearch(c.files, name); !ok {
		return "", fmt.Errorf("%.200q is not a file that can be read: use a path that list_files gives", name)
	}
	content, err := c.project.Snapshot.Read(name)
	if err != nil {
		return "", fmt.Errorf("%q could not be read", name)
	}
	text := repo.Text(content)
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%q is not text", name)
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}

// Excerpt is a run of a file's lines.
type Excerpt struct {
	audit.Read
	Lines []string
	Of    int // the lines in the file
}

// Limits on what is shown at once.
const (
	maxLineLength = 400
	maxResultSize = 8 << 10
)

// Excerpt returns those of the lines first to last that exist and fit in one result.
func (c *Code) Excerpt(name string, first, last int) (Excerpt, error) {
	text, err := c.Text(name)
	if err != nil {
		return Excerpt{}, err
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if first = max(first, 1); first > min(last, len(lines)) {
		return Excerpt{}, fmt.Errorf("%q has lines 1 to %d", name, len(lines))
	}
	e, size := Excerpt{Read: audit.Read{File: name, First: first}, Of: len(lines)}, 0
	for _, line := range lines[first-1 : min(last, len(lines))] {
		line = inert.Clip(line, maxLineLength)
		if size += len(line) + len("123| \n"); size > maxResultSize {
			break
		}
		e.Lines = append(e.Lines, line)
	}
	e.Last = first + len(e.Lines) - 1
	return e, nil
}

// Numbered shows the lines under their file's name. Each starts with its
// number, so that no text in a repository can pass for a part of the prompt.
func (e Excerpt) Numbered() string {
	return fmt.Sprintf("%s, lines %d to %d of %d\n%s", inert.Line(e.File), e.First, e.Last, e.Of, e.body())
}

func (e Excerpt) body() string {
	var out strings.Builder
	for i, line := range e.Lines {
		fmt.Fprintf(&out, "%d| %s\n", e.First+i, strings.ReplaceAll(line, "\r", " "))
	}
	return out.String()
}

// Text is the lines alone.
func (e Excerpt) Text() string { return strings.Join(e.Lines, "\n") + "\n" }
