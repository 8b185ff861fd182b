package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/project/projecttest"
)

func TestReach(t *testing.T) {
	const source = `import os
LIMIT = 1
def view(name, mode="r"):
    if name:
        return open(
            name)
    elif mode:
        name = mode
    import sys
def other():
    return 2
`
	for _, c := range []struct{ old, new, want string }{
		{"import os\n", "", "[] false"},
		{"    import sys\n", "", "[] false"},
		{"import os\n", "import os, re\n", "[] false"},
		{"1", "2", "[] true"},
		{`"r"`, `"w"`, "[] true"},
		{"name)", "name, mode)", "[5 6] false"},
		{"elif mode", "elif not mode", "[7] false"},
		{"|        return open", "        check(name)\n", "[5 6] false"},
		{"|def other", "def helper():\n    return 3\n", "[] false"},
		{"|def other", "SAFE = 3\n", "[] true"},
		{"|def other", "    done()\n", "[9] false"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			saved := strings.NewReplacer("\n", newline).Replace
			p := projecttest.Open(t, map[string]string{"a.py": saved(source)})
			old, inserts := strings.CutPrefix(saved(c.old), "|")
			span := audit.Span{Start: strings.Index(saved(source), old)}
			if span.End = span.Start; !inserts {
				span.End += len(old)
			}
			edits := []audit.Edit{p.Snapshot.Edit("a.py", span, saved(c.new))}
			patched, err := p.With(t.Context(), edits)
			if err != nil {
				t.Fatal(err)
			}
			r := reachOf(p.Index.Module("a.py"), patched.Index.Module("a.py"), edits)
			if got := fmt.Sprint(slices.Sorted(maps.Keys(r.lines)), r.topLevel); got != c.want {
				t.Errorf("%q to %q: got %s, want %s", old, c.new, got, c.want)
			}
		}
	}
}
