// Package manifest reads what a Python repository says of its dependencies:
// requirements files, pyproject.toml, setup.cfg, setup.py's literal lists,
// Pipfile, and the lock files of uv, Poetry, PDM, Pipenv and PEP 751; and on
// request scripts' inline metadata and conda environments. It only parses: it runs nothing and reads nothing outside the snapshot.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
	"sentinel/internal/saved"
)

// MaxFileSize is the size of the largest manifest or lock file that is read.
const MaxFileSize = 32 << 20

// Kind is a file's format.
type Kind string

// The formats.
const (
	Requirements Kind = "requirements"
	Pyproject    Kind = "pyproject.toml"
	SetupCfg     Kind = "setup.cfg"
	SetupPy      Kind = "setup.py"
	Pipfile      Kind = "Pipfile"
	UVLock       Kind = "uv.lock"
	PoetryLock   Kind = "poetry.lock"
	PDMLock      Kind = "pdm.lock"
	PipfileLock  Kind = "Pipfile.lock"
	Pylock       Kind = "pylock.toml"
	Script       Kind = "script" // Python with a block of PEP 723
	Conda        Kind = "conda"
)

// IsLock reports whether files of this kind are written by a resolver.
func (k Kind) IsLock() bool { return k == Pylock || strings.HasSuffix(string(k), ".lock") }

// KindOf tells a manifest's format from its path, and gives "" for any other file.
func KindOf(file string) Kind {
	base, dir := strings.ToLower(path.Base(file)), strings.ToLower(path.Base(path.Dir(file)))
	for _, kind := range []Kind{Pyproject, SetupCfg, SetupPy, Pipfile, UVLock, PoetryLock, PDMLock, PipfileLock} {
		if strings.EqualFold(base, string(kind)) {
			return kind
		}
	}
	switch ext := path.Ext(base); {
	case ext == ".toml" && strings.HasPrefix(base, "pylock."):
		return Pylock
	case ext != ".txt" && ext != ".in" && ext != ".pip" && ext != ".lock", strings.HasPrefix(base, "readme"):
		return ""
	case strings.Contains(base, "requirement"), strings.HasPrefix(base, "constraints"), strings.HasPrefix(base, "reqs"),
		strings.HasSuffix(dir, "requirements"), dir == "reqs", strings.Contains("/"+strings.ToLower(file), "/requirements/"):
		return Requirements
	}
	return ""
}

// File is one manifest or lock file.
type File struct {
	Path         string
	Kind         Kind
	Requirements []Requirement
	Includes     []string // the paths that -r names, or that a project reads its dependencies from
	Constraints  []string // the paths that -c names
	Local        []Local  // folders of the repository that it installs, as `-e .` does
	// OwnIndex is set when the file names a package index. We never use that index.
	OwnIndex bool

	Name           string // the project's, normalised
	RequiresPython string // a PEP 440 specifier
	Standalone     bool   // it belongs to no project

	extras, groups []string            // declared, even if empty
	groupIncludes  map[string][]string // PEP 735's include-group
	members        []string            // the projects that a lock file is for
	cutoffs        map[string]cutoff   // by package, and under "" for the rest
	problem        error               // the first part that could not be read
	failures       int
}

// Local is a requirement on a folder of the repository.
type Local struct {
	Dir    string
	Extras []string
}

// Set is everything that Read found.
type Set struct {
	Files    []*File           // by path
	Projects []Project         // by root
	Unread   map[string]string // the cause, for each file that was not read in full
}

// Read parses the manifests among paths, and the files that they include.
// With nil paths it looks at the whole snapshot.
func Read(snapshot *repo.Snapshot, paths []string) *Set {
	if paths == nil {
		for _, f := range snapshot.Files() {
			paths = append(paths, f.Path)
		}
	}
	r := reader{snapshot: snapshot, files: map[string]*File{}, unread: map[string]string{}}
	for _, name := range paths {
		if kind := KindOf(name); kind != "" {
			r.read(name, kind, false)
		}
	}
	set := &Set{Unread: r.unread}
	set.Files = slices.SortedFunc(maps.Values(r.files), byPath)
	set.Projects = set.projects(snapshot)
	return set
}

func byPath(a, b *File) int { return cmp.Compare(a.Path, b.Path) }

type reader struct {
	snapshot *repo.Snapshot
	files    map[string]*File
	unread   map[string]string
}

