package githubtest

import (
	"cmp"
	"compress/zlib"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Main is a new repository's default branch.
const Main = "main"

// Special contents for the files given to AddRepo and Push.
const (
	Deleted    = "\x00deleted"
	Executable = "\x00executable " // followed by the content
	Link       = "\x00link "       // followed by the target
)

// Repo is one repository.
type Repo struct {
	ID int64

	store
	server            *Server
	names             []string // the present one last
	defaultBranch     string
	private, archived bool
	noDrafts, noPRs   bool
	restricted        []RefRule
	secret            string            // that push protection looks for
	team              map[string]bool   // who may write, by login or "org/team"
	refs              map[string]string // by branch
	pushed            time.Time
	pulls             []*pull
	runs              []*CheckRun
	suites            map[string]*suite            // the App's, by commit
	statuses          map[string]map[string]string // by commit and context
}

// AddRepo makes a private repository "owner/name", with the files as its first commit. With none it is empty.
func (s *Server) AddRepo(fullName string, files map[string]string) *Repo {
	defer s.lock()()
	r := &Repo{
		ID: s.nextID(), server: s, names: []string{fullName}, defaultBranch: Main, private: true, team: map[string]bool{Maintainer: true},
		refs: map[string]string{}, suites: map[string]*suite{}, statuses: map[string]map[string]string{}, pushed: time.Now(),
	}
	packer, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	r.store = store{dir: filepath.Join(s.dir, fmt.Sprint(r.ID)), check: s.check, packer: packer,
		blobs: map[string][]byte{}, trees: map[string]tree{}, commits: map[string]commit{}}
	r.write("HEAD", []byte("ref: refs/heads/"+Main+"\n"))
	s.check(os.Mkdir(filepath.Join(r.dir, "objects"), 0o755))
	s.check(os.Mkdir(filepath.Join(r.dir, "refs"), 0o755))
	s.repos = append(s.repos, r)
	if len(files) > 0 {
		r.push(Main, files)
	}
	return r
}

func (r *Repo) name() string { return r.names[len(r.names)-1] }

func (r *Repo) owner() *user {
	owner, _, _ := strings.Cut(r.name(), "/")
	return r.server.user(owner)
}

func (r *Repo) wasNamed(name string) bool {
	return slices.ContainsFunc(r.names, func(had string) bool { return strings.EqualFold(had, name) })
}

// FullName is the present "owner/name".
func (r *Repo) FullName() string {
	defer r.server.lock()()
	return r.name()
}

// URL is the repository's page. Git can clone from it, with or without ".git".
func (r *Repo) URL() string { return r.server.URL + "/" + r.FullName() }

// Push commits changes to some files as Maintainer, and returns the commit. A new branch starts from Main.
func (r *Repo) Push(branch string, files map[string]string) string {
	defer r.server.lock()()
	return r.push(branch, files)
}

func (r *Repo) push(branch string, changes map[string]string) string {
	id := r.commitOn(cmp.Or(r.refs[branch], r.refs[Main]), changes)
	r.move(branch, id, r.server.user(Maintainer))
	return id
}

func (r *Repo) commitOn(parent string, changes map[string]string) string {
	files := r.flatten(r.commits[parent].tree)
	for path, content := range changes {
		mode := cmp.Or(files[path].mode, modeFile)
		if rest, ok := strings.CutPrefix(content, Executable); ok {
			mode, content = modeExecutable, rest
		} else if rest, ok := strings.CutPrefix(content, Link); ok {
			mode, content = modeLink, rest
		}
		if files[path] = (entry{mode, r.putBlob([]byte(content))}); content == Deleted {
			delete(files, path)
		}
	}
	return r.putCommit(commit{tree: r.putTree(files), parents: strings.Fields(parent), author: Maintainer, message: "Change files"})
}

// move sets a branch, or with no commit deletes it, which closes its PR.
func (r *Repo) move(branch, id string, by *user) {
	none := strings.Repeat("0", 40)
	before := r.refs[branch]
	if r.refs[branch], r.pushed = id, time.Now(); id == "" {
		delete(r.refs, branch)
		r.check(os.Remove(filepath.Join(r.dir, "refs/heads", branch)))
	} else {
		r.write("refs/heads/"+branch, []byte(id+"\n"))
	}
	r.notify("push", by, object{
		"ref": "refs/heads/" + branch, "before": cmp.Or(before, none), "after": cmp.Or(id, none), "created": before == "", "deleted": id == "",
		"forced": false, "base_ref": nil, "compare": r.webURL(), "commits": []object{}, "head_commit": nil, "pusher": object{"name": by.login},
		// Only in this event is the time a number.
		"repository": with(r.json(), each("created_at pushed_at", r.pushed.Unix())),
	})
	for _, p := range filter(r.pulls, func(p *pull) bool { return p.State == Open && p.Branch == branch && !p.Fork }) {
		if id == "" {
			r.setState(p, Closed, by)
		} else {
			r.advance(p, id, by)
		}
	}
}

// Head is a branch's commit, or "" if there is no such branch.
func (r *Repo) Head(branch string) string {
	defer r.server.lock()()
	return r.refs[branch]
}

// Branches lists the branches by name.
func (r *Repo) Branches() []string {
	defer r.server.lock()()
	return slices.Sorted(maps.Keys(r.refs))
}

// Files gives the files of a branch or a commit, in the form that Push takes.
func (r *Repo) Files(revision string) map[string]string {
	defer r.server.lock()()
	files := map[string]string{}
	for path, e := range r.flatten(r.commits[cmp.Or(r.refs[revision], revision)].tree) {
		files[path] = map[string]string{modeExecutable: Executable, modeLink: Link}[e.mode] + string(r.blobs[e.id])
	}
	return files
}

// Commit is what a test may want to know of one.
type Commit struct {
	Message, Author string
	Parents         []string
	Signed          bool // by GitHub
}

// Commit reads a commit, or a branch's tip.
func (r *Repo) Commit(revision string) Commit {
	defer r.server.lock()()
	c := r.commits[cmp.Or(r.refs[revision], revision)]
	return Commit{Message: c.message, Author: c.author, Parents: c.parents, Signed: c.signed}
}
