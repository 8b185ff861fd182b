package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// AllPatch names the patch that holds every validated change.
const AllPatch = "all.patch"

// Patch is a file for `git apply`. It holds the repository's raw bytes, secrets included.
type Patch struct {
	Name    string
	Content string
}

// Patches gives one patch for each validated change and, if there is any, AllPatch.
func Patches(s *repo.Snapshot, changes []audit.Change) ([]Patch, error) {
	var patches []Patch
	var all []audit.Edit
	add := func(name string, edits []audit.Edit) error {
		content, err := s.Patch(edits)
		patches = append(patches, Patch{name, content})
		return err
	}
	for _, change := range changes {
		if !change.Validation.Validated() {
			continue
		}
		all = append(all, change.Edits...)
		if err := add(slug(change.Title)+"-"+change.ID+".patch", change.Edits); err != nil {
			return nil, err
		}
	}
	if len(patches) == 0 {
		return nil, nil
	}
	if err := add(AllPatch, all); err != nil {
		return nil, err
	}
	return patches, nil
}

func slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.TrimSuffix(fmt.Sprintf("%.48s", strings.Join(words, "-")), "-")
}

// WritePatches puts the patches in dir, readable only by the user, and removes those of an
// earlier audit, which may no longer apply. Other files stay, and so do all if a patch cannot be written.
func WritePatches(dir string, patches []Patch) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	staged, err := os.MkdirTemp(dir, ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	for _, patch := range patches {
		if err := os.WriteFile(filepath.Join(staged, patch.Name), []byte(patch.Content), 0o600); err != nil {
			return err
		}
	}
	err = removePatches(dir)
	for _, patch := range patches {
		err = errors.Join(err, os.Rename(filepath.Join(staged, patch.Name), filepath.Join(dir, patch.Name)))
	}
	return err
}

func removePatches(dir string) error {
	entries, err := os.ReadDir(dir)
	ours := regexp.MustCompile(`^(all|[a-z0-9-]*-[0-9a-f]{12})\.patch$`)
	for _, entry := range entries {
		if ours.MatchString(entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
