package repo

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// IsPython reports whether a path names a Python module. File.Python knows scripts and notebooks too.
func IsPython(name string) bool {
	return strings.EqualFold(path.Ext(name), ".py") || strings.EqualFold(path.Ext(name), ".pyw")
}

// IsNotebook reports whether a path names a Jupyter notebook.
func IsNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// interpreter matches a first line that has Python run the file, directly or through uv.
var interpreter = regexp.MustCompile(`^(?:\x{feff})?#![ \t]*(?:\S*/env[ \t]+(?:-\S+[ \t]+|\w+=\S*[ \t]+)*)?(?:\S*/)?` +
	`(?:(?:python|pypy)[\d.]*[tw]?\s|uv[ \t].*\brun\b|pipx[ \t]+run\b)`)

// holdsPython reports whether a file is Python code, by its name or else its first line.
func holdsPython(name string, content []byte) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".py", ".pyw", ".ipynb", ".wsgi", ".tac":
		return true
	case ".in", ".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".template", ".erb", ".txt", ".md", ".pyz", ".pex":
		return false // what a script is made from, or an archive
	}
	head := content[:min(len(content), 256)]
	return bytes.Contains(head[:min(len(head), 5)], []byte("#!")) && interpreter.Match(head) && bytes.IndexByte(content, 0) < 0
}

// IsTest reports whether a path is named like tests or their fixtures, by the conventions
// of pytest, unittest and Django. Index.IsTest also knows what the application imports.
func IsTest(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	base := parts[len(parts)-1]
	stem := strings.TrimSuffix(base, path.Ext(base))
	if IsPython(base) && (strings.HasPrefix(stem, "test_") || strings.HasPrefix(stem, "tests_") || strings.HasSuffix(stem, "_test") ||
		strings.HasSuffix(stem, "_tests") || strings.HasPrefix(stem, "e2e_test") || stem == "tests" || stem == "conftest") {
		return true
	}
	return slices.ContainsFunc(parts[:len(parts)-1], func(dir string) bool {
		return dir == "tests" || dir == "test" || dir == "testdata" || dir == "fixtures" || dir == "__tests__" ||
			dir == "e2e" || dir == "unittests" || dir == "testsuite" || strings.HasPrefix(dir, "tests_") || strings.HasSuffix(dir, "_tests") || strings.HasSuffix(dir, "-tests")
	})
}
