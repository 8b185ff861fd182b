package githubtest

import (
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strings"

	"sentinel/internal/repo"
)

func (c *call) objectJSON(kind, id string) object {
	return object{"sha": id, "url": c.repo.apiURL() + "/git/" + kind + "/" + id}
}

func (c *call) branch() string { return strings.TrimPrefix(c.request.PathValue("ref"), "heads/") }

func (c *call) refJSON(branch string) object {
	return object{"ref": "refs/heads/" + branch, "node_id": "REF", "url": c.repo.apiURL() + "/git/refs",
		"object": with(c.objectJSON("commits", c.repo.refs[branch]), object{"type": "commit"})}
}

func (c *call) getRef() reply {
	if len(c.repo.refs) == 0 {
		return refuse(http.StatusConflict, "Git Repository is empty.")
	} else if c.repo.refs[c.branch()] == "" {
		return notFound()
	}
	return ok(c.refJSON(c.branch()))
}

func (c *call) createRef() reply {
	branch, isBranch := strings.CutPrefix(c.text("ref"), "refs/heads/")
	for other := range c.repo.refs {
		if other == branch {
			return invalid("Reference already exists")
		} else if strings.HasPrefix(branch, other+"/") || strings.HasPrefix(other, branch+"/") {
			return invalid("Reference update failed")
		}
	}
	if !isBranch || repo.CheckBranch(branch) != nil || c.repo.commits[c.text("sha")].tree == "" {
		return invalid("Reference name or object is invalid")
	} else if slices.Contains(c.repo.restricted, Creations) {
		return invalid("Reference update failed") // GitHub does not name the rule here
	}
	c.repo.move(branch, c.text("sha"), c.actor.user)
	return created(c.refJSON(branch))
}

func (c *call) updateRef() reply {
	old, id := c.repo.refs[c.branch()], c.text("sha")
	switch {
	case old == "" || c.repo.commits[id].tree == "":
		return invalid("Reference does not exist")
	case !c.body.Get("force").Bool() && !c.repo.descends(id, old):
		return invalid("Update is not a fast forward")
	case slices.Contains(c.repo.restricted, Updates):
		return invalid("Repository rule violations found\n\nChanges must be made through a pull request.\n\n")
	}
	c.repo.move(c.branch(), id, c.actor.user)
	return ok(c.refJSON(c.branch()))
}

func (c *call) deleteRef() reply {
	if c.repo.refs[c.branch()] == "" {
		return invalid("Reference does not exist")
	} else if slices.Contains(c.repo.restricted, Deletions) {
		return invalid("Repository rule violations found\n\nCannot delete this branch\n\n")
	}
	c.repo.move(c.branch(), "", c.actor.user)
	return reply{http.StatusNoContent, []byte{}}
}

func (c *call) getBlob() reply {
	id := c.request.PathValue("file_sha")
	content, found := c.repo.blobs[id]
	if !found {
		return notFound()
	} else if strings.Contains(c.request.Header.Get("Accept"), "raw") {
		return ok(content)
	}
	return ok(with(c.objectJSON("blobs", id),
		object{"node_id": "B", "size": len(content), "encoding": "base64", "content": base64.StdEncoding.EncodeToString(content)}))
}

func (c *call) createBlob() reply {
	content := []byte(c.text("content"))
	if c.text("encoding") == "base64" {
		var err error
		if content, err = base64.StdEncoding.DecodeString(c.text("content")); err != nil {
			return invalid("content is not valid Base64")
		}
	}
	if c.repo.secret != "" && strings.Contains(string(content), c.repo.secret) {
		return reply{http.StatusUnprocessableEntity, object{"message": "Repository rule violations found\n\nSecret detected in content\n\n"}}
	}
	return created(c.objectJSON("blobs", c.repo.putBlob(content)))
}

func (c *call) treeJSON(id string) object {
	t, entries := c.repo.trees[id], []object{}
	for _, name := range t.names() {
		e := t[name]
		entries = append(entries, object{"path": name, "mode": e.mode, "type": e.kind(), "sha": e.id, "size": len(c.repo.blobs[e.id])})
	}
	return with(c.objectJSON("trees", id), object{"tree": entries, "truncated": false})
}

func (c *call) getTree() reply {
	if id := c.request.PathValue("tree_sha"); c.repo.trees[id] != nil {
		return ok(c.treeJSON(id))
	}
	return notFound()
}

// createTree keeps no other file when it is given no base tree.
func (c *call) createTree() reply {
	if base := c.text("base_tree"); base != "" && c.repo.trees[base] == nil {
		return invalid("base_tree is not a valid tree oid")
	}
	files := c.repo.flatten(c.text("base_tree"))
	for _, e := range c.body.Get("tree").Array() {
		name, mode, id := e.Get("path").String(), e.Get("mode").String(), e.Get("sha").String()
		if content := e.Get("content"); content.Exists() {
			id = c.repo.putBlob([]byte(content.String()))
		}
		_, known := c.repo.blobs[id]
		switch {
		case path.Clean("/"+name) != "/"+name || !slices.Contains([]string{modeFile, modeExecutable, modeLink}, mode):
			return invalid("tree.path or tree.mode is malformed")
		case id == "":
			delete(files, name)
		case !known:
			return invalid("tree.sha " + id + " is not a valid blob")
		default:
			files[name] = entry{mode, id}
		}
	}
	return created(c.treeJSON(c.repo.putTree(files)))
}

func (c *call) commitJSON(id string) object {
	found, parents := c.repo.commits[id], []object{}
	for _, parent := range found.parents {
		parents = append(parents, with(c.objectJSON("commits", parent), object{"html_url": c.repo.webURL()}))
	}
	reason := map[bool]string{true: "valid", false: "unsigned"}[found.signed]
	return with(c.objectJSON("commits", id),
		each("author committer", object{"name": found.author, "email": found.author + "@example.invalid", "date": stamp(found.time)}),
		object{"node_id": "C", "html_url": c.repo.webURL(), "message": found.message, "parents": parents, "tree": c.objectJSON("trees", found.tree),
			"verification": with(nulls("signature payload verified_at"), object{"verified": found.signed, "reason": reason})})
}

func (c *call) getCommit() reply {
	if id := c.request.PathValue("commit_sha"); c.repo.commits[id].tree != "" {
		return ok(c.commitJSON(id))
	}
	return notFound()
}

func (c *call) createCommit() reply {
	made := commit{tree: c.text("tree"), message: c.text("message"), author: c.actor.user.login}
	made.signed = c.actor.installation != nil && c.text("author")+c.text("committer")+c.text("signature") == ""
	if c.repo.trees[made.tree] == nil || made.message == "" {
		return invalid("Tree SHA does not exist, or the message is empty")
	}
	for _, parent := range c.body.Get("parents").Array() {
		if c.repo.commits[parent.String()].tree == "" {
			return invalid("Parent SHA does not exist or is not a commit object")
		}
		made.parents = append(made.parents, parent.String())
	}
	return created(c.commitJSON(c.repo.putCommit(made)))
}
