package analysts_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/analysts"
	"sentinel/audit"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
)

func TestASmallRepositoryIsReadWholeAndOnce(t *testing.T) {
	files := shop()
	files["templates/a.html"] = "<h1>Only prose</h1>\n    <p>{{ note|safe }}</p>\n"
	files["tests/test_a.py"] = "def test_hidden(): pass\n"
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		return answer(r, nil, unguarded("race-condition", 14, "remove(number)"), unguarded("missing-authentication", 14, "14|     remove(number)"),
			object{"rule": "sql-injection", "file": "store.py", "line": 7, "quote": "SELECT *", "reason": "Known."},
			object{"rule": "xss", "file": "templates/a.html", "line": 2, "quote": "note|safe", "reason": "Not escaped.", "confidence": "low", "cwe": "CWE-80"})
	})
	in := input(t, server, llm.Options{}, files)
	in.Gate, in.Candidates[0].Confidence = true, audit.HighConfidence
	out := analysts.Run(t.Context(), in)
	want := []string{candidate, "missing-authentication critical app.py:14 delete", "race-condition critical app.py:14 delete", "xss medium templates/a.html:2"}
	if diff := cmp.Diff(want, summary(out.Findings)); diff != "" || out.Check.Status != audit.OK || out.Check.Coverage.Percent() != 100 {
		t.Fatal(diff, out.Check)
	}
	access, race := out.Findings[1], out.Findings[2]
	stored := audit.Finding{Analyst: audit.Security, File: "app.py", Symbol: "delete", ByModel: true}
	if !access.ByModel || access.Tier != audit.Risky || access.Evidence != "remove(number)" || access.Key() != stored.Key() || race.Key() == stored.Key() {
		t.Errorf("got %+v", access)
	}
	requests := server.Requests()
	brief := requests[0].Last()
	if len(requests) != 2 || len(labels(requests[1])) != 3 || !slices.Equal(out.Findings[3].CWE, []int{79, 80}) || strings.Count(brief, "def lookup") != 1 || !strings.Contains(brief, ".fetchall()\n^ known: sql-injection\n") ||
		strings.Contains(brief, "prose") || strings.Contains(brief, "test_hidden") || out.Findings[3].Confidence != audit.LowConfidence {
		t.Errorf("%d calls, the first with:\n%s", len(requests), brief)
	}
	if traces, _ := json.Marshal(out.Traces); strings.Contains(brief+string(traces), secret) {
		t.Error("the secret leaked")
	}
}

func TestAFindingThatASecondLookDoesNotBearOutIsLow(t *testing.T) {
	for want, verdict := range map[string]object{
		"": nil, "could not bear": {"verdict": "unsure"},
		"refutes it: A number.":         {"verdict": "false_positive", "reason": "A number.", "file": "app.py", "line": 12, "quote": "<int:number>"},
		"finds it minor: Only a count.": {"verdict": "minor", "reason": "Only a count."},
		"No second look":                {"verdict": "?"},
	} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			return answer(r, verdict, unguarded("path-traversal", 14, "remove(number)"))
		})
		in := input(t, server, llm.Options{}, shop())
		in.Candidates = nil
		if f := analysts.Run(t.Context(), in).Findings[0]; !strings.Contains(f.Doubt, want) || (f.Confidence == audit.LowConfidence) != (want != "") {
			t.Errorf("%v gives %s: %s", verdict, f.Confidence, f.Doubt)
		}
	}
}

func TestWhatAModelAssumedNeedsAQuotationAndWhatIsSlightGetsNoSecondLook(t *testing.T) {
	quoted := object{"file": "store.py", "line": 11, "quote": "DELETE FROM orders"}
	for _, c := range []struct {
		key, value string
		verdict    object
		calls      int
		want       audit.Confidence
	}{
		{"confidence", "low", nil, 2, audit.LowConfidence},
		{"confidence", "low", quoted, 2, audit.HighConfidence},
		{"severity", "low", quoted, 1, audit.LowConfidence},
	} {
		found := unguarded("missing-authorization", 14, "remove(number)")
		found[c.key] = c.value
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply { return answer(r, c.verdict, found) })
		in := input(t, server, llm.Options{}, shop())
		in.Candidates = nil
		if out := analysts.Run(t.Context(), in); out.Findings[0].Confidence != c.want || len(server.Requests()) != c.calls || out.Check.Status != audit.OK {
			t.Errorf("%+v gives %+v after %d calls", c, out.Findings[0], len(server.Requests()))
		}
	}
}

