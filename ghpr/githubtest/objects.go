package githubtest

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The modes of tree entries.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeFolder     = "040000"
)

// store writes git's loose objects itself, since a process for each would take most of a test's time.
type store struct {
	dir     string
	check   func(error)
	packer  *zlib.Writer
	blobs   map[string][]byte
	trees   map[string]tree
	commits map[string]commit
}

// tree is a folder's entries by name.
type tree map[string]entry

type entry struct{ mode, id string }

func (e entry) kind() string {
	if e.mode == modeFolder {
		return "tree"
	}
	return "blob"
}

type commit struct {
	tree, message, author string
	parents               []string
	signed                bool
	time                  time.Time
}

func (s *store) write(path string, content []byte) {
	path = filepath.Join(s.dir, path)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(filepath.Join(s.dir, "incoming"), content, 0o644))
	s.check(os.Rename(filepath.Join(s.dir, "incoming"), path))
}

func (s *store) put(kind string, content []byte) string {
	raw := append(fmt.Appendf(nil, "%s %d\x00", kind, len(content)), content...)
	id := fmt.Sprintf("%x", sha1.Sum(raw))
	path := filepath.Join("objects", id[:2], id[2:])
	if _, err := os.Stat(filepath.Join(s.dir, path)); err != nil {
		var packed bytes.Buffer
		s.packer.Reset(&packed)
		_, err := s.packer.Write(raw)
		s.check(err)
		s.check(s.packer.Close())
		s.write(path, packed.Bytes())
	}
	return id
}

func (s *store) putBlob(content []byte) string {
	id := s.put("blob", content)
	s.blobs[id] = content
	return id
}

// names are in git's order, in which a folder's name ends in a slash.
func (t tree) names() []string {
	key := func(name string) string {
		if t[name].mode == modeFolder {
			return name + "/"
		}
		return name
	}
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int { return strings.Compare(key(a), key(b)) })
}

// putTree stores files, given by their whole paths, as nested trees.
func (s *store) putTree(files map[string]entry) string {
	t, folders := tree{}, map[string]map[string]entry{}
	for path, e := range files {
		if name, rest, nested := strings.Cut(path, "/"); !nested {
			t[name] = e
		} else if folders[name] == nil {
			folders[name] = map[string]entry{rest: e}
		} else {
			folders[name][rest] = e
		}
	}
	for name, inside := range folders {
		t[name] = entry{modeFolder, s.putTree(inside)}
	}
	var content []byte
	for _, name := range t.names() {
		id, _ := hex.DecodeString(t[name].id)
		content = append(fmt.Appendf(content, "%s %s\x00", strings.TrimPrefix(t[name].mode, "0"), name), id...)
	}
	id := s.put("tree", content)
	s.trees[id] = t
	return id
}

// flatten undoes putTree.
func (s *store) flatten(id string) map[string]entry {
	files := map[string]entry{}
	for name, e := range s.trees[id] {
		if e.mode != modeFolder {
			files[name] = e
			continue
		}
		for path, inner := range s.flatten(e.id) {
			files[name+"/"+path] = inner
		}
	}
	return files
}

func (s *store) putCommit(c commit) string {
	c.time = time.Now()
	text := "tree " + c.tree + "\n"
	for _, parent := range c.parents {
		text += "parent " + parent + "\n"
	}
	text += fmt.Sprintf("author %[1]s <%[1]s@example.invalid> %[2]d +0000\ncommitter %[1]s <%[1]s@example.invalid> %[2]d +0000\n\n%[3]s",
		c.author, c.time.Unix(), c.message)
	id := s.put("commit", []byte(text))
	s.commits[id] = c
	return id
}

// descends reports whether ancestor is the commit or among its ancestors.
func (s *store) descends(id, ancestor string) bool {
	seen := map[string]bool{}
	for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, s.commits[queue[0]].parents...)
		}
	}
	return seen[ancestor]
}
