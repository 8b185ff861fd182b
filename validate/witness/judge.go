package witness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/repo"
)

// Verdict is what a finding's witness makes of a fix.
type Verdict struct {
	Result audit.Result // Passed, Refused, or Unproven if it could not tell
	Detail string       // a clause in lower case
	After  string       // what reaches the sink now
	// Escapes is set when it is the hostile half that failed, and Partial when the witness starts part of the way along the path.
	Escapes, Partial bool
	// File and Text are the regression test, which failed before the fix and passed after. Else Unkept says why there is none.
	File, Text, Unkept string

	lines []string
}

// Executed reports whether the witness ran any of some lines of the unpatched code.
func (v Verdict) Executed(among func(file string, line int) bool) bool {
	return slices.ContainsFunc(v.lines, func(place string) bool {
		colon := strings.LastIndexByte(place, ':')
		line, err := strconv.Atoi(place[colon+1:])
		return colon >= 0 && err == nil && among(place[:colon], line)
	})
}

// Known reports, by ID, which of the findings have a witness that can judge a fix.
func (w *Witnesses) Known(ctx context.Context, findings []audit.Finding) map[string]bool {
	known := map[string]bool{}
	for id, f := range w.seek(ctx, findings) {
		known[id] = f.Plan != nil
	}
	return known
}

// Judge runs the findings' witnesses without and with some edits, and gives a verdict, by ID, for each finding that has one.
func (w *Witnesses) Judge(ctx context.Context, findings []audit.Finding, patched *repo.Snapshot) map[string]Verdict {
	sought, bySite := w.seek(ctx, findings), map[*site][]*found{}
	for _, id := range slices.Sorted(maps.Keys(sought)) {
		if f := sought[id]; f.Plan != nil {
			bySite[f.site] = append(bySite[f.site], f)
		}
	}
	verdicts := map[string]Verdict{}
	for _, group := range bySite {
		o := replayOf(group)
		o.Hasty = o.Django && len(o.Files) == 0 && !slices.ContainsFunc(group, (*found).replaysTests) // only a test needs the migrations
		lost := w.replay(ctx, group, o, patched, verdicts)
		if len(lost) > 0 && o.Django && !o.Hasty { // they were found without the migrations, whose rows may be in the way
			o = replayOf(lost)
			o.Hasty, o.Files = true, nil
			w.replay(ctx, lost, o, patched, verdicts)
		}
	}
	return verdicts
}

// replay notes the verdicts of one site's witnesses, and gives those that could not be repeated.
func (w *Witnesses) replay(ctx context.Context, group []*found, o order, patched *repo.Snapshot, verdicts map[string]Verdict) (lost []*found) {
	before, after := w.runBoth(ctx, group[0].site, o, patched)
	for _, f := range group {
		if verdicts[f.target.ID] = f.verdict(before, after); before.Results[f.target.ID].Hostile.Marker == "" {
			lost = append(lost, f)
		}
	}
	return lost
}

// runBoth carries out an order without and with some edits.
func (w *Witnesses) runBoth(ctx context.Context, s *site, o order, patched *repo.Snapshot) (before, after run) {
	o.Edited = patched.Edited()
	var control sync.WaitGroup
	control.Go(func() { before = w.run(ctx, s, w.Project.Snapshot, o, w.Budget) })
	after = w.run(ctx, s, patched, o, w.Budget)
	control.Wait()
	return before, after
}

func replayOf(group []*found) order {
	o := group[0].site.order()
	o.Replay, o.Plans, o.Files = true, map[string]json.RawMessage{}, map[string]string{}
	for _, f := range group {
		o.Targets, o.Plans[f.target.ID] = append(o.Targets, f.target), f.Plan
		for i, text := range f.Texts {
			o.Files[f.version(i)] = text
		}
	}
	return o
}

// version names the file in which a version of the test is tried.
func (f *found) version(i int) string {
	return strings.TrimSuffix(f.File, ".py") + strings.Repeat("_or", i) + ".py"
}

func (f *found) verdict(before, after run) Verdict {
	v := f.compare(before, after)
	v.Unkept = "it does not fail before the change and pass after it under the repository's runner"
	if after.Problem != "" {
		v.Unkept += " (" + after.Problem + ")"
	}
	v.Unkept = cmp.Or(f.Unkept, v.Unkept)
	for i, text := range f.Texts {
		name := path.Base(f.version(i))
		if halvesHold(before.Results[""].Tests[name], after.Results[""].Tests[name]) {
			v.File, v.Text, v.Unkept = f.File, text, ""
			break
		}
	}
	return v
}

