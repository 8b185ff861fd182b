package githubtest

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

func (r *Repo) git(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=.", "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

// Pack packs the repository's objects, as GitHub has them, so that a benchmark does not time their compression.
func (r *Repo) Pack() {
	defer r.server.lock()()
	r.check(r.git(context.Background(), "repack", "-a", "-q", "--window=0").Run())
}

// mergeTree has git merge two commits, and gives the tree if they do not conflict.
func (r *Repo) mergeTree(base, head string) (tree string, clean bool) {
	if r.descends(head, base) {
		return r.commits[head].tree, true
	}
	out, err := r.git(context.Background(), "merge-tree", "--write-tree", base, head).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		r.check(err)
	}
	return string(bytes.TrimSpace(out)), err == nil
}

// learn reads in a tree that git has written.
func (r *Repo) learn(tree string) {
	if r.trees[tree] != nil {
		return
	}
	listing, err := r.git(context.Background(), "ls-tree", "-rz", tree).Output()
	r.check(err)
	files := map[string]entry{}
	for line := range strings.SplitSeq(strings.TrimSuffix(string(listing), "\x00"), "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		files[path] = entry{mode: fields[0], id: fields[2]}
		if _, known := r.blobs[fields[2]]; !known {
			r.blobs[fields[2]], err = r.git(context.Background(), "cat-file", "blob", fields[2]).Output()
			r.check(err)
		}
	}
	r.putTree(files)
}

// serveGit answers clones and fetches. Like GitHub it asks for credentials alike for a private and an absent repository.
func (s *Server) serveGit(w http.ResponseWriter, request *http.Request) {
	name, advertise := strings.CutSuffix(request.URL.Path[1:], "/info/refs")
	name, fetch := strings.CutSuffix(name, "/git-upload-pack")
	_, token, _ := request.BasicAuth()
	r, known := s.readable(strings.TrimSuffix(name, ".git"), token)
	switch {
	case !fetch && (!advertise || request.URL.Query().Get("service") != "git-upload-pack"), r == nil && known:
		http.Error(w, "Repository not found.", http.StatusNotFound)
	case r == nil:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Authentication failed.", http.StatusUnauthorized)
	default:
		r.uploadPack(w, request, advertise)
	}
}

func (s *Server) readable(name, token string) (r *Repo, knownToken bool) {
	defer s.lock()()
	a, err := s.authenticate(token)
	if err != nil {
		return nil, false
	}
	return first(s.repos, func(r *Repo) bool { return r.wasNamed(name) && a.may(r, "contents:read") }), token != ""
}

func (r *Repo) uploadPack(w http.ResponseWriter, request *http.Request, advertise bool) {
	protocol := request.Header.Get("Git-Protocol")
	args := []string{"-c", "uploadpack.allowAnySHA1InWant=true", "upload-pack", "--stateless-rpc"}
	w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
	if advertise {
		args = append(args, "--advertise-refs")
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		if !strings.Contains(protocol, "version=2") {
			_, _ = io.WriteString(w, "001e# service=git-upload-pack\n0000")
		}
	}
	var body io.Reader = request.Body
	if request.Header.Get("Content-Encoding") == "gzip" {
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	wants, _ := io.ReadAll(body)
	cmd := r.git(request.Context(), append(args, ".")...)
	cmd.Env, cmd.Stdin, cmd.Stdout = append(cmd.Env, "GIT_PROTOCOL="+protocol), bytes.NewReader(wants), w
	_ = cmd.Run() // git tells the client what went wrong
}
