package snitch

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// site is a generated module with one weakness, real or guarded, and one route that checks nobody.
type site struct {
	file, function string
	weakness
	guarded bool
	source  string
}

// weakness is a kind of candidate, written around the variable "value".
type weakness struct {
	rule, sink, callee, guard, fix string
}

func weaknesses(table string) []weakness {
	return []weakness{
		{"sql-injection", `return db.execute(f"SELECT * FROM ` + table + ` WHERE id = {value}")`, "db.execute", "value = int(value)",
			`return db.execute("SELECT * FROM ` + table + ` WHERE id = ?", (value,))`},
		{"command-injection", `return subprocess.check_output("du -s ` + table + `/" + value, shell=True)`, "subprocess.check_output", "value = shlex.quote(value)",
			`return subprocess.check_output(["du", "-s", "` + table + `/" + value])`},
		{"path-traversal", `return send_file(os.path.join("` + table + `", value))`, "send_file", "value = secure_filename(value)",
			`return send_from_directory("` + table + `", value)`},
		{"xss", `return make_response("<h1>` + table + `: " + value + "</h1>")`, "make_response", "value = html.escape(value)",
			`return make_response("<h1>` + table + `: " + html.escape(value) + "</h1>")`},
	}
}

const tidying = "value = value.strip()"

func newSite(dice *rand.Rand, app, noun string) site {
	s := site{
		file: app + "/" + noun + ".py", function: pick(dice, []string{"show", "find", "export", "preview", "fetch"}) + "_" + noun,
		weakness: pick(dice, weaknesses(noun)), guarded: dice.IntN(2) == 0,
	}
	var source strings.Builder
	fmt.Fprintf(&source, "from %s.base import *\n", app)
	for i := range dice.IntN(4) {
		fmt.Fprintf(&source, "\n\ndef %s_%s_%d(rows):\n    return %s(rows)\n", pick(dice, []string{"count", "order", "merge"}), noun, i, pick(dice, []string{"len", "sorted", "set"}))
	}
	fmt.Fprintf(&source, "\n\n@app.get(\"/%s\")\n@login_required\ndef %s():\n    value = request.args[\"%s\"]\n    %s\n    %s\n",
		noun, s.function, pick(dice, []string{"id", "name", "key"}), s.before(), s.sink)
	fmt.Fprintf(&source, "\n\n@app.delete(\"/%s\")\n%s\n    %s\n", noun, s.route(), s.purge())
	s.source = source.String()
	return s
}

// before is the line that precedes the sink.
func (s site) before() string {
	if s.guarded {
		return s.guard
	}
	return tidying
}

func (s site) noun() string  { return s.function[strings.Index(s.function, "_")+1:] }
func (s site) route() string { return fmt.Sprintf("def purge_%s():", s.noun()) }
func (s site) purge() string { return fmt.Sprintf("store.clear(%q)", s.noun()) }

func (s site) line(code string) int {
	return 1 + strings.Count(s.source[:strings.Index(s.source, code)], "\n")
}

// newSites makes a repository's modules. The first one's weakness is real.
func newSites(dice *rand.Rand, n int) (app string, sites []site) {
	app = pick(dice, []string{"shop", "clinic", "library", "depot", "school", "garage"})
	nouns := strings.Fields("orders invoices members parcels tickets reports photos notes rooms lessons coupons reviews shifts loans")
	for _, i := range dice.Perm(len(nouns))[:n] {
		s := newSite(dice, app, nouns[i])
		for len(sites) == 0 && s.guarded {
			s = newSite(dice, app, nouns[i])
		}
		sites = append(sites, s)
	}
	return app, sites
}
