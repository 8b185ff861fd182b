package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

func isStdout(name string) bool { return name == "" || name == "-" }

// isSpecial reports whether a name is that of a pipe, a device or a link, or of a file in a
// folder that cannot be written. Those are written through, and not replaced.
func isSpecial(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && (!info.Mode().IsRegular() || unix.Access(filepath.Dir(name), unix.W_OK) != nil)
}

func pending(name string) (*renameio.PendingFile, error) {
	file, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", filepath.Dir(name), errors.Unwrap(err))
	}
	return file, nil
}

// writeTo writes to the named file or to stdout. A failure leaves an earlier file as it was.
func writeTo(name string, stdout io.Writer, write func(io.Writer) error) error {
	if isStdout(name) {
		return write(stdout)
	}
	if isSpecial(name) {
		file, err := os.Create(name)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := pending(name)
	if err != nil {
		return err
	}
	if err := write(file); err != nil {
		return errors.Join(err, file.Cleanup())
	}
	return errors.Join(file.CloseAtomicallyReplace(), file.Cleanup())
}

// checkWritable leaves a file as it is, or absent.
func checkWritable(name string) error {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name a file", name)
	}
	if err := unix.Access(name, unix.W_OK); !isStdout(name) && (errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)) {
		return fmt.Errorf("%s is read-only: name another file, or allow writing to it", name)
	}
	if isStdout(name) || isSpecial(name) { // opening a pipe would end its reader's input
		return nil
	}
	file, err := pending(name)
	if err != nil {
		return err
	}
	return file.Cleanup()
}