// halvesHold reports whether a file has both halves, and each ends as it should.
func halvesHold(before, after map[string]string) bool {
	halves := map[bool]bool{}
	for name, outcome := range before {
		honest := strings.HasPrefix(name, "test_ordinary_")
		if halves[honest] = true; outcome != map[bool]string{true: "passed", false: "failed"}[honest] || after[name] != "passed" {
			return false
		}
	}
	return len(halves) == 2
}

func (f *found) compare(before, after run) Verdict {
	old, now := before.Results[f.target.ID], after.Results[f.target.ID]
	v := Verdict{Result: audit.Unproven, After: now.Hostile.Reached, Partial: f.Reason != "", lines: old.Lines}
	if old.Hostile.Marker == "" {
		v.Detail = "the witness could not be repeated: " + cmp.Or(old.Reason, before.Problem, "the marker did not break out again")
		return v
	}
	if now.Hostile.Reached == "" || len(now.Honest) != len(old.Honest) {
		v.Detail = "the witness could not be run with the change: " + cmp.Or(now.Reason, after.Problem, "it gave no answer")
		return v
	}
	if i := slices.IndexFunc(now.StandIns, func(name string) bool { return !slices.Contains(old.StandIns, name) }); i >= 0 {
		v.Detail = fmt.Sprintf("the change uses %s, which could not be loaded", now.StandIns[i])
		return v
	}
	if hostile := now.Hostile; hostile.Marker != "" {
		v.Result, v.Escapes = audit.Refused, true
		v.Detail = fmt.Sprintf("with the change, %s=%q still breaks out: %s", hostile.Parameter, hostile.Marker, hostile.Reached)
		return v
	}
	compared := 0
	for i, was := range old.Honest {
		difference, told := was.differs(now.Honest[i])
		if difference != "" {
			v.Result, v.Detail = audit.Refused, fmt.Sprintf("with the change, the ordinary value %q %s", was.Value, difference)
			if isGuessed(f.watch) {
				v.Result = audit.Unproven
			}
			return v
		}
		if !slices.Contains(was.Unsteady, "handed") && was.Aspects["handed"] != now.Honest[i].Aspects["handed"] {
			v.Detail = "the change hands other values to code that the witness cannot run"
			return v
		}
		if told && was.Reached && !slices.Contains(was.Unsteady, "effect") { // else the sink runs at another time, as in a thread
			compared++
		}
	}
	if v.Detail = "the marker no longer breaks out, but no ordinary value is known to compare"; compared > 0 {
		v.Result = audit.Passed
		v.Detail = fmt.Sprintf("no marker breaks out any more, and %d ordinary %s as before", compared, map[bool]string{true: "value works", false: "values work"}[compared == 1])
		if old.Honest[0].Aspects["steps"] != "" {
			v.Detail += ", in a call that is steered to the sink"
		}
	}
	return v
}

// differs says how a value behaves differently now, and whether there was anything to tell that by.
func (r record) differs(now record) (difference string, told bool) {
	if now.Crashed && !r.Crashed {
		return "no longer works: " + now.Ending, true
	}
	for _, aspect := range []string{"effect", "status", "answer", "files"} {
		was, is := r.Aspects[aspect], now.Aspects[aspect]
		if slices.Contains(r.Unsteady, aspect) || r.Crashed && (aspect == "status" || aspect == "answer") {
			continue
		}
		if was != is {
			was, is = whereUnlike(was, is)
			return fmt.Sprintf("differs in its %s: %q became %q", aspect, was, is), true
		}
		told = told || was != "" && aspect != "status"
	}
	if !slices.Contains(r.Unsteady, "steps") && !keepsSteps(r.Aspects["steps"], now.Aspects["steps"]) {
		return "no longer goes through all that it did", true
	}
	return "", told
}

// keepsSteps reports whether a steered function still takes its steps in their order. A fix may add some.
func keepsSteps(before, after string) bool {
	left := strings.Fields(after)
	for _, step := range strings.Fields(before) {
		i := slices.Index(left, step)
		if i < 0 {
			return false
		}
		left = left[i+1:]
	}
	return true
}

// whereUnlike cuts two texts to the place where they part.
func whereUnlike(a, b string) (string, string) {
	const context, length = 40, 100
	x, y, same := []rune(a), []rune(b), 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	from := max(0, same-context)
	return inert.Clip(string(x[from:]), length), inert.Clip(string(y[from:]), length)
}
