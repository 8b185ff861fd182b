package semgrep

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/memo"
	"sentinel/internal/project"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

var errOffline = errors.New("a registry pack needs the network")

// known holds the matches in files, by path and content.
type known map[string][]match

// scan applies one source to the files in focus. It starts semgrep only for
// the files that could match and whose result is not in the cache.
func (d *Detector) scan(ctx context.Context, p *project.Project, s source) (result, error) {
	files := s.targets(p.Focus())
	if s.registry != "" && d.settings.Offline {
		return result{}, errOffline
	} else if s.registry != "" {
		return d.run(ctx, p.Snapshot, s, files)
	}
	rules, _ := json.Marshal(s.rules) // confine has encoded each
	entry := memo.In(p.CacheDir, "semgrep", toolchain.Semgrep.Version(), string(rules))
	var before known
	entry.Load(&before, memo.Forever)
	now, hint := known{}, s.hint()
	var matches []match
	var pending []string
	for _, file := range files {
		key := keyOf(p.Snapshot, file)
		if found, ok := before[key]; ok || !couldMatch(p.Snapshot, file, hint) {
			now[key], matches = found, append(matches, found...)
		} else {
			pending = append(pending, file)
		}
	}
	fresh, err := d.run(ctx, p.Snapshot, s, pending)
	if err == nil && len(fresh.problems) == 0 && len(p.Snapshot.Edited()) == 0 {
		now.add(p.Snapshot, s, pending, fresh)
		if !maps.EqualFunc(before, now, func(a, b []match) bool { return len(a) == len(b) }) {
			entry.Save(now)
		}
	}
	fresh.matches = append(fresh.matches, matches...)
	return fresh, err
}

func keyOf(snapshot *repo.Snapshot, file string) string {
	stat, _ := snapshot.Stat(file)
	return file + "\x00" + stat.Hash
}

func couldMatch(snapshot *repo.Snapshot, file string, hint *regexp.Regexp) bool {
	if hint == nil {
		return true
	}
	content, err := snapshot.Read(file)
	return err != nil || hint.Match(content)
}

// add records a run, but for the files where a message quotes the code: it may quote a secret.
func (k known) add(snapshot *repo.Snapshot, s source, files []string, found result) {
	byFile := map[string][]match{}
	for _, m := range found.matches {
		byFile[m.File] = append(byFile[m.File], m)
	}
	quotes := func(m match) bool {
		return !slices.ContainsFunc(s.rules, func(r rule) bool {
			message, _ := r["message"].(string)
			return strings.TrimSpace(message) == m.Message
		})
	}
	for _, file := range files {
		if found.unread[file] == "" && !slices.ContainsFunc(byFile[file], quotes) {
			k[keyOf(snapshot, file)] = byFile[file]
		}
	}
}
