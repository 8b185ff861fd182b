package repo

import (
	"path"
	"slices"
	"strings"
)

// IsTest reports whether a path holds tests or their fixtures, by the
// conventions of pytest, unittest and Django.
func IsTest(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	base := parts[len(parts)-1]
	stem := strings.TrimSuffix(base, path.Ext(base))
	if IsPython(base) && (strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test") ||
		strings.HasSuffix(stem, "_tests") || strings.HasPrefix(stem, "e2e_test") || stem == "tests" || stem == "conftest") {
		return true
	}
	return slices.ContainsFunc(parts[:len(parts)-1], func(dir string) bool {
		return dir == "tests" || dir == "test" || dir == "testdata" || dir == "fixtures" || dir == "__tests__" ||
			dir == "e2e" || dir == "unittests" || strings.HasPrefix(dir, "tests_") || strings.HasSuffix(dir, "_tests") || strings.HasSuffix(dir, "-tests")
	})
}