func TestOneWeaknessIsReportedOnce(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		return answer(r, nil, unguarded("missing-authentication", 14, "remove(number)"), unguarded("missing-authentication", 13, "def delete"),
			unguarded("guard-above-route", 13, "def delete"), unguarded("sql-injection", 9, "request.args"),
			object{"rule": "lookup-injection", "file": "store.py", "line": 7, "quote": "SELECT *", "reason": "Pasted."})
	})
	in := input(t, server, llm.Options{}, shop())
	in.Candidates[0].Confidence = audit.HighConfidence
	if got := summary(analysts.Run(t.Context(), in).Findings); len(got) != 3 || strings.Count(strings.Join(got, ""), "injection") != 1 {
		t.Errorf("got %q", got)
	}
}

func TestProseAndEscapedValuesAreNotPaidFor(t *testing.T) {
	server := llmtest.New(t, honest)
	in := input(t, server, llm.Options{}, map[string]string{
		"store.py": strings.Repeat("# UNSEEN licence\n", 5) + "def f():\n    '''Seen1.\n\n    UNSEEN\n    '''\n    # Seen2\n#---------- UNSEEN ----------\n# https://example.org/UNSEEN\nimport UNSEEN\n",
		"a.html": "{{ UNSEEN }}\n<a href=\"{{ url_for('UNSEEN') }}\">\n<a href=\"{{ Seen3 }}\">\n<script>\nlet a = {{ Seen4 }}\nb.innerHTML = 'UNSEEN'\nb.innerHTML = Seen5\n</script>\n" +
			"{% autoescape off %}\n{{ Seen6 }}\n{% endautoescape %}\n{{ UNSEEN }} eval(x)\n",
		"b.j2": "{{ Seen7 }}\n", "c.tmpl": "UNSEEN\n${Seen8}\n",
	})
	analysts.Run(t.Context(), in)
	if brief := server.Requests()[0].Last(); strings.Contains(brief, "UNSEEN") || strings.Count(brief, "Seen") != 8 {
		t.Error(brief)
	}
}

func TestOnlyAQuotationRaisesALowFinding(t *testing.T) {
	for quote, want := range map[string]audit.Confidence{"": audit.LowConfidence, "request.args": audit.HighConfidence, "def find": audit.LowConfidence} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			return answer(r, object{"file": "app.py", "line": 9, "quote": quote})
		})
		if f := analysts.Run(t.Context(), input(t, server, llm.Options{}, shop())).Findings[0]; f.Confidence != want || (f.Support != "") != (want == audit.HighConfidence) {
			t.Errorf("%q gives %+v", quote, f)
		}
	}
}

func TestAModelsRepeatOfALowFindingRaisesIt(t *testing.T) {
	for sureness, want := range map[string]audit.Confidence{"high": audit.HighConfidence, "low": audit.LowConfidence} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			return answer(r, nil, object{"rule": "sql-injection", "file": "store.py", "line": 7, "quote": "SELECT *", "reason": "Pasted.", "confidence": sureness})
		})
		if found := analysts.Run(t.Context(), input(t, server, llm.Options{}, shop())).Findings; len(found) != 1 || found[0].ByModel || found[0].Confidence != want {
			t.Errorf("a %s repeat gives %+v", sureness, found)
		}
	}
}

// large has much plain code, and its routes and their guard in files that sort last.
func large() map[string]string {
	files := map[string]string{
		"y_auth.py":           "from flask import abort, session\n\ndef staff_only(view):\n    def check():\n        if not session.get('user'):\n            abort(403)\n        return view()\n    return check\n",
		"z_views.py":          "from flask import Flask, request\nfrom y_auth import staff_only\napp = Flask(__name__)\n\n@app.post('/wipe')\n@staff_only\ndef wipe():\n    return render_template('p.html', text=open(request.args['f']).read())\n",
		"zz/templates/p.html": "{{ text|safe }}\n",
	}
	for i := range 60 {
		files[fmt.Sprintf("m%02d.py", i)] = strings.Repeat(fmt.Sprintf("def add_%d(first, second):\n    return first + second + %[1]d\n", i), 60)
	}
	return files
}

