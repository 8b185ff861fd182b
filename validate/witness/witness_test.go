package witness_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/ruff"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
	"sentinel/validate"
	"sentinel/validate/suite"
	"sentinel/validate/witness"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// audited is a repository with its findings. Its detector is blind, so that only a witness can refuse a wrong fix.
type audited struct {
	*testing.T
	*validate.Validator
	files    map[string]string
	findings []audit.Finding
}

// blind finds nothing after any change.
type blind struct{ project.Detector }

func (b blind) Detect(ctx context.Context, p *project.Project) audit.Detection {
	if len(p.Snapshot.Edited()) == 0 {
		return b.Detector.Detect(ctx, p)
	}
	return audit.Detection{Check: audit.Checked(audit.CheckFlow, nil)}
}

func open(t *testing.T, files map[string]string, p *project.Project) audited {
	return openWith(t, files, p, toolchain.New(config.Default().Tools, false))
}

func openWith(t *testing.T, files map[string]string, p *project.Project, tools *toolchain.Tools) audited {
	v := validate.New(validate.Options{Project: p, Tools: tools, Settings: config.Default().Validation, Detectors: []project.Detector{blind{security.Flow()}}})
	t.Cleanup(v.Close)
	findings := slices.DeleteFunc(security.Flow().Detect(t.Context(), p).Findings, func(f audit.Finding) bool { return !witness.Applies(f) })
	audit.Identify(findings)
	return audited{t, v, files, v.Witness(t.Context(), findings, false)}
}

func load(t *testing.T, name string, least audit.Confidence) audited {
	files := projecttest.Files(t, "testdata/"+name+".txtar")
	p := projecttest.Cached(t, files)
	p.Config.MinConfidence = least
	return open(t, files, p)
}

func (a audited) checkComments() {
	comment := regexp.MustCompile(`  # (confirmed|shown|harmless|unreached)\b`)
	for _, f := range a.findings {
		got, want := string(f.Witness.Status), comment.FindStringSubmatch(strings.Split(a.files[f.File], "\n")[f.Line-1])
		if f.Confidence == audit.Confirmed {
			got = "confirmed"
		}
		if want == nil || got != want[1] || got == "harmless" && f.Confidence != audit.LowConfidence || got == "unreached" && f.Witness.Reason == "" {
			a.Errorf("%s:%d %s is %s, want %v: %+v", f.File, f.Line, f.Rule, got, want, *f.Witness)
		}
	}
	for file, text := range a.files {
		for i, line := range strings.Split(text, "\n") {
			if comment.MatchString(line) && !slices.ContainsFunc(a.findings, func(f audit.Finding) bool { return f.File == file && f.Line == i+1 }) {
				a.Errorf("%s:%d has no finding", file, i+1)
			}
		}
	}
}

// fix replaces the first old text from the finding's function on.
func (a audited) fix(symbol, old, text string) audit.Change {
	return a.fixIn(symbol, symbol, old, text)
}

// fixIn does so from another function of the same file on.
func (a audited) fixIn(symbol, function, old, text string) audit.Change {
	i := slices.IndexFunc(a.findings, func(f audit.Finding) bool { return f.Symbol == symbol })
	if i < 0 {
		a.Fatalf("no finding in %s", symbol)
	}
	f := a.findings[i]
	from := a.Project.Index.Module(f.File).Symbol(function).Whole().Span().Start
	at := strings.Index(a.files[f.File][from:], old)
	if at < 0 {
		a.Fatalf("%s does not hold %q", symbol, old)
	}
	edit := a.Project.Snapshot.Edit(f.File, audit.Span{Start: from + at, End: from + at + len(old)}, text)
	return audit.Change{Title: symbol + ": " + text, Findings: []string{f.ID}, Author: audit.ByCodemod, Edits: []audit.Edit{edit}}
}

func (a audited) try(changes ...audit.Change) []audit.Change {
	for i, v := range a.TryAll(a.Context(), changes, a.findings) {
		changes[i].Validation = v
	}
	a.AddTests(changes)
	return changes
}

func (a audited) wantProven(changes ...audit.Change) []audit.Change {
	for _, c := range a.try(changes...) {
		if c.Validation.Result != audit.Passed || len(c.Edits) != 2 || !c.Edits[1].Creates() || strings.Contains(strings.ToLower(c.Diff), "sentinel") {
			a.Errorf("%s: want it proven with a test, got %+v\n%s", c.Title, c.Validation, c.Diff)
		} else if testing.Verbose() {
			a.Log(string(c.Edits[1].Text))
		}
	}
	return changes
}

