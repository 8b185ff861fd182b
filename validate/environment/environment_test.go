package environment

import (
	"strings"
	"testing"

	"sentinel/internal/python/simple"
	"sentinel/internal/toolchain"
)

func TestTheRepositorysPythonIsChosen(t *testing.T) {
	installed := []toolchain.Interpreter{{Minor: 13}, {Minor: 11}, {Minor: 9}, {Minor: 7}}
	for _, c := range []struct {
		requires, named, ci string
		want, missing       int
	}{
		{"", "", "", 11, 0}, {">=3.8", "", "", 11, 0}, {">=3.12", "", "", 13, 0}, {"<3.11", "", "", 9, 0}, {"", "3.9", "", 9, 0},
		{"", "3.14", "", 13, 14}, {">=3.10", "3.7", "", 11, 0}, {">=3.14", "", "", 0, 14}, {"==3.10.*", "", "", 0, 10}, {">=4", "", "", 0, 0},
		{"", "", "3.9 3.13 3.14", 13, 0}, {"", "3.9", "3.9 3.13", 9, 0}, {"", "3.11", "3.14", 13, 14}, {"<3.13", "", "3.9 3.13", 9, 0},
	} {
		plan := Plan{RequiresPython: c.requires, PythonVersion: c.named, Pythons: strings.Fields(c.ci)}
		if got, missing := plan.Interpreter(toolchain.Interpreter{Minor: 11}, installed); got.Minor != c.want || missing != c.missing {
			t.Errorf("%+v: got 3.%d, and 3.%d is missing", c, got.Minor, missing)
		}
	}
}

func TestWheelsThatFit(t *testing.T) {
	const anywhere = "manylinux1.macosx_11_0_universal2"
	for tags, want := range map[string]bool{
		"py2.py3-none-any": true, "cp311-cp311-" + anywhere: true, "cp37-abi3-" + anywhere: true,
		"cp38-cp38-" + anywhere: false, "cp312-abi3-" + anywhere: false, "cp311-cp311-win_amd64": false, "py2-none-any": false,
	} {
		if got := fits(simple.File{Name: "a-1.0-" + tags + ".whl"}, toolchain.Interpreter{Minor: 11}); got != want {
			t.Errorf("%s: got %v", tags, got)
		}
	}
}