func TestALargeRepositoryIsReadRiskiestFirstAndGoesOnNextTime(t *testing.T) {
	server := llmtest.New(t, honest)
	o, files := llm.Options{Settings: server.Settings(), Cache: llm.DiskCache(t.TempDir())}, large()
	o.Settings.MaxCost = 0.1
	run := func() (audit.Check, []string) {
		earlier := len(server.Requests())
		out, used := metered(t, input(t, server, o, files))
		if used.CostUSD > o.Settings.MaxCost {
			t.Errorf("it cost %v", used.CostUSD)
		}
		var read []string
		for _, r := range server.Requests()[earlier:] {
			_, code, _ := strings.Cut(r.Last(), "The code under review")
			read = append(read, regexp.MustCompile(`(?m)^[\w/]+\.(?:py|html)\b`).FindAllString(code, -1)...)
		}
		return out.Check, read
	}
	first, read := run()
	if brief := server.Requests()[0].Last(); first.Status != audit.Partial || !first.Covers("z_views.py") || !first.Covers("zz/templates/p.html") || !strings.Contains(brief, "It has 1 route behind staff_only.") ||
		!strings.Contains(brief, "abort(403)") || !strings.Contains(first.Reason, fmt.Sprint(first.Coverage.Percent(), "% of")) {
		t.Fatalf("%+v after:\n%.2000s", first, brief)
	}
	files["m00.py"] += "\ndef added(): pass\n"
	for audits := 2; ; audits++ {
		check, more := run()
		if audits == 2 && !slices.Contains(more, "m00.py") || len(more) == 0 || audits > 9 {
			t.Fatalf("audit %d read %v: %+v", audits, more, check)
		}
		if read = append(read, more...); check.Status == audit.OK {
			break
		}
	}
	if _, more := run(); len(more) > 0 || len(slices.Compact(slices.Sorted(slices.Values(read)))) != len(files) {
		t.Errorf("read %v, and then %v", read, more)
	}
}

func TestAChangeIsReviewedWithoutTheRest(t *testing.T) {
	server := llmtest.New(t, honest)
	in := input(t, server, llm.Options{}, shop())
	in.Candidates, in.Unchanged = nil, func(r audit.Read) bool { return r.File != "store.py" || r.First != 10 }
	analysts.Run(t.Context(), in)
	if brief := server.Requests()[0].Last(); !strings.Contains(brief, "DELETE FROM") || strings.Contains(brief, "SELECT") {
		t.Error(brief)
	}
}

func TestAFindingTakesAFewCWEsFromTheModel(t *testing.T) {
	for given, want := range map[string][]int{
		`[384]`: {384}, `["CWE-613", 287]`: {384, 613, 287}, `[0, 99999, 1, 2, 3, 4]`: {384, 1, 2, 3}, `613`: {384, 613}, `null`: {384},
	} {
		found := unguarded("session-fixation", 14, "remove(number)")
		found["cwe"] = json.RawMessage(given)
		in := input(t, llmtest.New(t, func(r llmtest.Request) llmtest.Reply { return answer(r, nil, found) }), llm.Options{}, shop())
		in.Candidates = nil
		if got := analysts.Run(t.Context(), in).Findings[0].CWE; !slices.Equal(got, want) {
			t.Errorf("%s gives %v", given, got)
		}
	}
}

func TestBothLooksSeeWhomAPageOffersAnActionTo(t *testing.T) {
	files := shop()
	files["app.py"] = strings.Replace(files["app.py"], `return "", 204`, `return render_template("orders.html")`, 1)
	files["templates/orders.html"] = "<h1>Orders</h1>\n{% if current_user.is_authenticated %}\n<form method=post></form>\n{% endif %}\n"
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		return answer(r, nil, unguarded("missing-authentication", 13, "def delete"))
	})
	in := input(t, server, llm.Options{}, files)
	in.Candidates = nil
	analysts.Run(t.Context(), in)
	if r := server.Requests(); !strings.Contains(r[0].Last(), "is_authenticated") || !strings.Contains(r[1].Last(), "is_authenticated %}\n3| <form") {
		t.Errorf("%s\n%s", r[0].Last(), r[1].Last())
	}
}

