package ghpr

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/track"
)

func FuzzMarker(f *testing.F) {
	f.Add("a --> b", "text")
	f.Add("", markerOpen+"AAAA"+markerClose)
	f.Add("x", Marker{Package: strings.Repeat("a", 2*maxUnpacked)}.String())
	f.Fuzz(func(t *testing.T, file, text string) {
		if m, _ := cutMarker(text); len(m.Package) > maxUnpacked {
			t.Error("a marker inflated past its limit")
		}
		want := Marker{Findings: []track.Record{{ID: "id", Files: []string{strings.ToValidUTF8(file, "")}}}}
		// GitHub's editor saves a body with CRLF.
		got, rest := cutMarker(strings.ReplaceAll(want.above(text), "\n", "\r\n"))
		if diff := cmp.Diff(want, got); diff != "" || strings.Contains(rest, markerOpen) {
			t.Errorf("%s\nand the rest is %q", diff, rest)
		}
	})
}

func TestCodeOwnersPatterns(t *testing.T) {
	for pattern, matches := range map[string]map[string]bool{
		"*":        {"a.py": true, "x/y/a.py": true},
		"*.py":     {"x/a.py": true, "a.txt": false},
		"/lib/":    {"lib/x/a.py": true, "x/lib/a.py": false, "lib": false},
		"lib/":     {"x/lib/a.py": true},
		"lib":      {"lib": true, "x/lib/y/a.py": true, "library/a.py": false},
		"docs/*":   {"docs/a.py": true, "docs/x/a.py": false, "x/docs/a.py": false},
		"**/logs":  {"x/logs/a.py": true},
		`my\ app/`: {"my app/a.py": true},
		"[ab].py":  {"a.py": false},
	} {
		for file, want := range matches {
			if got := len(ownersOf(pattern+" @owner\n", file)) == 1; got != want {
				t.Errorf("%s on %s: got %v", pattern, file, got)
			}
		}
	}
	if owners := ownersOf("* @all\n/lib/\n", "lib/a.py"); owners != nil {
		t.Errorf("a line without owners left %v", owners)
	}
}

func TestABumpMustReachTheFixOfItsSeries(t *testing.T) {
	advisory := &audit.Advisory{Package: "django", FixedIn: []string{"3.2.19", "4.1.9"}}
	for to, want := range map[string]bool{"3.2.18": false, "3.2.20": true, "4.0.1": false, "4.1.9": true, "5": true} {
		if got := (ForeignBump{Package: "django", To: to}).fixes("requirements.txt", advisory); got != want {
			t.Errorf("to %s: got %v", to, got)
		}
	}
}
