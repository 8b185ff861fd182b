package bump

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"sentinel/internal/python/manifest"
)

var clause = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([=!<>~^]*)(\s*)([0-9v][^\s,|]*)`) })

// widen rewrites the clauses of a constraint, as pip or Poetry writes it, that
// allow one version and not the next. Each keeps its operator and precision.
func widen(written, from, to string) string {
	return clause().ReplaceAllStringFunc(written, func(text string) string {
		parts := clause().FindStringSubmatch(text)
		operator, bound := parts[1], parts[3]
		if meaning := manifest.FromPoetry(operator + bound); manifest.Allows(meaning, to) || !manifest.Allows(meaning, from) || operator == "!=" {
			return text
		}
		prefix, wild := strings.CutSuffix(bound, ".*")
		numbers := make([]int, len(manifest.Release(prefix)))
		copy(numbers, manifest.Release(to))
		switch {
		case len(numbers) == 0:
		case wild:
			bound = dotted(numbers) + ".*"
		case operator == "~=":
			bound = dotted(numbers)
		case operator == "<":
			bound = dotted(above(numbers, manifest.Release(prefix)))
		default:
			bound = to
		}
		return operator + parts[2] + bound
	})
}

// above gives the cap after a version, in the place where the old cap has its last number that is not 0.
func above(numbers, oldCap []int) []int {
	place := len(oldCap) - 1
	for place > 0 && oldCap[place] == 0 {
		place--
	}
	numbers[place]++
	clear(numbers[place+1:])
	return numbers
}

func dotted(numbers []int) string {
	parts := make([]string, len(numbers))
	for i, n := range numbers {
		parts[i] = strconv.Itoa(n)
	}
	return strings.Join(parts, ".")
}

// isMajor reports whether the first number that is not 0 changes, which by custom may break callers.
func isMajor(from, to string) bool {
	a, b := append(manifest.Release(from), 0, 0), append(manifest.Release(to), 0, 0)
	return a[0] != b[0] || a[0] == 0 && a[1] != b[1]
}

var extraTerm = sync.OnceValue(func() *regexp.Regexp {
	const term = `extra\s*==\s*["'][^"']*["']`
	return regexp.MustCompile(`^\(?` + term + `\)?(?:\s*and\s*|$)|\s*and\s*(?:` + term + `|\(` + term + `\))$`)
})

// withoutExtra takes the condition on an extra out of a marker, and reports whether it could.
func withoutExtra(marker string) (string, bool) {
	marker = extraTerm().ReplaceAllString(marker, "")
	if inner, ok := strings.CutPrefix(marker, "("); ok && strings.HasSuffix(inner, ")") && !strings.Contains(inner, "(") {
		marker = inner[:len(inner)-1]
	}
	return marker, !strings.Contains(marker, "extra")
}

var extraName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`extra\s*==\s*["']([^"']*)["']`) })

// extrasIn lists the extras that a marker makes a dependency part of.
func extrasIn(marker string) []string {
	var extras []string
	for _, match := range extraName().FindAllStringSubmatch(marker, -1) {
		extras = append(extras, manifest.Normalise(match[1]))
	}
	return extras
}
