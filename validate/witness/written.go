package witness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// watched stands before a written test, and ends its run if it starts a process or uses the network.
const watched = `__import__("sentinel_witness.written").written.watch(__file__)` + "\n"

// Try holds a test that was written elsewhere, such as by a model, to a witness's two halves: tests named
// test_ordinary_* pass before and after a fix, and the others fail before it and pass after. It confirms nothing.
// The fix is refused if an ordinary test stops passing. If the test is at fault, the verdict is Unproven and says how.
func (w *Witnesses) Try(ctx context.Context, f audit.Finding, text string, patched *repo.Snapshot) Verdict {
	s, file := w.placeFor(ctx, f)
	if s == nil {
		return Verdict{Result: audit.Unproven}
	}
	o := s.order()
	o.Replay, o.Files = true, map[string]string{file: watched + text}
	before, after := w.runBoth(ctx, s, o, patched)
	was, is := before.Results[""].Tests[path.Base(file)], after.Results[""].Tests[path.Base(file)]
	if halvesHold(was, is) {
		return Verdict{Result: audit.Passed, Detail: "a test that the model wrote fails before the change and passes after it"}
	}
	v := Verdict{Result: audit.Unproven, Detail: "the test needs both halves, and each must end as it should"}
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if v.Detail += fmt.Sprintf("; %s %s before the change and %s after it", name, was[name], cmp.Or(is[name], "did not run")); strings.HasPrefix(name, "test_ordinary_") &&
			was[name] == "passed" && is[name] != "passed" {
			v.Result = audit.Refused
		}
	}
	if problem := cmp.Or(before.Problem, after.Problem); problem != "" {
		v.Detail += ": " + problem
	}
	return v
}

// Setting tells whoever writes a test for a finding how it will be run. It is empty if none can be.
func (w *Witnesses) Setting(ctx context.Context, f audit.Finding) string {
	s, file := w.placeFor(ctx, f)
	if s == nil {
		return ""
	}
	runner := "pytest"
	if len(s.command) > 0 {
		runner = "Django's own runner, so write a django.test.TestCase"
	} else if s.django {
		runner = "pytest with pytest-django"
	}
	return fmt.Sprintf("It is saved in the folder %q and run by %s. Imports start at the folder %q.", path.Dir(file), runner, s.home)
}

// placeFor gives the site and the path of a written test, or nil.
func (w *Witnesses) placeFor(ctx context.Context, f audit.Finding) (*site, string) {
	if w.Budget <= 0 {
		return nil, ""
	}
	w.mu.Lock()
	t := w.targetOf(f)
	w.mu.Unlock()
	s, err := newSites(w).of(ctx, t)
	if err != nil {
		return nil, ""
	}
	return s, path.Join(s.testFolder(t.File), "test_"+strings.Trim(t.Name, "_")+".py")
}

// testFolder gives the folder of the site's test that lies nearest to a file, or else the site's own.
func (s *site) testFolder(file string) string {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		near := slices.DeleteFunc(slices.Clone(s.tests), func(test string) bool { return !within(test, dir) })
		if len(near) > 0 {
			return path.Dir(slices.MinFunc(near, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }))
		}
		if dir == "." {
			return s.home
		}
	}
}
