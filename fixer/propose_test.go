package fixer

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"sentinel/analysts/quality"
	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

func tools() *toolchain.Tools { return toolchain.New(config.Default().Tools, false) }

// judge is a validator that goes by a change's diff, and notes how many it was given at once.
type judge struct {
	result  func(diff string) audit.Result
	mu      sync.Mutex
	batches []int
}

func (*judge) TestObjection(context.Context, string) string      { return "" }
func (*judge) TestSetting(context.Context, audit.Finding) string { return "" }

func (j *judge) TryAll(_ context.Context, changes []audit.Change, _ []audit.Finding) (results []audit.Validation) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.batches = append(j.batches, len(changes))
	for _, c := range changes {
		v := audit.Validation{Result: audit.Passed}
		if j.result != nil && j.result(c.Diff) != "" {
			v = audit.Validation{Result: j.result(c.Diff), Reason: "test_total now fails."}
		}
		results = append(results, v)
	}
	return results
}

// failing gives a result to the diffs that hold a text, and passes the rest.
func failing(text string, result audit.Result) *judge {
	return &judge{result: func(diff string) audit.Result {
		if strings.Contains(diff, text) {
			return result
		}
		return ""
	}}
}

// detect returns an input with what a real detector finds, a validator that passes all, and unlimited room.
func detect(t *testing.T, detector project.Detector, files map[string]string) Input {
	t.Helper()
	p := projecttest.Open(t, files)
	findings := detector.Detect(t.Context(), p).Findings
	if len(findings) == 0 {
		t.Fatal("nothing was found")
	}
	audit.Identify(findings)
	audit.SortFindings(findings)
	return Input{Project: p, Findings: findings, Validator: &judge{}, Mask: mask.New(secret), All: true}
}

// propose also checks what holds of every output, and returns the patched files' text.
func propose(t *testing.T, in Input) (Output, string) {
	t.Helper()
	out := Propose(t.Context(), in)
	for _, f := range in.Findings {
		if out.Outcomes[f.ID] == "" {
			t.Errorf("%s at %s:%d has no outcome", f.Rule, f.File, f.Line)
		}
	}
	var edits []audit.Edit
	for _, c := range out.Changes {
		if edits = append(edits, c.Edits...); c.ID != audit.ChangeID(c.Findings) || c.Title == "" || c.Diff == "" || strings.Contains(c.Diff, secret) {
			t.Errorf("a bad change: %+v", c)
		}
	}
	after, err := in.Project.Snapshot.With(edits)
	if err != nil {
		t.Fatalf("the changes do not apply together: %v", err)
	}
	text := ""
	for _, name := range after.Edited() {
		content, _ := after.Read(name)
		text += string(content)
	}
	return out, text
}

// injections makes files with one SQL injection each, in tables t0, t1 and so on.
func injections(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("v%d.py", i)] = fmt.Sprintf(`import sqlite3
from flask import request

def find():
    name = request.args["name"]
    return sqlite3.connect("db").execute(f"SELECT * FROM t%d WHERE name = '{name}'").fetchall()
`, i)
	}
	return files
}

func TestWorkStopsWhenTheRoomIsFilled(t *testing.T) {
	in := detect(t, security.Flow(), injections(6))
	validator := failing("t1", audit.Refused)
	in.Validator, in.All, in.Room = validator, false, 3
	out, text := propose(t, in)
	if len(out.Changes) != 3 || !strings.Contains(text, "t3") || !slices.Equal(validator.batches, []int{3, 1}) {
		t.Errorf("%d changes after batches of %v:\n%s", len(out.Changes), validator.batches, text)
	}
	for i, want := range map[int]string{0: "patch is ready", 1: "test_total now fails; a model could try", 5: "--patches asks for all"} {
		if got := out.Outcomes[in.Findings[i].ID]; !strings.Contains(got, want) {
			t.Errorf("outcome %d is %q", i, got)
		}
	}
	in.All = true
	if out, _ := propose(t, in); len(out.Changes) != 5 {
		t.Errorf("all is %d changes", len(out.Changes))
	}
}

