package quality

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

// The fixture's header lists what must be found; every other import in it must stay.
func TestOnlyRemovableImportsAreFound(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/imports.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	files["saved.py"] = "\ufeffimport os; é = 'ö'; import re\r\n"
	p, err := project.New(t.Context(), repo.FromFiles(files), config.Repo{Ignore: []string{"scripts/"}}, "")
	if err != nil {
		t.Fatal(err)
	}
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
	if diff := cmp.Diff(strings.Split(strings.TrimSpace(string(archive.Comment)), "\n"), got); diff != "" {
		t.Error(diff)
	}
	if result.Check.Status != audit.Partial || !cmp.Equal(result.Check.Unread, []string{"broken.py"}) {
		t.Errorf("check is %+v", result.Check)
	}
}
