package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"sentinel/audit"
	"sentinel/internal/repo"
)

const (
	// AllPatch names the patch that holds every proven change.
	AllPatch = "all.patch"
	// UnprovenFolder holds the changes that nothing executed. Its own AllPatch has them and the proven ones together.
	UnprovenFolder = "unproven"
)

// Patch is a file for `git apply`. It holds the repository's raw bytes, secrets included.
type Patch struct {
	Name    string // with forward slashes
	Content string
}

// Patches gives one patch for each change in which nothing failed, and an AllPatch beside them.
func Patches(s *repo.Snapshot, changes []audit.Change) ([]Patch, error) {
	var patches []Patch
	var all []audit.Edit
	var failure error
	add := func(folder, name string, edits []audit.Edit) {
		content, err := s.Patch(edits)
		patches, failure = append(patches, Patch{path.Join(folder, name), content}), errors.Join(failure, err)
	}
	for _, part := range []struct {
		folder string
		result audit.Result
	}{{"", audit.Passed}, {UnprovenFolder, audit.Unproven}} {
		before := len(patches)
		for _, change := range changes {
			if change.Validation.Result == part.result {
				all = append(all, change.Edits...)
				add(part.folder, slug(change.Title)+"-"+change.ID+".patch", change.Edits)
			}
		}
		if len(patches) > before {
			add(part.folder, AllPatch, all)
		}
	}
	return patches, failure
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
	if err := os.Mkdir(filepath.Join(staged, UnprovenFolder), 0o700); err != nil {
		return err
	}
	for _, patch := range patches {
		if err := os.WriteFile(filepath.Join(staged, patch.Name), []byte(patch.Content), 0o600); err != nil {
			return err
		}
	}
	unproven := filepath.Join(dir, UnprovenFolder)
	if slices.ContainsFunc(patches, func(p Patch) bool { return path.Dir(p.Name) == UnprovenFolder }) {
		if err := os.MkdirAll(unproven, 0o755); err != nil {
			return err
		}
	}
	err = errors.Join(removePatches(dir), removePatches(unproven))
	for _, patch := range patches {
		err = errors.Join(err, os.Rename(filepath.Join(staged, patch.Name), filepath.Join(dir, patch.Name)))
	}
	_ = syscall.Rmdir(unproven) // only an empty one goes
	return err
}

func removePatches(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	ours := regexp.MustCompile(`^(all|[a-z0-9-]*-[0-9a-f]{12})\.patch$`)
	for _, entry := range entries {
		if ours.MatchString(entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
