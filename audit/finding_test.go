package audit

import "testing"

func TestIdentityIgnoresLinesAndWords(t *testing.T) {
	first := Finding{Analyst: Security, Rule: "xss", File: "a.py", Symbol: "show", Subject: "render(x)", Line: 3, Explanation: "one"}
	moved := first
	moved.Line, moved.Explanation, moved.Evidence = 30, "other words", "other text"
	if first.Key() != moved.Key() {
		t.Error("a shifted, reworded finding has another key")
	}
	other := first
	other.Subject = "render(y)"
	if first.Key() == other.Key() {
		t.Error("another site has the same key")
	}
	first.ByModel, other.ByModel, other.Rule = true, true, "data-exposure"
	first.Subject, other.Subject = "", ""
	if first.Key() != other.Key() {
		t.Error("a model's choice of rule changes the key")
	}
	if other.Subject = other.Rule; first.Key() == other.Key() {
		t.Error("a model's second finding in one function has the key of its first")
	}
}

func TestIdenticalSitesAreNumberedInFileOrder(t *testing.T) {
	findings := []Finding{{Rule: "xss", Line: 9}, {Rule: "xss", Line: 2}}
	Identify(findings)
	if key := findings[0].Key(); findings[1].ID != key || findings[0].ID != key+"-2" {
		t.Errorf("IDs are %s and %s", findings[0].ID, findings[1].ID)
	}
}

func TestNothingLowersATier(t *testing.T) {
	for _, c := range []struct {
		analyst     Analyst
		asked, want Tier
	}{
		{Security, Mechanical, Risky}, {"unknown", Mechanical, Risky},
		{Quality, "", Mechanical}, {Tests, "", Mechanical}, {Quality, Risky, Risky},
	} {
		if got := TierOf(c.analyst, c.asked); got != c.want {
			t.Errorf("TierOf(%s, %q) = %s", c.analyst, c.asked, got)
		}
	}
}

func TestACheckCoversOnlyWhatItRead(t *testing.T) {
	partial := Checked(CheckFlow, map[string]string{"b.py": "syntax error"})
	if !partial.Covers("a.py") || partial.Covers("b.py") || partial.Reason != "could not read b.py (syntax error)" {
		t.Errorf("partial check is %+v", partial)
	}
	if folder := Checked(CheckFlow, map[string]string{"lib": "permission denied"}); folder.Covers("lib/a.py") || !folder.Covers("library.py") {
		t.Error("an unread folder does not stand for its files")
	}
	for _, status := range []Status{Partial, Failed, Skipped} {
		if (Check{Status: status}).Covers("a.py") {
			t.Errorf("a %s check vouches for a file", status)
		}
	}
}
