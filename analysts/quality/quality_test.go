package quality

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

// found checks a fixture, whose header lists what must be found; every other import in it must stay.
func found(t *testing.T, fixture string, files map[string]string) audit.Check {
	t.Helper()
	archive, header := projecttest.Archive(t, fixture)
	maps.Copy(files, archive)
	p := projecttest.With(t, files, config.Repo{Ignore: []string{"scripts/"}}, "")
	result := New(toolchain.New(config.Default().Tools, false)).Detect(t.Context(), p)
	var got []string
	for _, f := range result.Findings {
		line := f.File + " " + f.Subject
		if f.Facts.NoFix != "" {
			line += " (no fix)"
		}
		got = append(got, line)
	}
	slices.Sort(got)
	if diff := cmp.Diff(strings.Split(strings.TrimSpace(header), "\n"), got); diff != "" {
		t.Error(diff)
	}
	return result.Check
}

func TestOnlyRemovableImportsAreFound(t *testing.T) {
	check := found(t, "testdata/imports.txtar", map[string]string{"saved.py": "\ufeffimport os; é = 'ö'; import re\r\n"})
	if check.Status != audit.Partial || !cmp.Equal(check.Unread, []string{"broken.py"}) {
		t.Errorf("check is %+v", check)
	}
}

func TestImportsThatAreNeededIndirectlyStay(t *testing.T) {
	if check := found(t, "testdata/indirect.txtar", map[string]string{}); check.Status != audit.OK {
		t.Errorf("check is %+v", check)
	}
}

func TestOddFilesCostOnlyThemselves(t *testing.T) {
	check := found(t, "testdata/odd.txtar", map[string]string{
		"latin.py":       "# coding: latin-1\nX = '\xe9\xe9'; import re\n",
		"deep.py":        "x = " + strings.Repeat("1+", 300_000) + "1\n",
		"pyproject.toml": "a = " + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000),
	})
	if check.Status == audit.Failed || slices.Contains(check.Unread, "latin.py") {
		t.Errorf("check is %+v", check)
	}
}

func TestPython2AndFlake8Settings(t *testing.T) {
	if check := found(t, "testdata/legacy.txtar", map[string]string{}); check.Status != audit.OK {
		t.Errorf("check is %+v", check)
	}
}

func FuzzFlake8Settings(f *testing.F) {
	f.Add("exclude = a/*\nper-file-ignores = a.py,b?.py:E1,F401 c.py:W")
	f.Fuzz(func(t *testing.T, settings string) {
		excused := flake8Excuses(repo.FromFiles(map[string]string{"sub/.flake8": "[flake8]\n" + settings}))
		if excused("sub/a.py"); excused("other/a.py") {
			t.Error("settings reach beyond their folder")
		}
	})
}
