package ghpr

import (
	"context"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"sentinel/internal/repo"
)

const (
	// maxReviewers is the most that GitHub lets one PR ask for.
	maxReviewers = 15
	// maxOwnersFile is the size past which GitHub ignores a CODEOWNERS file.
	maxOwnersFile = 3 << 20
)

// addOwners adds the changed files' code owners to a draft's reviewers, since GitHub asks them only for a normal PR.
func (w *writer) addOwners(ctx context.Context, p *Proposal) error {
	names := slices.Clone(p.Marker.Reviewers)
	if p.Draft {
		rules, err := w.base.codeOwners(ctx)
		if err != nil {
			return err
		}
		for _, file := range p.files() {
			names = append(names, ownersOf(rules, w.in.State.Prefix+file)...)
		}
	}
	// A team of another organisation would be asked for by its slug alone, and mistaken for one of ours.
	names = slices.DeleteFunc(without(names, []string{w.in.State.Login}), func(name string) bool {
		organisation, _, isTeam := strings.Cut(name, "/")
		return isTeam && !strings.EqualFold(organisation, w.owner) || len(name) > 140
	})
	p.Marker.Reviewers = names[:min(len(names), maxReviewers)]
	return nil
}

func (b *baseTree) codeOwners(ctx context.Context) (string, error) {
	for _, path := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		entry, err := b.entry(ctx, path)
		if err != nil || entry.GetSize() > maxOwnersFile {
			return "", err
		}
		if regular(entry) {
			content, _, err := b.api.Git.GetBlobRaw(ctx, b.owner, b.name, entry.GetSHA())
			return repo.Text(content), err
		}
	}
	return "", nil
}

// ownersOf gives the users and teams on the last line that matches the file.
func ownersOf(rules, file string) []string {
	var owners []string
	for line := range strings.Lines(rules) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(strings.ReplaceAll(line, `\ `, "\x00"))
		if len(words) == 0 || !owns(strings.ReplaceAll(words[0], "\x00", " "), file) {
			continue
		}
		owners = nil
		for _, word := range words[1:] {
			if name, ok := strings.CutPrefix(word, "@"); ok {
				owners = append(owners, name)
			}
		}
	}
	return owners
}

// owns matches as .gitignore does, except that "docs/*" stops at that folder's own files and brackets are literal.
func owns(pattern, file string) bool {
	pattern, onlyFolder := strings.CutSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(pattern, "/"))
	return !onlyFolder && doublestar.MatchUnvalidated(pattern, file) ||
		(onlyFolder || !strings.HasSuffix(pattern, "/*")) && doublestar.MatchUnvalidated(pattern+"/**/*", file)
}
