package repo

import (
	"fmt"
	"strings"
	"testing"

	"sentinel/audit"
)

func TestManyEditsShowOnlyTheirOwnLines(t *testing.T) {
	const functions = 400
	source, spans := "", []audit.Span{}
	for i := range functions {
		source += fmt.Sprintf("def view%d():\n    name = ask()\n    return ", i)
		spans = append(spans, audit.Span{Start: len(source), End: len(source) + len("old")})
		source += "old(name)\n\n\n"
	}
	snapshot := FromFiles(map[string]string{"a.py": source})
	var edits []audit.Edit
	for _, span := range spans {
		edits = append(edits, snapshot.Edit("a.py", span, "(\n    new)"))
	}
	patch, err := snapshot.Patch(edits)
	if removed, added := strings.Count(patch, "\n-"), strings.Count(patch, "\n+")-1; err != nil || removed != functions || added != 2*functions {
		t.Errorf("%d lines removed and %d added, %v", removed, added, err)
	}
}

func TestAPatchCreatesAFile(t *testing.T) {
	s := FromFiles(map[string]string{"app.py": "a\n", "pkg/b.py": ""})
	created := audit.NewFile("tests/test_a.py", "import app\n")
	patch, err := s.Patch([]audit.Edit{created, created})
	if want := "--- /dev/null\n+++ b/tests/test_a.py\n@@ -0,0 +1 @@\n+import app\n"; err != nil || patch != want {
		t.Errorf("the patch is %q, %v", patch, err)
	}
	for _, taken := range []string{"app.py", "pkg", "app.py/x.py", "../x.py", "/x.py", ".git/hooks/x"} {
		if _, err := s.With([]audit.Edit{audit.NewFile(taken, "x")}); err == nil {
			t.Errorf("created %s", taken)
		}
	}
	if !audit.Overlap([]audit.Edit{created, audit.NewFile(created.Path, "other")}) {
		t.Error("two contents of one new file do not overlap")
	}
}
