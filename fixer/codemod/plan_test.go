package codemod

import (
	"strings"
	"testing"

	"sentinel/internal/project/projecttest"
)

func TestASecretWithinAnotherFixWaitsForIt(t *testing.T) {
	const token = `"ghp_b7Vd2mZx9LkP4tRw8NcB5hYsq7Vd2mZx9LkP"`
	for _, arguments := range []string{
		`f"SELECT 1 FROM t WHERE a = '{name}' AND b = ?", (` + token + `,)`,
		`"SELECT 1 FROM t WHERE a = '%s' AND b = '%s'" % (name, ` + token + `)`,
	} {
		p := projecttest.Open(t, map[string]string{"m.py": "import sqlite3\nfrom flask import request\n\n\ndef view():\n" +
			"    name = request.args['name']\n    sqlite3.connect('db').execute(" + arguments + ")\n"})
		results := FixAll(t.Context(), p, detect(t, p, "sql-injection", "hardcoded-secret"))
		for _, r := range results {
			if waits := r.Declined != nil && r.Declined.Reason == anotherFix; waits != (r.Findings[0].Rule == "hardcoded-secret") {
				t.Errorf("%s in %s: %+v", r.Findings[0].Rule, arguments, r.Declined)
			}
		}
		if got := contents(patched(t, p, results...))["m.py"]; len(results) != 2 || !strings.Contains(got, "a = ? AND") {
			t.Errorf("%d results, which give:\n%s", len(results), got)
		}
	}
}