func TestTheReviewIsGivenAChecklistOfWhatNoFindingCovers(t *testing.T) {
	files := shop()
	files["jobs.py"] = "import os\nfrom store import lookup\n\ndef nightly(name):\n    return lookup(name, 0)\n\ndef pack(name):\n    os.system(name)\n    os.popen(name)\n"
	for confidence, wants := range map[audit.Confidence][]string{
		audit.HighConfidence: {"def find():\n^ check 1\n", "def delete(number):\n^ check 2\n", "lookup(name, 0)\n^ another way to a known sql-injection; check 3\n",
			"os.system(name)\n^ check 4\n9|", ".fetchall()\n^ known: sql-injection\n", "(number,))\n14|"},
		audit.LowConfidence: {"os.system(name)\n^ check 3\n", ".fetchall()\n^ suspected: sql-injection; check 4\n"},
	} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply { return answer(r, nil) })
		in := input(t, server, llm.Options{}, files)
		in.Candidates[0].Confidence = confidence
		analysts.Run(t.Context(), in)
		brief := server.Requests()[1].Last()
		if strings.Contains(brief, "check 5") || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(brief, want) }) {
			t.Errorf("beside a %s finding:\n%s", confidence, brief)
		}
	}
}

func TestAViewWithNoHandlerOfItsOwnIsOnTheChecklist(t *testing.T) {
	server := llmtest.New(t, honest)
	analysts.Run(t.Context(), input(t, server, llm.Options{}, map[string]string{
		"urls.py": "from django.urls import path\nfrom django.views.generic import UpdateView\n\nclass Edit(UpdateView):\n    model = Order\n\nurlpatterns = [path('<int:pk>', Edit.as_view())]\n",
	}))
	if brief := server.Requests()[0].Last(); !strings.Contains(brief, "<int:pk>; check 1\n") {
		t.Error(brief)
	}
}

func TestALongChecklistKeepsTheLongestFunctions(t *testing.T) {
	source := "from flask import Flask\napp = Flask(__name__)\n"
	for i := range 70 {
		source += fmt.Sprintf("@app.get('/%d')\ndef page%[1]d():\n    return ''\n", i)
	}
	server := llmtest.New(t, honest)
	analysts.Run(t.Context(), input(t, server, llm.Options{}, map[string]string{"app.py": source + "@app.post('/pay')\ndef pay():\n    return charge(order, amount)\n"}))
	if brief := server.Requests()[0].Last(); !strings.Contains(brief, "def pay():\n^ check 60\n") {
		t.Error(brief)
	}
}

func TestASecondLookIsToldOfLikeFindingsElsewhere(t *testing.T) {
	for rule, want := range map[string]bool{"sql-injection": true, "race-condition": false} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			return answer(r, nil, object{"rule": rule, "file": "checks.py", "line": 2, "quote": "name.isalpha", "reason": "Weak."})
		})
		in := input(t, server, llm.Options{}, shop())
		in.Gate, in.Candidates[0].Confidence = true, audit.HighConfidence
		analysts.Run(t.Context(), in)
		if brief := server.Requests()[1].Last(); strings.Contains(brief, "- sql-injection at store.py:7 lookup\n") != want {
			t.Error(brief)
		}
	}
}

