package codemod

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// program is one composed view, which reads the request's field v.
type program struct {
	Name    string
	Body    string   // its statements, with no indentation
	Honest  []string // values whose result must not change
	Hostile []string // values that must have no effect afterwards
	Patched bool
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

const readField = "v = request.args['v']\n"

// held gives statements that pass a string to a call, directly or through a variable.
func held(r *rand.Rand, template, call string) string {
	if text := spell(r, template); r.IntN(2) == 0 {
		return strings.Replace(call, "TEXT", text, 1)
	} else if cut := strings.LastIndex(template, " "); cut > 0 && r.IntN(2) == 0 {
		return "text = " + spell(r, template[:cut]) + "\ntext += " + spell(r, template[cut:]) + "\n" + strings.Replace(call, "TEXT", "text", 1)
	}
	return "text = " + spell(r, template) + "\n" + strings.Replace(call, "TEXT", "text", 1)
}

const composedSchema = `CREATE TABLE items (id INTEGER PRIMARY KEY, owner_id INTEGER, name VARCHAR(80), size INTEGER, price DECIMAL(8, 2), active BOOLEAN, made DATE);
INSERT INTO items VALUES (0, 0, 'null', 0, 0, false, '2020-01-01'), (1, 2, 'mug', 2, 2.5, true, '2021-03-04'), (2, 2, '2', 3, 10, false, '2022-01-01'), (3, NULL, '50% off', NULL, 0.5, NULL, NULL);
CREATE VIEW totals AS SELECT id, sum(price) AS total, max(size) AS size FROM items GROUP BY id;
`

func composeSQL(r *rand.Rand) program {
	keys, words, dates := []string{"2", "02", "0", "-1"}, []string{"mug", "2", "50% off", "null", "", "café"}, []string{"2021-03-04", "2020-12-31"}
	numbers := append([]string{"2.5", ".5", "+3", "1e1", "null", "NULL", "true", "False"}, keys...)
	type operand struct {
		text   string
		values []string
	}
	column := pick(r, operand{"id", keys}, operand{"owner_id", keys}, operand{"size", numbers}, operand{"price", numbers}, operand{"active", numbers},
		operand{"name", words}, operand{"made", dates})
	left := pick(r, column, column, operand{"size + 1", numbers}, operand{"length(name)", numbers}, operand{"lower(name)", words}, operand{"coalesce(size, 0)", numbers})
	quote := pick(r, "", "", "", "'", "'", `"`)
	v, compared := quote+"@v"+quote, pick(r, " = ", " = ", " < ", " >= ", " <> ", "=")
	condition := pick(r, operand{left.text + compared + v, left.values}, operand{left.text + compared + v, left.values},
		operand{"NOT (" + left.text + compared + v + ")", left.values},
		operand{left.text + " BETWEEN " + v + " AND " + v, left.values},
		operand{"name LIKE " + pick(r, "'%@v%'", "'@v%'", "'%' || '@v'"), words},
		operand{"name NOT LIKE '%x' AND " + left.text + compared + v, left.values},
		operand{"size " + pick(r, "+", "*", "/", "-") + " " + v + " > 1", numbers},
		operand{"id IN (SELECT id FROM totals WHERE " + pick(r, "total", "size") + compared + v + ")", numbers},
		operand{"id IN (SELECT id FROM (SELECT id, price * 2 " + pick(r, "AS ", "") + "size FROM items) AS t WHERE size" + compared + v + ")", numbers})
	query := pick(r, operand{"SELECT id FROM items WHERE " + condition.text + " ORDER BY id", condition.values},
		operand{"SELECT id FROM items WHERE " + condition.text + " ORDER BY id", condition.values},
		operand{"DELETE FROM items WHERE " + condition.text, condition.values},
		operand{"UPDATE items SET size = 9 WHERE " + condition.text, condition.values},
		pick(r, operand{"WITH t AS (SELECT id, size + 1 AS price FROM items) SELECT id FROM t WHERE price" + compared + v + " ORDER BY id", numbers},
			operand{"SELECT owner_id, count(*) AS n FROM items GROUP BY owner_id HAVING " + pick(r, "n", "count(*)", "sum(price)") + compared + v + " ORDER BY 1", numbers},
			operand{"SELECT id FROM items ORDER BY id LIMIT " + pick(r, "", "2 OFFSET ") + v, keys},
			operand{"SELECT id FROM items ORDER BY " + v, []string{"id", "1", "name DESC"}}),
		pick(r, operand{"UPDATE items SET " + column.text + " = " + v + " WHERE id = 1", append([]string{"null", "7"}, column.values...)},
			operand{"INSERT INTO items (" + strings.Replace("id, "+column.text, "id, id", "id, owner_id", 1) + ") VALUES (9, " + v + ")", append([]string{"null"}, column.values...)}))
	read := pick(r, readField, readField, "v = request.args.get('v', '1')\n", "v = request.args['v'].strip()\n")
	if r.IntN(12) == 0 {
		read = "v = " + pick(r, "', '.join(request.args['v'].split('|'))", "request.args['v']") + "\n"
		query = operand{"SELECT id FROM items WHERE " + left.text + pick(r, " IN", " NOT IN") + " (@v) ORDER BY id", append([]string{"1|2"}, left.values...)}
		if !strings.Contains(read, "join") {
			query.values[0] = "1,2"
		}
	}
	if !strings.Contains(query.text, quote+"@v"+quote) || quote == "" { // to SQL a bare date is a subtraction, so such a program never worked
		query.values = slices.DeleteFunc(slices.Clone(query.values), func(v string) bool { return slices.Contains(dates, v) })
	}
	return program{
		Body:   read + "cursor = connection.cursor()\n" + held(r, query.text, "cursor.execute(TEXT)") + "\nreturn list(cursor.fetchall()) if cursor.description else None",
		Honest: query.values, Hostile: []string{"no_such(1)", "'+no_such(1)+'", `"+no_such(1)+"`, `\'+no_such(1)-- `},
	}
}

func composeCommand(r *rand.Rand) program {
	files, words := []string{"a.txt", "my notes.txt", "missing", "sub/b.txt", "-"}, []string{"pear", "two words", "50%", "a=b", "café"}
	type use struct {
		text   string
		values []string
		option bool // an option would show, and "--" can stop it
	}
	c := pick(r, use{"cat @", files, true}, use{"wc -l @", files, true}, use{"head -n 1 @", files, true}, use{"ls -1 @", files, true}, use{"grep -c @ a.txt", words, true},
		use{"grep pear @", files, true}, use{"sort -r @", files, true}, use{"sed -n 1p @", files, true}, use{"cat sub/@", []string{"b.txt"}, false},
		use{"head -n @ a.txt", []string{"1", "2"}, false}, use{"grep -e @ a.txt", words, false}, use{"grep @ a.txt -i", words, false}, use{"cut -d , --fields=@ a.txt", []string{"1", "1,2"}, false},
		use{"echo @", words, false}, use{"echo to @, again", words, false}, use{`printf [%s] @`, words, false}, use{"wc -c < @", files, false},
		use{"awk -v n=@ '$0 ~ n' a.txt", words, false}, use{"awk 1 @", files, false}, use{"sh script.sh @", words, false}, use{"find . -name @", files, false},
		pick(r, use{"awk /@/ a.txt", words, false}, use{"sed s/pear/@/ a.txt", words, false}, use{"perl -e print\\ @", []string{"1"}, false}, use{"python3 -c print\\(@\\)", []string{"1"}, false}),
		pick(r, use{"sh -c @", []string{"pwd"}, false}, use{"flock lock -c 'echo '@", words, false}, use{"eval echo @", words, false}, use{"find @ -maxdepth 0", files, false}))
	quote := pick(r, "", "", "'", `"`)
	line := pick(r, "", "", "", "env ", "timeout 9 ", "cd . && ", "true; ") + strings.Replace(c.text, "@", quote+"@v"+quote, 1) +
		pick(r, "", "", "", " 2>/dev/null", " | sort", " | tr a-z A-Z", " || echo failed", " > out.txt", pick(r, " | sh", " | xargs echo", " > out.sh; sh out.sh"))
	p := program{Honest: c.values, Hostile: []string{"$(touch hit)", "x; touch hit", "'; touch hit; '", `"; touch hit; "`, "`touch hit`", "x\ntouch hit",
		`a/ {system("touch hit")} /b`, `open("hit","w")`, `system("touch hit")`, "touch hit/e;#"}}
	if quote == "" { // a shell splits a bare value, which the fix ends on purpose
		p.Honest = slices.DeleteFunc(slices.Clone(p.Honest), func(v string) bool { return strings.Contains(v, " ") })
	}
	if c.option {
		p.Hostile = append(p.Hostile, "--version")
	}
	p.Body = readField + held(r, line, pick(r, "return os.popen(TEXT).read()", "return subprocess.run(TEXT, shell=True, stdout=subprocess.PIPE, text=True).stdout",
		"return subprocess.run(['sh', '-c', TEXT], stdout=subprocess.PIPE, text=True).stdout"))
	return p
}

func composePath(r *rand.Rand) program {
	files, folders := []string{"a.txt", "sub/b.txt", "./a.txt", "sub/../a.txt", "missing", "my notes.txt", "..dots"}, []string{"sub", "sub/", "missing"}
	type sink struct {
		text          string
		values, roots []string
	}
	roots := []string{"", ".", "../store", "sub/.."}
	s := pick(r, sink{"return open(TEXT).read()", files, nil}, sink{"with open(TEXT, 'w') as out:\n    out.write('new')", files, nil}, sink{"os.remove(TEXT)", files, nil},
		sink{"return sorted(os.listdir(TEXT))", append(folders, "", "."), nil}, sink{"shutil.rmtree(TEXT)", folders, roots}, sink{"shutil.move(TEXT, 'moved')", slices.Concat(files, folders), roots},
		sink{"os.makedirs(TEXT, exist_ok=True)", append(folders, ""), nil}, sink{"return b''.join(send_file(os.path.abspath(TEXT)).response)", files, nil})
	folder := pick(r, "'store'", "BASE", "os.path.abspath('store')", "str(HOME)", "store()")
	path := pick(r, "os.path.join("+folder+", v)", "os.path.join("+folder+", v)", "Path("+folder+") / v", "HOME / v", "HOME.joinpath(v)", "Path("+folder+", v)",
		folder+" + '/' + v", "f'{BASE}/{v}'", "'store/%s' % v", "'{}/{}'.format(BASE, v)", "SLASHED + v", "os.path.normpath(os.path.join("+folder+", v))", "(HOME / v).resolve()",
		"os.path.join("+folder+", v + '.txt')", "'store/my ' + v", "os.path.join('.', 'store', v)", "within(v)")
	if strings.Contains(path, ".txt") || strings.Contains(path, "my ") {
		s.values, s.roots = []string{"a", "notes.txt", "missing"}, nil
	}
	p := program{Honest: s.values, Hostile: append([]string{"../store-private/key.txt", "../store-private/key", "../store-private", "ROOT/store-private/key.txt", "ROOT/store-private",
		"link/key.txt", "link/key", "sub/../../store-private/key.txt"}, s.roots...)}
	if strings.Contains(path, "my ") { // joined in another way, this would leave the scratch folder
		p.Hostile = append(p.Hostile, "/../../store-private/key.txt")
	}
	p.Body = pick(r, readField, "v = request.args.get('v', 'a.txt')\n")
	if strings.Contains(s.text, "'w'") && r.IntN(2) == 0 {
		p.Body, p.Honest = "upload = request.files['v']\nv = upload.filename\n", []string{"a.txt", "my notes.txt", "café.png", "..dots"}
		p.Hostile = append(p.Hostile, "..")
	}
	if strings.Contains(path, "within") {
		p.Body = "def within(name):\n    return os.path.join(BASE, name)\n" + p.Body
	}
	if r.IntN(2) == 0 {
		p.Body += "target = " + path + "\n"
		path = "target"
	}
	p.Body += strings.Replace(s.text, "TEXT", path, 1)
	return p
}

func composePage(r *rand.Rand) program {
	quote := pick(r, `"`, `"`, "'", "")
	attribute := func(tag, name, prefix string) string {
		return fmt.Sprintf("<%s %s=%s%s@v%s>", tag, name, quote, prefix, quote)
	}
	place := pick(r, "<p>@v</p>", "<h1>Hello @v, again</h1>", "<td><b>@v</b> @v</td>", "<title>@v</title>", "<textarea>@v</textarea>", "Hello @v",
		attribute("input", "value", ""), attribute("img", "alt", "of-"), attribute("a", "href", "/find?q="), attribute("p", "data-name", ""), attribute("img", "src", "/img/"),
		pick(r, "<script>load(@v)</script>", "<script>load('@v')</script>", `<script>a = "<b>x</b>"; load(@v)</script>`, "<SCRIPT type=module>if (a < b) load(`@v`)</SCRIPT>"),
		pick(r, attribute("a", "href", ""), attribute("a", "href", "javascript:go/"), attribute("a", "onclick", "go/"), attribute("iframe", "srcdoc", ""), attribute("script", "src", "")),
		pick(r, "<style>p { color: @v }</style>", "<!-- @v -->", "<@v>", "<p @v>", `{"name": "@v"}`))
	page := pick(r, "", "", "<!DOCTYPE html><body>", "<script>a = '<p>'</script>", `<p title="a > b">`, "<!-- <script> -->", pick(r, "<script>a = '", "<p onclick='")) + place + pick(r, "", "</body>", " 100% {done}")
	return program{
		Body:    pick(r, readField, "v = request.args.get('v', '')\n", "v = request.args['v'].strip()\n") + held(r, page, pick(r, "return TEXT", "return TEXT, 200", "return make_response(TEXT)")),
		Honest:  []string{"Ada", "O'Neil & Co", `the "best"`, "a > b", "café", "7"},
		Hostile: []string{"<x-hit>", `"><x-hit>`, "' onhit='", `" onhit="`, "x onhit=1", "</title></textarea><x-hit>", "--><x-hit>", "hit()", "javascript:hit()", "x-hit "},
	}
}
