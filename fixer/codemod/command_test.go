package codemod

import (
	"strings"
	"testing"

	"sentinel/internal/project/projecttest"
)

func TestACommandsFixSaysWhatTheValueStillChooses(t *testing.T) {
	for line, want := range map[string]string{
		"rm -rf /srv/data/{name}":            "stays in its folder",
		"curl -s {name}":                     "what curl fetches",
		"curl -s https://{name}/a":           "what curl fetches",
		"curl -s https://example.com/{name}": "",
		"ping -c 1 {name}":                   "",
	} {
		p := projecttest.Open(t, map[string]string{"m.py": "import os\nfrom flask import request\n\n\ndef view():\n" +
			"    name = request.args['name']\n    os.system(f'" + line + "')\n"})
		results := FixAll(t.Context(), p, detect(t, p, "command-injection"))
		if len(results) != 1 || results[0].Declined != nil {
			t.Fatalf("%s: %+v", line, results)
		}
		if got := strings.Join(results[0].Patch.BeforeMerge, " "); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
