package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
)

// escapePattern makes a value within a regular expression match only itself. It
// is safe where the code's own pattern surrounds the value, outside a repeat count.
func escapePattern(x *fix) error {
	t := x.readText(x.operand, func(string, string) bool { return false })
	if t.isBare() {
		return decline("the whole pattern comes from outside, and may be meant as one")
	}
	for _, i := range t.untrusted(0, len(t.cells)) {
		value, before := t.cells[i].hole.node, t.current(i)
		if naming.SpeaksOf(naming.Label(value), "pattern regex regexp re") || x.adds(value, `|*+?[(\^$`) ||
			strings.LastIndex(before, "{") > strings.LastIndex(before, "}") {
			return decline("%s seems meant as a part of the pattern", naming.Label(value))
		}
		t.wrap(i, x.use(value, "re", "escape"))
	}
	t.rewrite()
	x.describe("Escape text in a regular expression", "The value now matches only itself, so it cannot change the pattern or make it slow.")
	return nil
}
