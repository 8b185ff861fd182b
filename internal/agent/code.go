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
	classes func() map[string][]audit.Read
}

// NewCode returns a model's view of a project.
func NewCode(p *project.Project, mask func(string) string) *Code {
	files := slices.DeleteFunc(slices.Sorted(slices.Values(p.Files)), func(name string) bool {
		file, ok := p.Snapshot.Stat(name)
		return !ok || file.Size > repo.MaxSourceSize || holdsCredentials(name)
	})
	c := &Code{project: p, mask: mask, files: files}
	c.classes = sync.OnceValue(c.findClasses)
	return c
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

// Remask is for when the mask has learned another secret.
func (c *Code) Remask() { c.texts.Clear() }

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
	// Notes are the audit's own words on some lines, by number.
	Notes map[int][]string
}

// Limits on what is shown at once.
const (
	maxLineLength = 400
	maxResultSize = 8 << 10
)

// Lines returns a file's lines as a model is shown them.
func (c *Code) Lines(name string) ([]string, error) {
	text, err := c.Text(name)
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i := range lines {
		lines[i] = inert.Clip(lines[i], maxLineLength)
	}
	return lines, err
}

// IsTemplate reports whether a file is named like a page's template.
func IsTemplate(name string) bool {
	return slices.Contains([]string{".html", ".htm", ".jinja", ".jinja2", ".j2", ".mako", ".tmpl"}, strings.ToLower(path.Ext(name)))
}

// Excerpt returns those of the lines first to last that exist and fit in one result.
func (c *Code) Excerpt(name string, first, last int) (Excerpt, error) {
	lines, err := c.Lines(name)
	if err != nil {
		return Excerpt{}, err
	}
	if first = max(first, 1); first > min(last, len(lines)) {
		return Excerpt{}, fmt.Errorf("%q has lines 1 to %d", name, len(lines))
	}
	e, size := Excerpt{Read: audit.Read{File: name, First: first}, Of: len(lines)}, 0
	for _, line := range lines[first-1 : min(last, len(lines))] {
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

// Numbered shows excerpts with each file's name once, and their notes. It leaves out blank
// lines and a template's indentation, and has a tab for each four spaces of other indentation.
func Numbered(excerpts []Excerpt) string {
	var out strings.Builder
	for _, sheet := range byFile(excerpts) {
		fmt.Fprintf(&out, "%s, of %d lines\n", inert.Line(sheet[0].File), sheet[0].Of)
		for _, e := range sheet {
			for i, line := range e.Lines {
				code := strings.TrimSpace(line)
				if code == "" {
					continue
				} else if !IsTemplate(e.File) {
					code = strings.ReplaceAll(line[:strings.Index(line, code)], "    ", "\t") + code
				}
				fmt.Fprintf(&out, "%d| %s\n", e.First+i, strings.ReplaceAll(code, "\r", " "))
				if notes := e.Notes[e.First+i]; notes != nil {
					fmt.Fprintf(&out, "^ %s\n", strings.Join(notes, "; "))
				}
			}
		}
	}
	return out.String()
}

// byFile groups the excerpts of one file that follow each other.
func byFile(excerpts []Excerpt) (sheets [][]Excerpt) {
	for i, e := range excerpts {
		if i == 0 || e.File != excerpts[i-1].File {
			sheets = append(sheets, nil)
		}
		sheets[len(sheets)-1] = append(sheets[len(sheets)-1], e)
	}
	return sheets
}

// Text is the lines alone.
func (e Excerpt) Text() string { return strings.Join(e.Lines, "\n") + "\n" }
