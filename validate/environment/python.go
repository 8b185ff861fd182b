package environment

import (
	"cmp"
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

// Allowed lists the installed interpreters that the project says it runs on, newest first.
func (p Plan) Allowed() []toolchain.Interpreter {
	return slices.DeleteFunc(toolchain.Interpreters(), func(i toolchain.Interpreter) bool { return !p.allows(i) })
}

func (p Plan) allows(i toolchain.Interpreter) bool {
	return i.Minor >= oldestMinor && manifest.Python{Major: 3, Minor: i.Minor}.Meets(p.RequiresPython)
}

// Interpreter picks the Python that the project names, else the usual one, or the nearest that the project allows.
func (p Plan) Interpreter(usual toolchain.Interpreter) (toolchain.Interpreter, error) {
	wanted := usual.Minor
	if release := manifest.Release(p.PythonVersion); len(release) >= 2 && release[0] == 3 {
		wanted = release[1]
	}
	if wanted == usual.Minor && p.allows(usual) {
		return usual, nil
	}
	allowed := p.Allowed()
	if len(allowed) == 0 {
		return usual, fmt.Errorf("the repository needs Python %s, and none is installed: add one with `uv python install`", p.RequiresPython)
	}
	distance := func(i toolchain.Interpreter) int { return max(i.Minor-wanted, wanted-i.Minor) }
	return slices.MinFunc(allowed, func(a, b toolchain.Interpreter) int { return cmp.Compare(distance(a), distance(b)) }), nil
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
