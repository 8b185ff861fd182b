package projecttest

import (
	"testing"

	"golang.org/x/tools/txtar"
)

// Archive reads a txtar fixture: its files by path, and the text above the first of them.
func Archive(t testing.TB, path string) (files map[string]string, header string) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files = map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files, string(archive.Comment)
}

// Files is Archive without the header.
func Files(t testing.TB, path string) map[string]string {
	t.Helper()
	files, _ := Archive(t, path)
	return files
}