func TestSomeFindingsAreNeverPatched(t *testing.T) {
	in := detect(t, security.Flow(), injections(6))
	in.Findings[4].File, in.Findings[5].File = "setup.py", ".github/release.py"
	in.Findings[0].Dispute = "it is safe"
	in.Findings[1].Facts.NoFix = "it would break stored data"
	in.Findings[2].Analyst = audit.Tests
	in.Findings[3].File = "tests/test_v.py"
	if out, text := propose(t, in); len(out.Changes) > 0 || !strings.Contains(out.Outcomes[in.Findings[4].ID], "never changes") {
		t.Error(text)
	}
}

func TestRegressedChangeIsKeptOnlyWhenRisky(t *testing.T) {
	for want, in := range map[int]Input{
		0: detect(t, quality.New(tools()), map[string]string{"a.py": "import os\n\nX = 1\n"}),
		1: detect(t, security.Flow(), injections(1)),
	} {
		in.Validator = failing("", audit.Regressed)
		if out, _ := propose(t, in); len(out.Changes) != want || !strings.Contains(out.Outcomes[in.Findings[0].ID], "test_total now fails") {
			t.Errorf("got %+v", out)
		}
	}
}

func TestOneBadMemberDoesNotSinkItsGroup(t *testing.T) {
	files := map[string]string{}
	for i := range 12 {
		files[fmt.Sprintf("m%02d.py", i)] = "import os\nimport sys\n\nX = 1\n"
	}
	files["m03.py"] = "import csv\nimport os\n\nX = 1\n"
	in := detect(t, quality.New(tools()), files)
	in.Validator = failing("-import csv", audit.Regressed)
	out, text := propose(t, in)
	var titles []string
	for _, c := range out.Changes {
		titles = append(titles, c.Title)
	}
	want := []string{"Remove 19 unused imports from 10 files", "Remove 4 unused imports from 2 files"}
	if !slices.Equal(titles, want) || strings.Count(text, "import") != 1 || !strings.Contains(text, "import csv") {
		t.Errorf("got %q:\n%s", titles, text)
	}
}

func TestFilesThatTheTestsLoadAreGroupedApart(t *testing.T) {
	files := map[string]string{"test_a.py": "import m00\n\ndef test_a():\n    import m01\n    assert m00.X == m01.X\n"}
	for i := range 12 {
		files[fmt.Sprintf("m%02d.py", i)] = "import os\n\nX = 1\n"
	}
	files["m00.py"] = "import os\nimport m07\n\nX = m07.X\n"
	in := detect(t, quality.New(tools()), files)
	in.Validator = failing("nothing", audit.Regressed)
	out, _ := propose(t, in)
	if len(out.Changes) != 2 || !slices.Equal(slices.Sorted(maps.Keys(audit.ByPath(out.Changes[0].Edits))), []string{"m00.py", "m07.py"}) {
		t.Errorf("got %+v", out.Changes)
	}
}

// pins is a bumper that rewrites a package's line and, if sealed, the one line of a lock.
type pins struct {
	sealed bool
	asked  []string
}

func (b *pins) Changes(_ context.Context, p *project.Project, findings []audit.Finding) (changes []audit.Change, declined map[string]string) {
	for _, f := range findings {
		if b.asked = append(b.asked, f.ID); f.ID == "a" {
			declined = map[string]string{f.ID: "no release fixes it"}
			continue
		}
		edits := []audit.Edit{p.Snapshot.Edit(f.File, f.Facts.Site, "2")}
		if b.sealed {
			edits = append(edits, p.Snapshot.Edit("lock", audit.Span{End: 1}, f.ID))
		}
		changes = append(changes, audit.Change{Title: "Bump " + f.ID, Findings: []string{f.ID}, Edits: edits})
	}
	return changes, declined
}

