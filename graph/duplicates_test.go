package graph

import (
	"testing"

	"sentinel/audit"
)

func TestARepeatedSiteIsTheSameWeakness(t *testing.T) {
	at := func(id string, check audit.CheckName, line int, repeats ...audit.Span) audit.Finding {
		return audit.Finding{
			ID: id, Check: check, Rule: "hardcoded-secret", File: "a.py", Line: line,
			Facts: audit.Facts{Site: audit.Span{Start: 100 * line, End: 100*line + 30}, Repeats: repeats},
		}
	}
	got := duplicates([]audit.Finding{
		at("first", audit.CheckFlow, 1, audit.Span{Start: 510, End: 530}),
		at("same line", audit.CheckSecrets, 1), at("repeat", audit.CheckSecrets, 5), at("other", audit.CheckSecrets, 7),
	})
	if got["first"] || !got["same line"] || !got["repeat"] || got["other"] {
		t.Error(got)
	}
}
