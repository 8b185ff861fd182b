package environment

import (
	"strings"
	"testing"

	"sentinel/internal/python/manifest"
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

func TestDependenciesThatCallBothWaysSettleOnTheNewerPython(t *testing.T) {
	for _, c := range []struct {
		previous, current, asked, want int
		settled                        bool
	}{{11, 11, 10, 10, false}, {11, 12, 13, 13, false}, {11, 10, 14, 11, true}, {11, 12, 9, 12, true}} {
		next, settled := move(toolchain.Interpreter{Minor: c.previous}, toolchain.Interpreter{Minor: c.current}, toolchain.Interpreter{Minor: c.asked})
		if next.Minor != c.want || settled != c.settled {
			t.Errorf("%+v gives %d and %v", c, next.Minor, settled)
		}
	}
}

func TestWhichMovesOfAPinAreMajor(t *testing.T) {
	for versions, want := range map[[2]string]bool{{"1.3.24", "2.0.0"}: true, {"6.0.1", "6.0.2"}: false, {"2023.8.8", "2024.9.11"}: false, {"0.9", "1.0"}: false, {"1.0", ""}: false} {
		if isNextMajor(versions[0], versions[1]) != want {
			t.Errorf("%v: want %v", versions, want)
		}
	}
}

func TestALaterInstallationSaysWhatIsDifferent(t *testing.T) {
	var a announcer
	needs := func(lines ...string) (all []manifest.Requirement) {
		for _, line := range lines {
			r, _ := manifest.ParseRequirement(line)
			all = append(all, r)
		}
		return all
	}
	for i, step := range []struct {
		plan Plan
		want string
	}{
		{Plan{Needed: needs("six==1.0")}, ""},
		{Plan{Needed: needs("six==1.0"), ForTests: needs("mock")}, "now with mock"},
		{Plan{Needed: needs("six==1.1"), ForTests: needs("mock")}, "now with six 1.1"},
		{Plan{Needed: needs("six==1.1"), Pythons: []string{"3.9"}}, "to try the tests on that version"},
		{Plan{Needed: needs("six==1.1"), Before: "2021-03-04"}, "as they were on 2021-03-04, since newer ones failed"},
		{Plan{Needed: needs("idna"), Local: []manifest.Project{{Root: "other"}}}, ""},
	} {
		if got := a.reason(step.plan); got != step.want {
			t.Errorf("step %d: got %q, want %q", i, got, step.want)
		}
	}
}
