package graph

import (
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/inert"
	"sentinel/internal/project"
	"sentinel/internal/python/silence"
	"sentinel/internal/repo"
)

// comparison lists what a reviewer must know of a change, whatever is found in it.
func (r *run) comparison() *audit.Comparison {
	if r.earlier == nil {
		return nil
	}
	c, had := &audit.Comparison{Base: r.base}, map[string]int{}
	for _, file := range r.changed {
		eachIgnore(r.earlier, file, func(_ audit.Ignore, code string) { had[code]++ })
	}
	for _, file := range r.changed {
		if isSettings(file) {
			c.Settings = append(c.Settings, file)
		}
		if stat, _ := r.snapshot.Stat(file); stat.Python && !r.project.InScope(file) {
			c.Unaudited = append(c.Unaudited, file)
		}
		eachIgnore(r.project, file, func(ignore audit.Ignore, code string) {
			if had[code]--; had[code] < 0 {
				ignore.Comment = inert.Clip(r.masker.Mask(ignore.Comment), lineLength)
				c.Ignores = append(c.Ignores, ignore)
			}
		})
	}
	return c
}

func isSettings(file string) bool {
	stem := strings.TrimSuffix(file, path.Ext(file))
	return file == config.RepoFile || file == ".sentinel.yaml" || stem == "semgrep" || strings.HasPrefix(file, ".semgrep")
}

// eachIgnore passes on a file's ignore comments, each with the code that it covers, which is what makes it the same one after a move.
func eachIgnore(p *project.Project, file string, visit func(ignore audit.Ignore, code string)) {
	if stat, _ := p.Snapshot.Stat(file); !p.InScope(file) || stat.Size > repo.MaxSourceSize {
		return
	}
	lines := strings.Split(repo.Text(p.Code(file)), "\n")
	for i, line := range lines {
		comment := silence.Security(line)
		if comment == "" {
			continue
		}
		if alone := strings.IndexAny(strings.TrimSpace(line), "#/<{") == 0; alone && i+1 < len(lines) {
			line += lines[i+1]
		}
		visit(audit.Ignore{File: file, Line: i + 1, Comment: comment}, fold(line))
	}
}

// narrow leaves a check that could not read some files with those that the change has a part in.
func (r *run) narrow(check, before audit.Check) audit.Check {
	if check.Status != audit.Partial || len(check.Unread) == 0 {
		return check
	}
	touched := func(unread string) bool {
		return !slices.Contains(before.Unread, unread) || slices.ContainsFunc(r.changed, func(file string) bool {
			return !(audit.Check{Status: audit.Partial, Unread: []string{unread}}).Covers(file)
		})
	}
	if !slices.ContainsFunc(check.Unread, touched) {
		check.Status, check.Reason, check.Unread = audit.OK, "as before the change, which does not touch them: "+check.Reason, nil
	}
	return check
}
