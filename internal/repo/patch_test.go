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
