package environment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
	"sentinel/internal/toolchain"
)

// oldestMinor is the oldest Python 3 that uv and our scripts work with.
const oldestMinor = 8

// newestMinor is the newest Python 3 that is installed for a project that names none.
const newestMinor = 14

// Allowed keeps, of some interpreters, those that the project says it runs on.
func (p Plan) Allowed(installed []toolchain.Interpreter) []toolchain.Interpreter {
	return slices.DeleteFunc(slices.Clone(installed), func(i toolchain.Interpreter) bool { return !p.allows(i.Minor) })
}

func (p Plan) allows(minor int) bool {
	return minor >= oldestMinor && manifest.Python{Major: 3, Minor: minor}.Meets(p.RequiresPython)
}

// named lists the versions that the project names and allows, best first: its own if
// that is among those wanted, and then the newest, under which tracing costs least.
// For versions that are too old it gives the oldest that works, and for none that of the project's time.
func (p Plan) named() (minors []int) {
	minorOf := func(version string) int {
		if release := manifest.Release(version); len(release) >= 2 && release[0] == 3 && p.allows(release[1]) {
			return release[1]
		}
		return 0
	}
	for _, version := range p.Pythons {
		minors = append(minors, minorOf(version))
	}
	minors = slices.DeleteFunc(minors, func(minor int) bool { return minor == 0 })
	slices.SortFunc(minors, func(a, b int) int { return cmp.Compare(b, a) })
	if own := minorOf(p.PythonVersion); own != 0 && (len(minors) == 0 || slices.Contains(minors, own)) {
		return append([]int{own}, minors...)
	} else if len(minors) > 0 {
		return minors
	}
	tooOld := func(version string) bool {
		release := manifest.Release(version)
		return len(release) >= 2 && release[0] == 3 && release[1] < oldestMinor
	}
	if p.allows(oldestMinor) && (tooOld(p.PythonVersion) || slices.ContainsFunc(p.Pythons, tooOld)) {
		return []int{oldestMinor}
	}
	if p.Before != "" {
		for minor := pythonOf(p.Before); minor >= oldestMinor; minor-- {
			if p.allows(minor) {
				return []int{minor}
			}
		}
	}
	return nil
}

// Interpreter picks, of those installed, a Python that the project names, else the usual one, or the nearest
// that it allows. missing is the version that would serve better, or 0. The interpreter is zero if none will do.
func (p Plan) Interpreter(usual toolchain.Interpreter, installed []toolchain.Interpreter) (chosen toolchain.Interpreter, missing int) {
	allowed, named := p.Allowed(append([]toolchain.Interpreter{usual}, installed...)), p.named()
	for _, minor := range named {
		if i := slices.IndexFunc(allowed, func(i toolchain.Interpreter) bool { return i.Minor == minor }); i >= 0 {
			return allowed[i], 0
		}
	}
	if missing = cmp.Or(named...); len(allowed) > 0 {
		wanted := cmp.Or(missing, usual.Minor)
		distance := func(i toolchain.Interpreter) int { return max(i.Minor-wanted, wanted-i.Minor) }
		return slices.MinFunc(allowed, func(a, b toolchain.Interpreter) int { return cmp.Compare(distance(a), distance(b)) }), missing
	}
	for minor := newestMinor; missing == 0 && minor >= oldestMinor; minor-- {
		if p.allows(minor) {
			missing = minor
		}
	}
	return chosen, missing
}

// interpreter installs the Python that a plan lacks. Where it cannot, it says so in a note and makes do.
func (b *Builder) interpreter(ctx context.Context, plan Plan, usual toolchain.Interpreter) (python toolchain.Interpreter, note string, err error) {
	python, missing := plan.Interpreter(usual, b.Tools.Interpreters())
	cause := errors.New("no release meets that")
	if missing != 0 {
		install, _ := b.pythons.LoadOrStore(missing, sync.OnceValues(func() (toolchain.Interpreter, error) { return b.Tools.InstallPython(ctx, missing) }))
		var installed toolchain.Interpreter
		if installed, cause = install.(func() (toolchain.Interpreter, error))(); cause == nil {
			return installed, "", nil
		}
		note = fmt.Sprintf("Python is %s, since 3.%d could not be installed", python.Version(), missing)
	}
	if python.Path == "" {
		return python, "", fmt.Errorf("the repository needs Python %s, and none could be installed: %w", plan.RequiresPython, cause)
	}
	return python, note, ctx.Err()
}

var wheelTags = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-(?:cp3(\d+)|[\w.]*py3)-(\w+)-([\w.]+)\.whl$`) })

// fits reports whether a file is a wheel that this system's Python of some version can use.
func fits(file simple.File, python toolchain.Interpreter) bool {
	tags := wheelTags().FindStringSubmatch(file.Name)
	if tags == nil || !(manifest.Python{Major: 3, Minor: python.Minor}).Meets(file.RequiresPython) {
		return false
	}
	system := map[string]string{"linux": "manylinux", "darwin": "macosx"}[runtime.GOOS]
	processors := map[string][]string{"amd64": {"x86_64", "universal2"}, "arm64": {"aarch64", "arm64", "universal2"}}[runtime.GOARCH]
	native := strings.Contains(tags[3], system) && slices.ContainsFunc(processors, func(name string) bool { return strings.HasSuffix(tags[3], name) })
	minor, _ := strconv.Atoi(tags[1])
	return (tags[1] == "" || minor == python.Minor && !strings.HasSuffix(tags[2], "t") || tags[2] == "abi3" && minor < python.Minor) &&
		(tags[3] == "any" || native)
}
