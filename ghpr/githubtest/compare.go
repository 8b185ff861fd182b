package githubtest

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// hunk has the first line and the number of lines of each side.
type hunk struct{ from, removed, to, added int }

func hunksOf(patch string) (hunks []hunk) {
	for _, m := range regexp.MustCompile(`(?m)^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@`).FindAllStringSubmatch(patch, -1) {
		var n [4]int
		for i := range n {
			n[i], _ = strconv.Atoi(cmp.Or(m[i+1], "1"))
		}
		hunks = append(hunks, hunk{n[0], n[1], n[2], n[3]})
	}
	return hunks
}

// diff has git compare one file, and gives its hunks.
func (r *Repo) diff(from, to, path string, around int) string {
	out, err := r.git(context.Background(), "--literal-pathspecs", "diff-tree", "-p", "-U"+strconv.Itoa(around), from, to, "--", path).Output()
	r.check(err)
	if _, hunks, found := strings.Cut(string(out), "\n@@ "); found {
		return "@@ " + strings.TrimSuffix(hunks, "\n")
	}
	return ""
}

func (r *Repo) content(commit, path string) string {
	return string(r.blobs[r.flatten(r.commits[commit].tree)[path].id])
}

func (r *Repo) mergeBase(base, head string) string {
	for queue := []string{head}; len(queue) > 0; queue = queue[1:] {
		if r.descends(base, queue[0]) {
			return queue[0]
		}
		queue = append(queue, r.commits[queue[0]].parents...)
	}
	return ""
}

func (c *call) compare() reply {
	base, head, _ := strings.Cut(c.request.PathValue("basehead"), "...")
	shared := c.repo.mergeBase(base, head)
	if c.repo.commits[shared].tree == "" {
		return notFound()
	}
	before, after, files := c.repo.flatten(c.repo.commits[shared].tree), c.repo.flatten(c.repo.commits[head].tree), []object{}
	for _, path := range slices.Sorted(maps.Keys(after)) {
		if before[path] != after[path] && len(files) < 300 {
			files = append(files, with(each("additions deletions changes", 0), each("blob_url raw_url contents_url", c.URL),
				object{"sha": after[path].id, "filename": path, "status": "modified", "patch": c.repo.diff(shared, head, path, 3)}))
		}
	}
	commit := func(id string) object {
		return with(links(c.URL, "html comments"), nulls("author committer"), object{"sha": id, "node_id": "C", "parents": []object{},
			"commit": with(nulls("author committer"), object{"url": c.URL, "message": "", "comment_count": 0, "tree": c.objectJSON("trees", c.repo.commits[id].tree)})})
	}
	return ok(with(links(c.URL, "html permalink diff patch"), each("ahead_by behind_by total_commits", 0),
		object{"base_commit": commit(base), "merge_base_commit": commit(shared), "status": "diverged", "commits": []object{}, "files": files}))
}