func (b *pins) Join(ctx context.Context, p *project.Project, findings []audit.Finding) (audit.Change, error) {
	all := audit.Change{Title: "Bump all", Edits: []audit.Edit{p.Snapshot.Edit("lock", audit.Span{End: 1}, "all")}}
	changes, _ := b.Changes(ctx, p, findings)
	for _, c := range changes {
		all.Edits = append(all.Edits, c.Edits[0])
	}
	return all, nil
}

// vulnerable returns an input with a finding on each of the pins a to d, before two others.
func vulnerable(t *testing.T, bumper *pins) Input {
	files := injections(2)
	files["requirements.txt"], files["lock"] = "a==1\nb==1\nc==1\nd==1\n", "0\n"
	in := detect(t, security.Flow(), files)
	for i, name := range []string{"a", "b", "c", "d"} {
		in.Findings = slices.Insert(in.Findings, i, audit.Finding{
			ID: name, Analyst: audit.Security, File: "requirements.txt",
			Facts: audit.Facts{Site: audit.Span{Start: 5*i + 3, End: 5*i + 4}, Advisory: &audit.Advisory{Package: name}},
		})
	}
	in.Bumper = bumper
	return in
}

func TestBumpsThatShareALocksHash(t *testing.T) {
	in := vulnerable(t, &pins{sealed: true})
	if out, text := propose(t, in); !strings.HasPrefix(text, "all\na==1\nb==2\nc==2\nd==2\n") || out.Outcomes["d"] != out.Outcomes["b"] {
		t.Errorf("all patches give %q:\n%s", out.Outcomes, text)
	}
	in.Validator = failing("+all", audit.Regressed)
	if out, text := propose(t, in); !strings.HasPrefix(text, "b\na==1\nb==2\nc==1\n") || !strings.Contains(out.Outcomes["c"], `"Bump b", and waits`) {
		t.Errorf("bumps that fail together give %q:\n%s", out.Outcomes, text)
	}
	in.Validator = failing("+b\n", audit.Regressed)
	if out, text := propose(t, in); !strings.HasPrefix(text, "all\na==1\nb==1\nc==2\nd==2\n") || !strings.Contains(out.Outcomes["b"], "fails its checks") {
		t.Errorf("behind a bump that fails, the others give %q:\n%s", out.Outcomes, text)
	}
	validator := &judge{}
	in.Validator, in.All, in.Room, in.BumpRoom = validator, false, 5, 2
	if out, _ := propose(t, in); !strings.Contains(out.Outcomes["d"], "waits") || !slices.Equal(validator.batches, []int{3}) {
		t.Errorf("PRs give %q after batches of %v", out.Outcomes, validator.batches)
	}
}

func TestBumpsHaveTheirOwnCap(t *testing.T) {
	bumper := &pins{}
	in := vulnerable(t, bumper)
	in.All, in.Room, in.BumpRoom = false, 5, 2
	out, text := propose(t, in)
	if len(out.Changes) != 4 || !strings.HasPrefix(text, "a==1\nb==2\nc==2\nd==1\n") || slices.Contains(bumper.asked, "d") {
		t.Errorf("asked for %v, and got %d changes:\n%s", bumper.asked, len(out.Changes), text)
	}
	if out.Outcomes["a"] != "No patch: no release fixes it." || !strings.Contains(out.Outcomes["d"], "enough bumps") {
		t.Errorf("got %q", out.Outcomes)
	}
}

func TestInterruptedProposalKeepsNothingUnproven(t *testing.T) {
	in := detect(t, security.Flow(), injections(2))
	ctx, cancel := context.WithCancel(t.Context())
	in.Validator = &judge{result: func(string) audit.Result { cancel(); return audit.Regressed }}
	if out := Propose(ctx, in); len(out.Changes) > 0 || out.Outcomes[in.Findings[1].ID] != "No patch: the audit stopped first." {
		t.Errorf("got %+v", out)
	}
}
