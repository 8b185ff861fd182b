// Package repo turns a target into a snapshot: the pinned, read-only view of a
// repository that every later step works from. It reads the audited folder and
// never writes to it, and it is the only package that runs git.
package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
)

// The stated limits on a repository.
const (
	MaxSourceSize = 2 << 20
	MaxFiles      = 200_000
	MaxTotalSize  = 2 << 30
	MaxDepth      = 100 // of folders
)

// File is one regular file of a snapshot.
type File struct {
	Path       string // relative, with forward slashes
	Size       int64
	Hash       string
	Executable bool
	Python     bool // a module, a script or a notebook
}

// Snapshot is a set of files pinned by their hashes. It is immutable and safe
// for concurrent use. Python sources are held in memory; other files are read
// from a store on demand and refused if they no longer match their hash.
type Snapshot struct {
	store      store
	files      []File // sorted by path
	held       map[string][]byte
	links      map[string]string // symbolic links, which are recreated but never read through
	unreadable map[string]string
	edited     map[string][]byte
	history    git    // the repository that it came from, if any
	revision   string // and its commit there
}

// store is the audited folder, or a commit's spool.
type store interface {
	ReadFile(name string) ([]byte, error)
	Close() error
}

func newSnapshot(from store) *Snapshot {
	return &Snapshot{store: from, held: map[string][]byte{}, links: map[string]string{}, unreadable: map[string]string{}}
}

// FromFiles makes a snapshot that is held wholly in memory.
func FromFiles(contents map[string]string) *Snapshot {
	s := newSnapshot(nil)
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		content := []byte(contents[path])
		s.held[path] = content
		s.files = append(s.files, File{Path: path, Size: int64(len(content)), Hash: audit.Hash(content), Python: holdsPython(path, content)})
	}
	return s
}

// Close releases the store, also for the snapshots derived from this one.
func (s *Snapshot) Close() error {
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}

// Files lists the regular files by path. The caller must not change the slice.
func (s *Snapshot) Files() []File { return s.files }

// Unreadable gives the cause for each file or folder that could not be read.
func (s *Snapshot) Unreadable() map[string]string { return s.unreadable }

// Stat finds a file by its exact path.
func (s *Snapshot) Stat(path string) (File, bool) {
	i, ok := s.find(path)
	if !ok {
		return File{}, false
	}
	return s.files[i], true
}

func (s *Snapshot) find(path string) (int, bool) {
	return slices.BinarySearchFunc(s.files, path, func(f File, p string) int { return strings.Compare(f.Path, p) })
}

// Read returns a file's bytes, which the caller must not change. Anything that
// is not one of Files, such as a link or a path with "..", does not exist.
func (s *Snapshot) Read(path string) ([]byte, error) {
	file, ok := s.Stat(path)
	if !ok {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	if content, ok := s.edited[path]; ok {
		return content, nil
	}
	if content, ok := s.held[path]; ok {
		return content, nil
	}
	content, err := s.store.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if audit.Hash(content) != file.Hash {
		return nil, fmt.Errorf("%s changed during the audit: run it again", path)
	}
	return content, nil
}

// Digest is a hash of every path and content.
func (s *Snapshot) Digest() string {
	var listing []byte
	for _, f := range s.files {
		listing = append(append(append(listing, f.Path...), 0), f.Hash...)
	}
	return audit.Hash(listing)
}

// Edit makes an edit of the snapshot's version of a file.
func (s *Snapshot) Edit(path string, span audit.Span, text string) audit.Edit {
	file, _ := s.Stat(path)
	return audit.Edit{Path: path, Hash: file.Hash, Start: span.Start, End: span.End, Text: []byte(text)}
}

// With returns the snapshot with the edits laid over it.
func (s *Snapshot) With(edits []audit.Edit) (*Snapshot, error) {
	next := *s
	next.files = slices.Clone(s.files)
	next.edited = map[string][]byte{}
	maps.Copy(next.edited, s.edited)
	for path, group := range audit.ByPath(edits) {
		before, err := s.original(group[0])
		if err != nil {
			return nil, err
		}
		after, err := audit.Apply(before, group)
		if err != nil {
			return nil, err
		}
		i, exists := next.find(path)
		if !exists {
			next.files = slices.Insert(next.files, i, File{Path: path, Python: holdsPython(path, after)})
		}
		next.files[i].Size, next.files[i].Hash = int64(len(after)), audit.Hash(after)
		next.edited[path] = after
	}
	return &next, nil
}

// original returns the content that an edit starts from.
func (s *Snapshot) original(e audit.Edit) ([]byte, error) {
	if e.Creates() {
		if !s.Vacant(e.Path) {
			return nil, fmt.Errorf("cannot create %s: the path is taken, or leads out of the repository", e.Path)
		}
		return nil, nil
	}
	content, err := s.Read(e.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot edit %s: it is not a file of the repository", e.Path)
	}
	return content, err
}

// Vacant reports whether a file can be made at a path: nothing is there, and no file or link stands in its way.
func (s *Snapshot) Vacant(name string) bool {
	if !mayCheckOut(name) || s.HoldsUnder(name) {
		return false
	}
	for ; name != "."; name = path.Dir(name) {
		if _, isFile := s.find(name); isFile || s.links[name] != "" || s.unreadable[name] != "" {
			return false
		}
	}
	return true
}

// HoldsUnder reports whether a folder has any file, at any depth.
func (s *Snapshot) HoldsUnder(dir string) bool {
	i, _ := s.find(dir + "/")
	return i < len(s.files) && strings.HasPrefix(s.files[i].Path, dir+"/")
}

// Edited lists the files that With changed or created, by path.
func (s *Snapshot) Edited() []string { return slices.Sorted(maps.Keys(s.edited)) }
