package codemod

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"sentinel/internal/project/projecttest"
)

// crowded gives modules with many findings of one rule.
func crowded(n int) map[string]string {
	repeat := func(header, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return header + "\nfrom flask import Flask, request\n\napp = Flask(__name__)\n" + text.String()
	}
	const view = "\n\n@app.get('/%d')\ndef view%[1]d():\n    "
	return map[string]string{
		"sql-injection":     repeat("import sqlite3\n", view+"v = request.args['v']\n    sqlite3.connect('db').execute(f\"SELECT a FROM t WHERE b = '{v}' AND c > {v}\")\n"),
		"command-injection": repeat("import os\n", view+"os.system('wc -l ' + request.args['v'])\n"),
		"path-traversal":    repeat("import os\n", view+"os.remove(os.path.join('files', request.args['v']))\n"),
		"xss":               repeat("", view+"return '<p>%%s</p>' %% request.args['v']\n"),
		"weak-random":       repeat("import random\n", "\n\ndef make%d():\n    token = random.getrandbits(128)\n    return token\n"),
	}
}

// BenchmarkCrowdedFile should take the same time for each finding at either size.
func BenchmarkCrowdedFile(b *testing.B) {
	for _, n := range []int{400, 4000} {
		for rule, source := range crowded(n) {
			b.Run(fmt.Sprint(rule, "/", n), func(b *testing.B) {
				p := projecttest.Open(b, map[string]string{"m.py": source})
				findings := detect(b, p, rule)
				for b.Loop() {
					if results := FixAll(b.Context(), p, findings); len(findings) != n || results[len(results)-1].Declined != nil {
						b.Fatalf("%d findings, the last of which is declined: %v", len(findings), results[len(results)-1].Declined)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/finding")
			})
		}
	}
}

func TestAnEndedContextGivesNoPatch(t *testing.T) {
	p := projecttest.Open(t, map[string]string{"m.py": crowded(3)["xss"]})
	findings := detect(t, p, "xss")
	ctx, cancel := context.WithCancel(t.Context())
	before := FixAll(ctx, p, findings)
	if cancel(); len(before) != 3 || FixAll(ctx, p, findings) != nil {
		t.Errorf("%d results before the context ended, want 3 and then none", len(before))
	}
}