func TestWitnesses(t *testing.T) {
	t.Parallel()
	a := load(t, "apps", audit.LowConfidence)
	a.checkComments()
	const like, ping = `f"SELECT title FROM books WHERE title LIKE '%{title}%' LIMIT {page}"`, `"ping -c 1 " + host, shell=True`
	t.Run("right fixes are proven and get a test", func(t *testing.T) {
		a := a
		a.T = t
		a.wantProven(
			a.fix("books", like, `f"SELECT title FROM books WHERE title LIKE '%' || ? || '%' LIMIT {page}", [title]`),
			a.fix("ping", ping, `["ping", "-c", "1", "--", host]`),
			a.fix("folder", `request.args['sub']`, `shlex.quote(request.args['sub'])`),
			a.fix("priced", `prices) + ")")`, `"?" * len(prices)) + ")", [int(price) for price in prices])`),
			a.fix("note", `request.args["name"]`, `os.path.basename(request.args["name"])`),
			a.fix("hello", `request.args["name"]`, `request.args["name"].translate({60: "&lt;", 38: "&amp;"})`),
			a.fix("leave", `request.args["next"]`, `request.args["next"] if re.match(r"/\w", request.args["next"]) else "/"`),
			a.fix("card", `"Dear " + request`, `"Dear {{ name }}", name=request`),
			a.fix("settings", "yaml.Loader", "yaml.SafeLoader"),
			a.fix("feed", "True", "False"),
			a.fix("shelf", `'%s'" % request.GET["name"]`, `%s", [request.GET["name"]]`),
			a.fix("orders", "@login_required  # confirmed\n@app.get(\"/orders\")", "@app.get(\"/orders\")\n@login_required"),
			a.fix("remove", "Shelf.objects.get(pk=pk)", "get_object_or_404(Shelf, pk=pk, owner=request.user)"),
			a.fix("find", `'" + name + "'"`, `?", (name,)`),
		)
	})
	t.Run("a migration's rows keep only the test out", func(t *testing.T) {
		c := a.try(a.fix("visit", `request.GET["guest"]`, `request.GET["guest"].translate({60: "&lt;", 38: "&amp;"})`))[0]
		if c.Validation.Result != audit.Passed || len(c.Edits) != 1 {
			t.Errorf("want it proven with no test, got %+v", c.Validation)
		}
	})
	t.Run("wrong fixes are refused", func(t *testing.T) {
		a := a
		a.T = t
		const escapes, differs = "still breaks out", "the ordinary value"
		wrong := []struct {
			change audit.Change
			why    string
		}{
			{a.fix("books", like, `f"SELECT title FROM books WHERE title LIKE ? LIMIT {page}", [title]`), differs},
			{a.fix("books", "{title}", `{title.replace(chr(42), str())}`), escapes},
			{a.fix("ping", "+ host", `+ host.replace(";", "")`), escapes},
			{a.fix("folder", `~/{request.args['sub']}"`, `'.'" + '"' + request.args['sub'].translate({34: "", 36: "", 92: ""}) + '"'`), escapes},
			{a.fix("ping", ping, `["ping", "-c 1", host]`), differs},
			{a.fix("note", `request.args["name"]`, `request.args["name"].replace("../", "")`), escapes},
			{a.fix("note", `request.args["name"]`, `os.path.basename(request.args["name"]) + ".txt"`), differs},
			{a.fix("hello", `request.args["name"]`, `request.args["name"].replace("<script>", "")`), escapes},
			{a.fix("leave", `request.args["next"]`, `request.args["next"] if request.args["next"][:1] == "/" else "/"`), escapes},
			{a.fix("leave", `request.args["next"]`, `"/"`), differs},
			{a.fix("delete", "    shutil", `    if os.path.commonpath([FILES, os.path.realpath(os.path.join(FILES, name))]) != FILES:
        abort(403)
    shutil`), "the deletion of all of"},
			{a.fix("cheap", `{least}"`, `?", [least]`), differs},
			{a.fix("price", `f"awk -F , '/{n}/ {{print $2}}' a.txt", shell=True`, `["awk", "-F", ",", f"/{n}/ {{print $2}}", "a.txt"]`), escapes},
			{a.fix("scripted", "{n}", `{n.translate({60: '&lt;', 34: '&#34;', 39: '&#39;'})}`), escapes},
		}
		var changes []audit.Change
		for _, w := range wrong {
			changes = append(changes, w.change)
		}
		for i, c := range a.try(changes...) {
			if c.Validation.Result != audit.Refused || !strings.Contains(c.Validation.Reason, wrong[i].why) || len(c.Edits) != 1 {
				t.Errorf("%s: want it refused for %q, got %+v", c.Title, wrong[i].why, c.Validation)
			}
		}
	})
}

