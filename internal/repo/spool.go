package repo

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
)

// spool keeps many files' contents in one that has no name, which is quick to
// write and is gone when the process ends, however it ends. Flush it before reading.
type spool struct {
	*bufio.Writer
	file   *os.File
	size   int64
	places map[string]place
}

type place struct{ offset, size int64 }

func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, "sentinel-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &spool{Writer: bufio.NewWriterSize(file, 256<<10), file: file, places: map[string]place{}}, nil
}

// add returns where to write the whole of a file's content.
func (s *spool) add(f File) io.Writer {
	s.places[f.Path] = place{s.size, f.Size}
	s.size += f.Size
	return s.Writer
}

func (s *spool) ReadFile(name string) ([]byte, error) {
	at, ok := s.places[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	content := make([]byte, at.size)
	_, err := s.file.ReadAt(content, at.offset)
	return content, err
}

func (s *spool) Close() error { return s.file.Close() }
