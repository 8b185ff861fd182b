package codemod

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/python/syntax"
)

// spell writes a template, in which "@a" stands for the variable a, as a Python
// expression in a random mix of the ways to build a string.
func spell(r *rand.Rand, template string) string {
	var operands []string
	for template != "" {
		cut := min(len(template), 1+r.IntN(60))
		if template[cut-1] == '@' {
			cut++
		}
		operands, template = append(operands, spellPiece(r, template[:cut])), template[cut:]
	}
	return "(" + strings.Join(operands, []string{" + ", "+", "\n        + "}[r.IntN(3)]) + ")"
}

func spellPiece(r *rand.Rand, piece string) string {
	quote, style := []string{`"`, `'`}[r.IntN(2)], r.IntN(6)
	parts := strings.Split(piece, "@")
	if len(parts) == 1 {
		style = 0
	}
	var text strings.Builder
	var values []string
	for i, part := range parts {
		if i > 0 {
			name := part[:1]
			part = part[1:]
			key := fmt.Sprint("k", i)
			text.WriteString([]string{quote + " + " + name + " + " + quote, "{" + name + "}", "%s", "%(" + key + ")s", "{}", "{" + key + "}"}[style])
			values = append(values, []string{"", "", name, `"` + key + `": ` + name, name, key + "=" + name}[style])
		}
		part = strings.NewReplacer(`\`, `\\`, quote, `\`+quote).Replace(part)
		for _, special := range []string{"", "{}", "%", "%", "{}", "{}"}[style] {
			part = strings.ReplaceAll(part, string(special), strings.Repeat(string(special), 2))
		}
		text.WriteString(part)
	}
	literal, list := quote+text.String()+quote, strings.Join(values, ", ")
	return []string{literal, "f" + literal, literal + " % (" + list + ",)", literal + " % {" + list + "}", literal + ".format(" + list + ")", literal + ".format(" + list + ")"}[style]
}

// generated gives fixtures that write one query and one command in many ways.
func generated() []fixture {
	r := rand.New(rand.NewPCG(1, 2))
	module := func(count int, head, template, use string) string {
		for i := range count {
			head += fmt.Sprintf("\n\ndef view%d():\n    a, b = request.args['a'], request.args['b']\n    return "+use+"\n", i, spell(r, template))
		}
		return head
	}
	const views = "import m\nfrom run import ask\nVIEWS = [v for k, v in vars(m).items() if k.startswith('view')]\n"
	return []fixture{{
		name: "generated-sql", rules: []string{"sql-injection"},
		files: map[string]string{"m.py": module(120,
			"import sqlite3\nfrom flask import request\nT = 'items'\ndb = sqlite3.connect(':memory:')\n"+
				`db.executescript("CREATE TABLE items(name TEXT, note TEXT); INSERT INTO items VALUES ('mug', '{blue}'), ('cup', 'red')")`,
			`SELECT "name", '5%', '{}' FROM @T WHERE note LIKE '{%@b%}' AND name = '@a' ORDER BY 1`, "db.execute(%s).fetchall()")},
		check: views + `def honest():
    for view in VIEWS: yield ask(view, a="mug", b="lu") == [("mug", "5%", "{}")]
def hostile():
    for view in VIEWS: yield ask(view, a="' OR '' = '", b="lu") == []
`,
	}, {
		name: "generated-shell", rules: []string{"command-injection"},
		files: map[string]string{"m.py": module(30, "import os\nfrom flask import request\n",
			`echo "{5%} @a!" '@b' x@a"@b"`, "os.popen(%s).read()")},
		check: views + `def honest():
    for view in VIEWS: yield ask(view, a="mug", b="a b") == "{5%} mug! a b xmuga b\n"
def hostile():
    for view in VIEWS: yield "echo" in ask(view, a="$(echo)", b="b")
`,
	}}
}

// FuzzFix gives every codemod every call of a file. It may decline, but never fails or writes broken code.
func FuzzFix(f *testing.F) {
	all, r := fixtures(f), rand.New(rand.NewPCG(3, 4))
	for _, fixture := range all {
		for _, name := range slices.Sorted(maps.Keys(fixture.files)) {
			if strings.HasSuffix(name, ".py") {
				f.Add(fixture.files[name], fixture.rules[0])
				f.Add(fixture.files[name], all[r.IntN(len(all))].rules[0])
			}
		}
	}
	f.Fuzz(func(t *testing.T, src, rule string) {
		p := projecttest.Open(t, map[string]string{"m.py": src})
		var findings []audit.Finding
		for call := range p.Index.Module("m.py").Root().Find(syntax.Call) {
			findings = append(findings, audit.Finding{Rule: rule, File: "m.py", Facts: audit.Facts{Site: call.Span(), Operand: call.Argument(0, "").Span()}})
		}
		results := FixAll(t.Context(), p, findings)
		for _, r := range results {
			if r.Declined != nil && strings.HasPrefix(r.Declined.Reason, crashed) {
				t.Fatalf("%s at %v", r.Declined.Reason, r.Findings[0].Facts.Site)
			}
		}
		if err := patched(t, p, results...).Index.Module("m.py").Err(); err != nil && len(findings) > 0 {
			t.Fatal(err)
		}
	})
}