func TestALibrarysOwnEntryPointsConfirm(t *testing.T) {
	t.Parallel()
	a := load(t, "library", audit.HighConfidence)
	a.checkComments()
	a.wantProven(
		a.fix("Catalogue.titled", `f"SELECT count(*) FROM books WHERE title = '{title}'"`, `"SELECT count(*) FROM books WHERE title = ?", [title]`),
		a.fix("Settings.read", "yaml.Loader", "yaml.SafeLoader"),
		a.fix("restore", "(target)", `(target, filter="data")`),
	)
}

func TestFrameworksAreAskedByWSGI(t *testing.T) {
	t.Parallel()
	a := load(t, "frameworks", audit.HighConfidence)
	a.checkComments()
	a.wantProven(
		a.fix("Size.on_get", `req.get_param("folder")`, `"'" + req.get_param("folder").replace("'", "") + "'"`),
		a.fix("create_app.lines", `request.args["file"]`, `"'" + request.args["file"].replace("'", "") + "'"`),
	)
}

func TestWhatDoesNotLoadWholeStillJudgesAFix(t *testing.T) {
	t.Parallel()
	a := load(t, "broken", audit.LowConfidence)
	a.checkComments()
	const download = "create_app.download"
	wanted := []audit.Result{audit.Passed, audit.Passed, audit.Passed, audit.Refused, audit.Refused, audit.Unproven}
	for i, c := range a.try(
		a.fix(download, "/ name", "/ os.path.basename(name)"),
		a.fix("Job.search", "{word}", "{word.replace(chr(39), str())}"),
		a.fixIn("read", "located", "name))", "os.path.basename(name)))"),
		a.fix(download, "/ name", `/ name.replace("../", "")`),
		a.fix("Job.search", "{word}", "{word[:0]}"),
		a.fix("size", `request.args["folder"]`, `(request.args["folder"] if absent_plots.is_plain(request.args["folder"]) else "")`),
	) {
		if c.Validation.Result != wanted[i] || len(c.Edits) > 1 && i != 2 {
			t.Errorf("%s: want it %s, and a test only of code that loads, got %+v", c.Title, wanted[i], c.Validation)
		}
	}
}

func TestDependenciesThatDoNotInstallLeaveACall(t *testing.T) {
	t.Parallel()
	if _, err := toolchain.New(config.Default().Tools, false).Path(t.Context(), toolchain.Pytest); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"requirements.txt": "never-cached\n", "store.py": `import never_cached


def find(cursor, name):
    cursor.execute("SELECT id FROM members WHERE name = '" + name + "'")  # shown
`}
	p := projecttest.Cached(t, files)
	p.Config.MinConfidence = audit.LowConfidence
	openWith(t, files, p, toolchain.New(config.Default().Tools, true)).checkComments()
}

func TestMendingOneSinkOfAnInputMayShowTheNext(t *testing.T) {
	t.Parallel()
	files := map[string]string{"notes.py": `import os

from flask import request


def text(name):
    return open(os.path.join("/srv", name)).read()


def picture(name):
    return open(os.path.join("/srv", name), "rb").read()


def note():
    name = request.args["name"]
    return text(name) if name.endswith(".txt") else picture(name)
`}
	a := open(t, files, projecttest.Cached(t, files))
	a.Detectors = []project.Detector{security.Flow()}
	right, moved := a.fix("text", "name))", "os.path.basename(name)))"), a.fix("text", `open(os.path.join("/srv", name)).read()`, "picture(name)")
	got := a.try(right, moved)
	if v := got[0].Validation; v.Result != audit.Passed || !strings.Contains(fmt.Sprint(v.Proofs), "also reaches notes.py:11") {
		t.Errorf("the right fix: %+v", v)
	}
	if v := got[1].Validation; v.Result != audit.Refused || !strings.Contains(v.Reason, "still there") {
		t.Errorf("the fix that only moves the sink: %+v", v)
	}
}

func TestAFixtureSignsIn(t *testing.T) {
	t.Parallel()
	a := load(t, "tokens", audit.HighConfidence)
	a.checkComments()
	c := a.wantProven(a.fix("size", `"du " + folder, shell=True`, `["du", "--", folder]`))[0]
	if !strings.Contains(c.Diff, "headers={**member_headers}") {
		t.Errorf("the test does not use the fixture:\n%s", c.Diff)
	}
}

func TestASetUpThatHangsIsGivenUp(t *testing.T) {
	t.Parallel()
	files := projecttest.Files(t, "testdata/tokens.txtar")
	files["tests/conftest.py"] = "import threading\n\nthreading.Event().wait()\n"
	files["api.py"] = strings.Replace(files["api.py"], `!= TOKEN`, `== "nobody"`, 1)
	open(t, files, projecttest.Cached(t, files)).checkComments()
}

