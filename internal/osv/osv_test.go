package osv

import (
	"encoding/json"
	"slices"
	"testing"

	"sentinel/audit"
)

func TestBaseScore(t *testing.T) {
	for vector, want := range map[string]float64{
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H":                                 9.8,
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N":                                 6.1,
		"CVSS:3.0/AV:N/AC:L/PR:L/UI:N/S:C/C:H/I:H/A:H":                                 9.9,
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:L":                                 5.3,
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N":              9.3,
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N/E:X/CR:X/U:X": 8.7,
		"CVSS:3.1/C:H": 0,
	} {
		if got := (Score{Score: vector}).base(); got != want {
			t.Errorf("%s scores %v, want %v", vector, got, want)
		}
	}
}

func TestRangesInAnyOrder(t *testing.T) {
	r := Record{Affected: []Affected{{Package: Package{"Django", "PyPI"}, Ranges: []Range{
		{"ECOSYSTEM", []map[string]string{{"introduced": "3.0"}, {"fixed": "3.0.3"}, {"introduced": "0"}, {"fixed": "2.2.10"}}},
		{"ECOSYSTEM", []map[string]string{{"introduced": "4.0"}, {"last_affected": "4.1"}}},
		{"SEMVER", []map[string]string{{"last_affected": "4.2.0"}, {"introduced": "4.2.0"}}},
		{"GIT", []map[string]string{{"introduced": "0"}, {"fixed": "5"}}},
	}}}}
	for version, want := range map[string]bool{"1.0": true, "2.2.10": false, "3.0.2": true, "3.0.3": false, "4.1": true, "4.1.1": false, "4.2": true, "4.3": false} {
		if r.Affects("django", version) != want {
			t.Errorf("Affects(%s) is not %t", version, want)
		}
	}
	if got := r.FixedAfter("django", "2.2"); !slices.Equal(got, []string{"2.2.10", "3.0.3"}) {
		t.Errorf("fixed in %v", got)
	}
}

func TestSeverityWhereverTheSchemaAllowsIt(t *testing.T) {
	for text, want := range map[string]audit.Severity{
		`{"id": "GHSA-1", "database_specific": {"severity": "MODERATE"}}`:                                                              audit.Medium,
		`{"id": "X-1", "database_specific": {"severity": {"score": 9}}}`:                                                               "",
		`{"id": "X-4", "severity": [{"type": "CVSS_V4", "score": "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N"}]}`: audit.Critical,
		`{"id": "MAL-2024-1"}`: audit.Critical,
		`{"id": "X-2", "affected": [{"severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N"}]}]}`: audit.High,
	} {
		var r Record
		if err := json.Unmarshal([]byte(text), &r); err != nil || r.Severity() != want {
			t.Errorf("%s is %q, %v", text, r.Severity(), err)
		}
	}
}
