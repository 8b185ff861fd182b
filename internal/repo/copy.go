package repo

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// CopyTo writes the files that keep accepts, or all for a nil keep, into dir,
// which must exist. A whole copy also gets the links that stay inside it.
func (s *Snapshot) CopyTo(ctx context.Context, dir string, keep func(path string) bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	made := "."
	for _, file := range s.files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if keep != nil && !keep(file.Path) {
			continue
		}
		if parent := path.Dir(file.Path); parent != made {
			if err := root.MkdirAll(parent, 0o755); err != nil {
				return fmt.Errorf("copy the repository: %w", err)
			}
			made = parent
		}
		if err := s.copyFile(root, file); err != nil {
			return fmt.Errorf("copy the repository: %w", err)
		}
	}
	if keep != nil {
		return nil
	}
	return s.copyLinks(root)
}

func (s *Snapshot) copyFile(root *os.Root, file File) error {
	content, err := s.Read(file.Path)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	return root.WriteFile(file.Path, content, mode)
}

func (s *Snapshot) copyLinks(root *os.Root) error {
	for name, target := range s.links {
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return fmt.Errorf("copy the repository: %w", err)
		}
		if err := root.Symlink(target, name); err != nil {
			return fmt.Errorf("copy the repository: %w", err)
		}
	}
	return nil
}