func TestWitnessesAreSoughtForSoManyFindings(t *testing.T) {
	t.Parallel()
	p := projecttest.Cached(t, map[string]string{"a.py": "", "b.py": ""})
	var findings []audit.Finding
	for i := range 100 {
		findings = append(findings, audit.Finding{ID: strconv.Itoa(i), Rule: "xss", Symbol: "view", File: []string{"a.py", "b.py"}[i/50]})
	}
	w := witness.New(witness.Options{Project: p, Environments: unready{}, Mask: strings.Clone, Budget: 15 * time.Second})
	all := w.Seek(t.Context(), findings)
	for i, f := range findings {
		want := "environment could not be made"
		if i >= 20 && i < 50 {
			want = "first 20 findings of a rule in one file"
		} else if i >= 60 {
			want = "only its 30 surest and worst findings"
		}
		if !strings.Contains(all[f.ID].Reason, want) {
			t.Errorf("finding %d: got %q, want %q", i, all[f.ID].Reason, want)
		}
	}
}

// unready ends each search that is begun.
type unready struct{ witness.Environments }

func (unready) Ready(context.Context, string) (suite.Ready, error) {
	return suite.Ready{}, os.ErrNotExist
}

func TestARepositorysOwnTestIsReplayed(t *testing.T) {
	t.Parallel()
	a := load(t, "replayed", audit.HighConfidence)
	a.checkComments()
	fix := func(a audited) audit.Change {
		return a.fix("count", `"echo " + request.args["word"], shell=True`, `["echo", request.args["word"]]`)
	}
	a.Project.Config.RegressionTests = new(false)
	if c := a.try(fix(a))[0]; len(c.Edits) != 1 || len(c.Validation.Witnessed) != 1 || c.Validation.Witnessed[0].Test != "" {
		t.Errorf("with regression_tests: false, got %+v", c)
	}
	a.Project.Config.RegressionTests = nil

	ctx := audit.WithEvents(t.Context(), func(e audit.Event) {
		if strings.Contains(e.Text, "witnesses") {
			t.Errorf("a repeat audit is %s", e.Text)
		}
	})
	again := validate.New(a.Options)
	defer again.Close()
	changes := []audit.Change{fix(a)}
	changes[0].Validation = again.Try(ctx, changes[0], again.Witness(ctx, a.findings, false))
	if again.AddTests(changes); len(changes[0].Edits) != 2 {
		t.Fatalf("no test was added: %+v", changes[0].Validation)
	}
	test := changes[0].Edits[1]
	patched, err := a.Project.Snapshot.With(changes[0].Edits)
	if err != nil {
		t.Fatal(err)
	}
	found, err := ruff.Check(t.Context(), a.Tools, patched, []string{test.Path})
	if err != nil || len(found) > 0 || test.Path != "tests/test_count_command_injection.py" {
		t.Errorf("%s has lint findings %v, %v:\n%s", test.Path, found, err, test.Text)
	} else if testing.Verbose() {
		t.Log(string(test.Text))
	}
}

func TestViewsGetTheRowsUsersAndFormsThatTheyNeed(t *testing.T) {
	t.Parallel()
	a := load(t, "records", audit.LowConfidence)
	a.checkComments()
	const local = `request.GET[BACK] if request.GET[BACK][1:2].isalpha() and request.GET[BACK][0] == "/" else "/"`
	const next, within = `self.request.GET.get("next", reverse("member", args=[member.pk]))`, `(lambda to: to if to[1:2].isalpha() and to[0] == "/" else "/")`
	const greeting = "member.greet()\n        return redirect("
	_, exchange, _ := strings.Cut(a.files["site/club/urls.py"], "def post(self, request):")
	exchange, _, _ = strings.Cut(exchange, next)
	steered := func(old, text string) audit.Change { return a.fix("Callback.post", old, text) }
	for want, changes := range map[audit.Result][]audit.Change{
		audit.Passed:   {a.fix("join", "request.GET[BACK]", local), a.fix("settle", `request.GET["next"]`, within+`(request.GET["next"])`), steered(next, within+"("+next+")")},
		audit.Unproven: {steered(exchange+next, strings.Replace(exchange, "code = ", "code = 2 * ", 1)+within+"("+next+")")},
		audit.Refused: {
			steered(next, within+"("+next+") if request.host else None"), // a request has no such attribute
			steered(next, next+`.replace("https:", "")`),
			steered(greeting+next, "return redirect("+within+"("+next+")"),
		},
	} {
		for _, c := range a.try(changes...) {
			if c.Validation.Result != want {
				t.Errorf("%s: want %s, got %+v", c.Title, want, c.Validation)
			}
		}
	}
}
