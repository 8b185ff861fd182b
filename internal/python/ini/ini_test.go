package ini_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/python/ini"
)

const sample = "top = 1\n[testenv]  ; all of them\n  deps =\n    pytest>=8\n    # none\n\n    mock\n  extras: test\n[flake8]\r\nignore = E1\r\n"

func TestParse(t *testing.T) {
	want := map[string]map[string]string{"": {"top": "1"}, "testenv": {"deps": "\npytest>=8\nmock", "extras": "test"}, "flake8": {"ignore": "E1"}}
	if diff := cmp.Diff(want, ini.Parse(sample)); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if diff := cmp.Diff(ini.Parse(text), ini.Parse(strings.ReplaceAll(text, "\n", "\r\n"))); diff != "" {
			t.Errorf("line ends matter: %s", diff)
		}
	})
}