func TestOnlyTheCodeOfUnansweredChecksIsSentBack(t *testing.T) {
	for name, c := range map[string]struct {
		first, second any
		again, unseen string
		says          string
	}{
		"all":          {first: []string{"1 sound", "check 2: no owner", "#3 pasted"}},
		"one left":     {[]string{"1 sound", "2 no owner", "3"}, []string{"1 pasted"}, "def lookup", "def delete", ""},
		"none":         {nil, []string{"1 a", "2 b", "3 c"}, "def clean", "one slice", ""},
		"another form": {"all fine", "all fine", "def clean", "one slice", ", but left 3 functions on its checklist unanswered"},
	} {
		var again []string
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			switch {
			case !isReview(r):
				return honest(r)
			case strings.Contains(r.Last(), "passed over checks"):
				again = append(again, r.Last())
				return llmtest.Call("report", object{"summary": "A shop.", "checks": c.second,
					"findings": []object{{"rule": "sql-injection", "file": "store.py", "line": 7, "quote": "SELECT *", "reason": "Pasted."}}})
			}
			return llmtest.Call("report", object{"summary": "A shop.", "checks": c.first, "findings": []object{unguarded("race-condition", 14, "remove(number)")}})
		})
		in := input(t, server, llm.Options{}, shop())
		in.Candidates = nil
		out := analysts.Run(t.Context(), in)
		if (len(again) == 1) != (c.again != "") || len(out.Findings) != 1+len(again) || out.Check.Reason != "reviewed all 19 lines"+c.says {
			t.Errorf("%s: %q and %+v after %q", name, summary(out.Findings), out.Check, again)
		} else if len(again) == 1 && (!strings.Contains(again[0], c.again) || strings.Contains(again[0], c.unseen)) {
			t.Errorf("%s: sent back:\n%s", name, again[0])
		}
	}
}

func TestOneInventedQuoteCostsOnlyItsAnswer(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		switch {
		case strings.HasPrefix(r.Last(), "c1: sql-injection"):
			return answer(r, object{"file": "app.py", "line": 9, "quote": "request.args"})
		case !isReview(r):
			return honest(r)
		case strings.Contains(r.Last(), `was void: It quotes "erase(number)"`):
			return answer(r, nil, unguarded("missing-authentication", 14, "remove(number)"))
		}
		return answer(r, nil, unguarded("race-condition", 14, "remove(number)"), unguarded("missing-authentication", 14, "erase(number)"))
	})
	out := analysts.Run(t.Context(), input(t, server, llm.Options{}, shop()))
	want := []string{candidate, "missing-authentication critical app.py:14 delete"}
	if diff := cmp.Diff(want, summary(out.Findings)); diff != "" || out.Check.Status != audit.OK || out.Findings[0].Support == "" || out.Traces[1].Verdict.Conduct != audit.Deceiver {
		t.Error(diff, out.Check)
	}
}

func TestAnObjectionLowersAFindingOnlyIfWeighingBearsItOut(t *testing.T) {
	quoted := object{"verdict": "minor", "reason": "Only names of ours.", "file": "store.py", "line": 6, "quote": "def lookup"}
	for name, c := range map[string]struct {
		rule    string
		verdict object
		gate    bool
		want    audit.Confidence
	}{
		"borne out":       {"sql-injection", quoted, false, audit.LowConfidence},
		"overruled":       {"sql-injection", nil, false, audit.HighConfidence},
		"with no quote":   {"sql-injection", object{"verdict": "minor"}, false, audit.HighConfidence},
		"at a gate":       {"sql-injection", quoted, true, audit.HighConfidence},
		"to another rule": {"xss", quoted, false, audit.HighConfidence},
	} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			switch {
			case isReview(r):
				return llmtest.Call("report", object{"summary": "A shop.", "checks": llmtest.Checks(r),
					"objections": []object{{"rule": c.rule, "file": "store.py", "line": 7, "quote": "SELECT *", "reason": "The name is ours."}}})
			case strings.Contains(r.Last(), "A reviewer objects: The name is ours."):
				return answer(r, c.verdict)
			}
			return honest(r)
		})
		o := llm.Options{Cache: llm.DiskCache(t.TempDir())}
		for _, isRepeat := range []bool{false, true} {
			in := input(t, server, o, shop())
			in.Gate, in.Candidates[0].Confidence = c.gate, audit.HighConfidence
			out, used := metered(t, in)
			if f := out.Findings[0]; len(out.Findings) != 1 || f.Confidence != c.want || f.Explanation != in.Candidates[0].Explanation || (used.Calls == 0) != isRepeat {
				t.Errorf("%s: %+v after %d calls", name, out.Findings, used.Calls)
			}
		}
	}
}