func (r reader) read(name string, kind Kind, included bool) {
	if r.files[name] != nil {
		return
	}
	content, err := r.content(name)
	if err != nil {
		r.unread[name] = err.Error()
		return
	}
	f, err := Parse(name, kind, content)
	if !included && f.isProse() {
		return
	} else if err != nil {
		r.unread[name] = err.Error()
	}
	r.files[name] = f
	for _, included := range slices.Concat(f.Includes, f.Constraints) {
		if _, ok := r.snapshot.Stat(included); ok {
			r.read(included, Requirements, true)
		} else {
			r.unread[name] = fmt.Sprintf("it includes %.100s, which is not a file of the repository", included)
		}
	}
}

func (r reader) content(name string) ([]byte, error) {
	if file, ok := r.snapshot.Stat(name); !ok {
		return nil, fs.ErrNotExist
	} else if file.Size > MaxFileSize {
		return nil, fmt.Errorf("larger than %d MB", MaxFileSize>>20)
	}
	return r.snapshot.Read(name)
}

// Parse reads one file. With an error, it still returns the parts that it could read.
func Parse(name string, kind Kind, content []byte) (*File, error) {
	f, source := &File{Path: name, Kind: kind}, saved.Open(content)
	if kind == Requirements || kind == SetupCfg || kind == SetupPy { // Python also ends a line at a lone CR
		source.Text = strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(source.Text)
	}
	switch kind {
	case Requirements:
		f.readRequirements(source.Text, 0)
	case Script:
		f.readScript(source.Text)
	case Conda:
		f.readConda(source.Text)
	case SetupCfg:
		f.readSetupCfg(source.Text)
	case SetupPy:
		f.readSetupPy(source.Text)
	case PipfileLock:
		f.readPipfileLock(source.Text)
	default:
		f.readTOML(source.Text)
	}
	lines := source.Lines()
	for i := range f.Requirements {
		f.Requirements[i].File, f.Requirements[i].Line = name, lines.At(f.Requirements[i].Span.Start)
	}
	if at, ok := errors.AsType[*problemAt](f.problem); ok {
		return f, fmt.Errorf("line %d: %s", lines.At(at.offset), at.text)
	}
	return f, f.problem
}

// problemAt is a part of a file that could not be read. It never quotes the file, which may hold credentials.
type problemAt struct {
	offset int
	text   string
}

func (p *problemAt) Error() string { return p.text }

// isProse tells a page of documentation that happens to be named like constraints.txt.
func (f *File) isProse() bool {
	return f.Kind == Requirements && f.failures > 2+len(f.Requirements) && !strings.HasPrefix(strings.ToLower(path.Base(f.Path)), "requirements")
}

func (f *File) fail(offset int, text string) {
	if f.failures++; f.problem == nil {
		f.problem = &problemAt{offset, text}
	}
}

// File finds a file by its path, or gives nil.
func (s *Set) File(name string) *File {
	if i, ok := slices.BinarySearchFunc(s.Files, name, func(f *File, name string) int { return cmp.Compare(f.Path, name) }); ok {
		return s.Files[i]
	}
	return nil
}

// Closure lists a file and all that it includes or is constrained by, each once.
func (s *Set) Closure(name string) []*File { return s.closure(name, true) }

func (s *Set) closure(name string, constraints bool) []*File {
	var files []*File
	seen := map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		if f := s.File(queue[0]); f != nil && !seen[f.Path] {
			seen[f.Path] = true
			files, queue = append(files, f), append(queue, f.Includes...)
			if constraints {
				queue = append(queue, f.Constraints...)
			}
		}
	}
	return files
}

// Expand lists what installing a file asks for, through its includes. What
// comes by way of -c is marked Constraint.
func (s *Set) Expand(name string) []Requirement {
	var all []Requirement
	installed := s.closure(name, false)
	for _, f := range s.Closure(name) {
		constraint := !slices.Contains(installed, f)
		for _, r := range f.Requirements {
			r.Constraint = r.Constraint || constraint
			all = append(all, r)
		}
	}
	return all
}

// Dependencies lists each file's packages and versions once, for the report.
func (s *Set) Dependencies() []audit.Dependency {
	all := []audit.Dependency{}
	seen := map[audit.Dependency]bool{}
	for _, f := range s.Files {
		for _, r := range f.Requirements {
			if key := (audit.Dependency{Name: r.Name, Version: r.Version, File: r.File}); !seen[key] {
				seen[key] = true
				key.Line = r.Line
				all = append(all, key)
			}
		}
	}
	return all
}
