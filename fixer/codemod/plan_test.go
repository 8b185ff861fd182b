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

func TestImportsAndWidthFollowTheRepository(t *testing.T) {
	const redirect = "\n\ndef done(request):\n    return HttpResponseRedirect(request.GET.get('next', '/'))\n"
	const token = "\n\ndef make():\n    token = random.getrandbits(128)\n    return token, random.random()\n"
	const check = "    if not url_has_allowed_host_and_scheme("
	for name, c := range map[string]struct{ source, settings, want string }{
		"by form":              {"import os\nimport random\nfrom functools import wraps\nfrom time import time\n" + token, "", "import secrets\nfrom functools"},
		"by module, as shown":  {"from functools import wraps\nimport os\nimport random\nfrom re import sub\nimport time\n" + token, "", "import sub\nimport secrets\nimport time"},
		"by module, as set":    {"import random\nfrom re import sub\n" + token, "[tool.isort]\nforce_sort_within_sections = true\n", "import sub\nimport secrets\n"},
		"a name a line":        {"from django.http import Http404\nfrom django.http import HttpResponseRedirect\nfrom django.utils.http import urlencode\n" + redirect, "", "_scheme\nfrom django.utils.http import urlencode"},
		"the linter's width":   {"from django.http import HttpResponseRedirect\n" + redirect, "[tool.pylint]\nmax-line-length = 120\n", check + "next_url"},
		"the formatter's wins": {"from django.http import HttpResponseRedirect\n" + redirect, "[tool.pylint]\nmax-line-length = 120\n[tool.black]\n", check + "\n"},
		"a long comment":       {"from django.http import HttpResponseRedirect  # " + strings.Repeat("a ", 50) + "\n" + redirect, "", check + "\n"},
	} {
		p := projecttest.Open(t, map[string]string{"m.py": c.source, "pyproject.toml": c.settings})
		if got := contents(patched(t, p, FixAll(t.Context(), p, detect(t, p, "open-redirect", "weak-random"))...))["m.py"]; !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q in\n%s", name, c.want, got)
		}
	}
}