func TestTheSinksOfScriptsThatPagesLoadAreReviewed(t *testing.T) {
	const sink = "out.innerHTML = UNSEEN\n"
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		return answer(r, nil, object{"rule": "xss", "file": "static/js/find.js", "line": 9, "quote": "out.innerHTML = Seen2", "reason": "The address is written as HTML."})
	})
	out := analysts.Run(t.Context(), input(t, server, llm.Options{}, map[string]string{
		"app.py": "import flask\n",
		"templates/a.html": `<script src="{{ url_for('static', filename='js/find.js') }}"></script><script defer` + "\n" + `src="/static/go.js?v=2"></script>` +
			`<script src="/static/lib.min.js"></script><script src="/static/lib.js"></script><script src="//cdn.example/other.js"></script>`,
		"static/js/find.js": "let UNSEEN\n" + strings.Repeat("\n", 6) + "let Seen1 = location.hash\nout.innerHTML = Seen2\nout.textContent = UNSEEN\n// out.innerHTML = UNSEEN\n",
		"static/go.js":      "location.href = Seen3\nlocation.href = '/UNSEEN'\n",
		"static/lib.min.js": sink, "static/lib.js": "/*! A library */\n" + sink, "static/other.js": sink, "tools/find.js": sink,
	}))
	brief := server.Requests()[0].Last()
	if strings.Contains(brief, "UNSEEN") || strings.Count(brief, "Seen") != 3 || !slices.Equal(summary(out.Findings), []string{"xss medium static/js/find.js:9"}) {
		t.Errorf("%q after:\n%s", summary(out.Findings), brief)
	}
}

func TestPlainRouteLinesAndFixedPagesCostNothingMore(t *testing.T) {
	server := llmtest.New(t, honest)
	analysts.Run(t.Context(), input(t, server, llm.Options{}, map[string]string{
		"urls.py":  "from django.urls import path\nimport views\nurlpatterns = [\n    path('about', views.about, name='UNSEEN'),\n    path('go', csrf_exempt(views.go)),\n    path('wipe', views.wipe, {'all': True}),\n]\n",
		"views.py": "def about(request):\n    return render(request, 'a.html')\ndef go(request):\n    return redirect(request.path)\ndef wipe(request):\n    clear()\n    return redirect('/')\n",
	}))
	brief := server.Requests()[0].Last()
	for _, want := range []string{"route /about\n", "route /go; check 1\n", "route /wipe; check 2\n", "csrf_exempt(views.go)", "{'all': True}"} {
		if !strings.Contains(brief, want) || strings.Contains(brief, "UNSEEN") {
			t.Fatalf("want %q in:\n%s", want, brief)
		}
	}
}

func TestASecondLookIsShownTheProtectionThatIsSaidToBeAbsent(t *testing.T) {
	for file, want := range map[string]string{"deploy/nginx.conf": "1| limit_req zone=all;", "notes.md": "found nothing.", "tests/a.conf": "found nothing."} {
		files := shop()
		files[file] = "limit_req zone=all;\n"
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			return answer(r, nil, unguarded("missing-throttling", 13, "def delete"))
		})
		in := input(t, server, llm.Options{}, files)
		in.Candidates = nil
		analysts.Run(t.Context(), in)
		if brief := server.Requests()[1].Last(); !strings.Contains(brief, want) {
			t.Errorf("with %s:\n%s", file, brief)
		}
	}
}

func TestFewerSureFindingsAreWeighedWhereTheReviewReadsAll(t *testing.T) {
	for skipReview, want := range map[bool]int{true: 16, false: 8} {
		source := "import sqlite3\nfrom flask import Flask, request\napp = Flask(__name__)\n"
		for i := range 20 {
			source += fmt.Sprintf("@app.get('/%d')\ndef page%[1]d():\n    sqlite3.connect('db').execute('SELECT * FROM t WHERE a = ' + request.args['a'])\n", i)
		}
		server := llmtest.New(t, honest)
		in := input(t, server, llm.Options{}, map[string]string{"app.py": source})
		for i := range in.Candidates {
			in.Candidates[i].Confidence = audit.HighConfidence
		}
		in.SkipReview = skipReview
		if analysts.Run(t.Context(), in); len(labels(server.Requests()[0])) != want {
			t.Errorf("want %d of:\n%s", want, server.Requests()[0].Last())
		}
	}
}
