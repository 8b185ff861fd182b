package environment

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/fetch"
	"sentinel/internal/inert"
	"sentinel/internal/python/manifest"
	"sentinel/internal/toolchain"
)

// maxRetreats bounds how often one installation builds or gives up something.
const maxRetreats = 40

// seldomImported matches what is not worth compiling ahead. pytest brings pygments, whose lexers would be half the work.
const seldomImported = `/(tests|locale|pygments/styles)/|/pygments/lexers/(?!python|diff|__init__|_mapping)`

// installation fills one environment. When uv cannot meet the plan it builds the
// missing wheel or gives up as little as it can, and notes what it gave up: the
// tests that need it then fail with and without a fix, and so prove nothing.
type installation struct {
	*Builder
	Plan
	python toolchain.Interpreter
	dir    string

	built, without, notes []string
	loosened              bool
}

func (n *installation) run(ctx context.Context) error {
	if _, err := n.Tools.RunUV(ctx, "", "venv", "--no-project", "--allow-existing", "--python", n.python.Path, n.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(n.wheels(n.python), 0o755); err != nil {
		return err
	}
	err := n.attempt(ctx)
	for retreats := 0; err != nil; retreats++ {
		complaint, ok := errors.AsType[toolchain.Complaint](err)
		if !ok || retreats == maxRetreats {
			return err
		}
		if n.Tools.Offline() {
			return errors.New("they are not all cached, and Sentinel is offline")
		}
		if err := n.retreat(ctx, complaint); err != nil {
			return err
		}
		err = n.attempt(ctx)
	}
	// Tests cannot write here, so each run would compile everything again. -S keeps .pth files from running.
	_ = toolchain.Command(ctx, n.python.Path, "-I", "-S", "-m", "compileall", "-qq", "-j0", "-x", seldomImported, filepath.Join(n.dir, "lib")).Run()
	return errors.Join(ctx.Err(), os.WriteFile(filepath.Join(n.dir, notesFile), []byte(strings.Join(n.notes, "; ")), 0o644))
}

func (n *installation) attempt(ctx context.Context) error {
	pins, excludes := filepath.Join(n.dir, "pins.txt"), filepath.Join(n.dir, "excludes.txt")
	left := strings.Join(append(n.own(), n.without...), "\n")
	if err := errors.Join(os.WriteFile(pins, []byte(lines(n.hashed(n.Pins))), 0o644), os.WriteFile(excludes, []byte(left), 0o644)); err != nil {
		return err
	}
	_, err := n.Tools.RunUV(ctx, lines(n.hashed(slices.Concat(n.Needed, n.ForTests)))+"pytest\n", "pip", "install",
		"--python", n.dir, "--only-binary", ":all:", "-r", "-", "--constraints", pins, "--excludes", excludes,
		"--find-links", n.wheels(n.python))
	return err
}

// hashed drops the hashes of what we built, whose source was checked instead.
func (n *installation) hashed(requirements []manifest.Requirement) []manifest.Requirement {
	requirements = slices.Clone(requirements)
	for i, r := range requirements {
		if r.Version == "" || n.hasWheel(n.python, r.Name) {
			requirements[i].Hashes = nil
		}
	}
	return requirements
}

// retreat changes something about the next attempt, or returns why nothing helps.
func (n *installation) retreat(ctx context.Context, complaint toolchain.Complaint) error {
	text := string(complaint)
	if match := regexp.MustCompile("Wheels are required for `([\\w.-]+)`|([\\w.-]+)\\S* has no wheels with a matching").FindStringSubmatch(text); match != nil {
		return n.supply(ctx, manifest.Normalise(match[1]+match[2]), text)
	}
	if match := regexp.MustCompile(`([\w.-]+)\S* was not found in the (?:package registry|provided)`).FindStringSubmatch(text); match != nil {
		return n.giveUp(manifest.Normalise(match[1]), "is not in the operator's indexes", complaint)
	}
	if match := regexp.MustCompile(`there is no version of ([\w.-]+)\S*==`).FindStringSubmatch(text); match != nil && n.unpin(manifest.Normalise(match[1])) {
		return nil
	}
	if !strings.Contains(text, "No solution found") || n.loosened && len(n.Pins) == 0 {
		return complaint
	}
	if n.loosened {
		n.Pins, n.notes = nil, append(n.notes, "the locked versions could not be installed and were not used")
		return nil
	}
	n.loosened, n.notes = true, append(n.notes, "the test tools' versions were chosen freely, since the declared ones conflict")
	n.ForTests = slices.Clone(n.ForTests)
	for i, r := range n.ForTests {
		n.ForTests[i] = manifest.Requirement{Name: r.Name, Extras: r.Extras, Marker: r.Marker}
	}
	return nil
}

// unpin frees a package whose pinned version the indexes lack, and reports whether the repository pins it.
func (n *installation) unpin(name string) (pinned bool) {
	for _, list := range []*[]manifest.Requirement{&n.Needed, &n.ForTests, &n.Pins} {
		*list = slices.Clone(*list)
		for i, r := range *list {
			if r.Name == name && r.Version != "" {
				(*list)[i], pinned = manifest.Requirement{Name: name, Extras: r.Extras, Marker: r.Marker}, true
			}
		}
	}
	if pinned {
		n.notes = append(n.notes, name+" is not at its pinned version, which the indexes lack")
	}
	return pinned
}

// supply builds the wheel of a package that has none for this Python.
func (n *installation) supply(ctx context.Context, name, complaint string) error {
	if slices.Contains(n.built, name) {
		return n.giveUp(name, "has no wheel that fits", toolchain.Complaint(complaint))
	}
	n.built = append(n.built, name)
	wanted := n.wanted(name, complaint)
	err := n.buildWheel(ctx, n.python, wanted)
	if _, failed := errors.AsType[buildError](err); !failed && !errors.Is(err, fetch.ErrNotFound) {
		return err // nil, or a fault that may pass and so must not be cached
	}
	if name == "psycopg2" { // its makers publish the same code, built, under this name
		wanted.Name, wanted.Hashes = "psycopg2-binary", nil
		n.Needed, n.without = append(slices.Clone(n.Needed), wanted), append(n.without, name)
		return nil
	}
	return n.giveUp(name, "could not be built: "+inert.Clip(err.Error(), 160), err)
}

// wanted joins all that the repository, or else the complaint, says of a package's version.
func (n *installation) wanted(name, complaint string) manifest.Requirement {
	wanted := manifest.Requirement{Name: name}
	var clauses []string
	for _, r := range slices.Concat(n.Needed, n.ForTests, n.Pins) {
		if r.Name == name && r.Version != "" {
			return manifest.Requirement{Name: name, Specifier: r.Specifier, Version: r.Version, Hashes: r.Hashes}
		} else if r.Name == name && r.Specifier != "" {
			clauses = append(clauses, r.Specifier)
		}
	}
	if match := regexp.MustCompile(`depends on (` + regexp.QuoteMeta(name) + `[<>=!~]\S*\w)`).FindStringSubmatch(complaint); match != nil {
		if r, ok := manifest.ParseRequirement(match[1]); ok {
			clauses = append(clauses, r.Specifier)
		}
	}
	wanted.Specifier = strings.Join(clauses, ",")
	return wanted
}

func (n *installation) giveUp(name, why string, cause error) error {
	if slices.Contains(n.without, name) {
		return cause
	}
	n.without, n.notes = append(n.without, name), append(n.notes, name+" "+why)
	return nil
}
