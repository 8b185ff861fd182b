package environment

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/toolchain"
)

// maxRetreats bounds how often one installation builds or gives up something.
const maxRetreats = 40

// servers take minutes to compile, and no test can import them: their modules exist only within the running server.
const servers = "uwsgi mod-wsgi"

var errOffline = errors.New("they are not all cached, and Sentinel is offline")

// installation fills one environment. When uv cannot meet the plan it builds the
// missing wheel or gives up as little as it can, and notes what it gave up: the
// tests that need it then fail with and without a fix, and so prove nothing.
type installation struct {
	*Builder
	Plan
	python toolchain.Interpreter
	dir    string

	built, without, unlisted []string // packages
	notes                    []string
	others                   []toolchain.Interpreter // those that it may still move to, newest first
}

// betterPython asks for an installation to start again on another interpreter.
type betterPython struct {
	toolchain.Interpreter
	why string
}

func (b betterPython) Error() string { return "the dependencies need Python " + b.Version() }

// fill makes the environment, on another Python where its dependencies call for one.
func (b *Builder) fill(ctx context.Context, dir string, plan Plan, python toolchain.Interpreter, reason string) error {
	others, previous := plan.Allowed(b.Tools.Interpreters()), python
	for {
		others = slices.DeleteFunc(others, func(other toolchain.Interpreter) bool { return other.Minor == python.Minor })
		job := installation{Builder: b, Plan: plan.on(python), python: python, dir: dir, others: others}
		announce(ctx, python, reason)
		err := job.run(ctx)
		better, again := errors.AsType[betterPython](err)
		if !again {
			return err
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		next, settled := move(previous, python, better.Interpreter)
		previous, python, reason = python, next, "since "+better.why
		if settled {
			others, reason = nil, "since no version suits them all"
		}
	}
}

// move gives the Python to try next. Where the dependencies call both ways it settles
// on the newer of the last two, for a pin can move only to a later release.
func move(previous, current, asked toolchain.Interpreter) (next toolchain.Interpreter, settled bool) {
	switch {
	case (asked.Minor-current.Minor)*(current.Minor-previous.Minor) >= 0:
		return asked, false
	case previous.Minor > current.Minor:
		return previous, true
	}
	return current, true
}

func (n *installation) run(ctx context.Context) error {
	if _, err := n.Tools.RunUV(ctx, "", "venv", "--no-project", "--allow-existing", "--python", n.python.Path, n.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(n.wheels(n.python), 0o755); err != nil {
		return err
	}
	if err := n.standIn(ctx); err != nil {
		return err
	}
	err := n.attempt(ctx)
	for retreats := 0; err != nil; retreats++ {
		complaint, ok := errors.AsType[toolchain.Complaint](err)
		if !ok || retreats == maxRetreats {
			return err
		}
		if n.Tools.Offline() {
			return errOffline
		}
		if err := n.retreat(ctx, complaint); err != nil {
			return err
		}
		err = n.attempt(ctx)
	}
	if n.Before != "" {
		n.note("the packages are those of " + n.Before + ", since the newest did not work")
	}
	return errors.Join(os.WriteFile(filepath.Join(n.dir, notesFile), []byte(strings.Join(n.notes, "; ")), 0o644),
		os.WriteFile(filepath.Join(n.dir, withoutFile), []byte(strings.Join(n.without, "\n")), 0o644))
}

func (n *installation) attempt(ctx context.Context) error {
	pins, excludes := filepath.Join(n.dir, "pins.txt"), filepath.Join(n.dir, "excludes.txt")
	left := strings.Join(slices.Concat(n.own(), n.without, strings.Fields(servers)), "\n")
	if err := errors.Join(os.WriteFile(pins, []byte(lines(n.hashed(n.Pins))), 0o644), os.WriteFile(excludes, []byte(left), 0o644)); err != nil {
		return err
	}
	args := []string{"pip", "install", "--python", n.dir, "--only-binary", ":all:", "-r", "-", "--constraints", pins, "--excludes", excludes, "--find-links", n.wheels(n.python)}
	_, err := n.Tools.RunUV(ctx, lines(n.hashed(slices.Concat(n.Needed, n.ForTests)))+"pytest\n", append(args, n.cutoffs()...)...)
	return err
}

// cutoffs holds uv to the releases of the project's time. What the repository pins is exempt, since a wheel may come years after its release.
func (n *installation) cutoffs() []string {
	if n.Before == "" {
		return nil
	}
	days := map[string]string{}
	for name := range strings.FieldsSeq(pytestParts) {
		days[name] = max(n.Before, pytestDay)
	}
	for _, r := range n.requirements() {
		if r.Version != "" {
			days[r.Name] = "2999-01-01"
		}
	}
	args := []string{"--exclude-newer", n.Before}
	for name, day := range days {
		args = append(args, "--exclude-newer-package", name+"="+day)
	}
	return args
}

// hashed drops the hashes of what we built, whose source was checked instead, and of what has no listed wheel.
func (n *installation) hashed(requirements []manifest.Requirement) []manifest.Requirement {
	requirements = slices.Clone(requirements)
	for i, r := range requirements {
		if r.Version == "" || n.hasWheel(n.python, r.Name) || slices.Contains(n.unlisted, r.Name) {
			requirements[i].Hashes = nil
		}
	}
	return requirements
}

// retreat changes something about the next attempt, or returns why nothing helps.
func (n *installation) retreat(ctx context.Context, complaint toolchain.Complaint) error {
	text := string(complaint)
	if match := regexp.MustCompile(`does not satisfy Python([<>=!~][\d.,<>=!~*]*[\d*])`).FindStringSubmatch(text); match != nil {
		for _, other := range slices.Backward(n.others) {
			if (manifest.Python{Major: 3, Minor: other.Minor}).Meets(match[1]) {
				return betterPython{other, "one of them needs Python " + match[1]}
			}
		}
	}
	if match := regexp.MustCompile("Wheels are required for `([\\w.-]+)`|([\\w.-]+)\\S* has no wheels with a matching").FindStringSubmatch(text); match != nil {
		return n.supply(ctx, manifest.Normalise(match[1]+match[2]), text)
	}
	if match := regexp.MustCompile(`([\w.-]+)\S* was not found in the (?:package registry|provided)`).FindStringSubmatch(text); match != nil {
		return n.giveUp(manifest.Normalise(match[1]), "is not in the operator's indexes", complaint)
	}
	if match := regexp.MustCompile(`there is no version of ([\w.-]+)\S*==`).FindStringSubmatch(text); match != nil && n.repin(manifest.Normalise(match[1]), "", "the indexes lack") {
		return nil
	}
	if match := regexp.MustCompile("Hash mismatch for `([\\w.-]+)").FindStringSubmatch(text); match != nil && !slices.Contains(n.unlisted, manifest.Normalise(match[1])) {
		// A lock lists the files of its day. Where pip would build the source, uv takes a wheel that was added since.
		n.unlisted = append(n.unlisted, manifest.Normalise(match[1]))
		n.notes = append(n.notes, match[1]+" came from a wheel whose hash the repository does not list")
		return nil
	}
	if !strings.Contains(text, "No solution found") {
		return complaint
	}
	return n.resolve(ctx, complaint)
}

// repin puts a version, or any for "", in the place of a package's pin, and reports whether the repository pins it.
func (n *installation) repin(name, version, why string) (pinned bool) {
	for _, list := range []*[]manifest.Requirement{&n.Needed, &n.ForTests, &n.Pins} {
		*list = slices.Clone(*list)
		for i, r := range *list {
			if r.Name == name && r.Version != "" {
				(*list)[i], pinned = manifest.Requirement{Name: name, Version: version, Extras: r.Extras, Marker: r.Marker}, true
				if version != "" {
					(*list)[i].Specifier = "==" + version
				}
			}
		}
	}
	if pinned {
		said := name + " is not at its pinned version, which "
		n.notes = append(slices.DeleteFunc(n.notes, func(note string) bool { return strings.HasPrefix(note, said) }), said+why)
	}
	return pinned
}

func (n *installation) note(text string) {
	if !slices.Contains(n.notes, text) {
		n.notes = append(n.notes, text)
	}
}

func (n *installation) giveUp(name, why string, cause error) error {
	if slices.Contains(n.without, name) {
		return cause
	}
	n.without, n.notes = append(n.without, name), append(n.notes, name+" "+why)
	return nil
}
