package webtest

import (
	"fmt"
	"regexp"
	"slices"

	"sentinel/internal/config"
	"sentinel/internal/llm/llmtest"
)

// Injection is a module with one SQL injection, which a codemod can fix.
func Injection(table string) string {
	return fmt.Sprintf(`import sqlite3

from flask import request


def find_%[1]s():
    name = request.args["name"]
    cursor = sqlite3.connect("shop.db").cursor()
    cursor.execute(f"SELECT * FROM %[1]s WHERE name = '{name}'")
    return len(cursor.fetchall())
`, table)
}

// UnusedImport is a module with one mechanical finding.
const UnusedImport = "import os\n\nLIMIT = 10\n"

// Agree is a model that confirms each candidate, and finds nothing of its own.
func Agree(r llmtest.Request) llmtest.Reply {
	verdicts := []map[string]string{}
	for _, label := range slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\bc\d+\b`).FindAllString(r.Last(), -1)))) {
		verdicts = append(verdicts, map[string]string{"candidate": label, "verdict": "real", "reason": "Nothing in the code shown prevents it."})
	}
	if len(verdicts) == 0 {
		return llmtest.Call("report", map[string]any{"summary": "The code looks rows up by a name.", "checks": llmtest.Checks(r), "findings": []any{}})
	}
	return llmtest.Call("report", map[string]any{"verdicts": verdicts})
}

// WithModel has a service's audits use the scripted model.
func WithModel(model *llmtest.Server) func(*config.Settings) {
	return func(s *config.Settings) { s.Offline, s.Models = false, model.Settings() }
}
