package manifest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/project/projecttest"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/saved"
)

// formats gives a repository with every format, and the listing that it should read as.
func formats(t testing.TB) (files map[string]string, want string) {
	return projecttest.Archive(t, "testdata/formats.txtar")
}

func listing(snapshot *repo.Snapshot) string {
	var out strings.Builder
	set := manifest.Read(snapshot, nil)
	for _, f := range set.Files {
		content, _ := snapshot.Read(f.Path)
		for _, r := range f.Requirements {
			written := saved.Open(content).Text[r.SpecSpan.Start:r.SpecSpan.End]
			fmt.Fprintf(&out, "%s:%d %s <%s>", r.File, r.Line, r, written)
			for _, note := range []string{"pin=" + r.Version, "extra=" + r.Extra, "group=" + r.Group, "hashes=" + strings.Join(r.Hashes, ",")} {
				if !strings.HasSuffix(note, "=") {
					out.WriteString(" " + note)
				}
			}
			out.WriteString(map[bool]string{true: " direct"}[r.Direct] + "\n")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(set.Unread)) {
		fmt.Fprintf(&out, "unread %s: %s\n", name, set.Unread[name])
	}
	return out.String()
}

func TestEveryFormatHoweverItIsSaved(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"clean":         func(text string) string { return text },
		"BOM and CRLF":  func(text string) string { return "\ufeff" + crlf(text) },
		"UTF-16":        func(text string) string { return "\xff\xfe" + saved.Open([]byte("\xff\xfe")).Encode(crlf(text)) },
		"no last feed":  func(text string) string { return strings.TrimRight(text, "\n") },
		"spaces at end": func(text string) string { return strings.ReplaceAll(text, "\n", "  \n") },
	} {
		files, want := formats(t)
		for path, text := range files {
			files[path] = save(text)
		}
		if diff := cmp.Diff(want, listing(repo.FromFiles(files))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestLoneCarriageReturns(t *testing.T) {
	got := listing(repo.FromFiles(map[string]string{"requirements.txt": "a==1 # why\rb==2\r", "setup.cfg": "[options]\r  install_requires =\r    c==3\r"}))
	if want := "requirements.txt:1 a==1 <==1> pin=1\nrequirements.txt:2 b==2 <==2> pin=2\nsetup.cfg:3 c==3 <==3> pin=3\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestProjects(t *testing.T) {
	files, _ := formats(t)
	set := manifest.Read(repo.FromFiles(files), nil)
	p, _ := set.ProjectOf("uv/src/shop/cart.py")
	if got, want := fmt.Sprint(p.Root, p.Dependencies, p.Extras, p.Groups, p.Lock.Path),
		"uv[flask>=2,<4 tool] map[empty:[] pg:[psycopg==3.1]] map[dev:[ruff pytest] test:[pytest]]uv/uv.lock"; strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(want, " ", "") {
		t.Errorf("got %s, want %s", got, want)
	}
	for file, want := range map[string]string{"uv/a/b.py": "3.9", "poetry/a.py": "3.8", "old/a.py": "2.7", "pipenv/a.py": "3.11", "a.py": "0.0"} {
		if got, _ := set.OldestPython(file); got.String() != want {
			t.Errorf("the oldest Python of %s is %s, want %s", file, got, want)
		}
	}
	for _, r := range set.Expand("requirements.txt") {
		if r.Constraint != (r.Name == "idna") {
			t.Errorf("%s: Constraint is %t", r.Name, r.Constraint)
		}
	}
}

func TestSpecifiers(t *testing.T) {
	for specifier, versions := range map[string][2]string{ // allowed, refused
		">=2.0,<3":                          {"2 2.11.3", "1.9 3.0 3.0rc1"},
		"~=2.10.1":                          {"2.10.1 2.10.9", "2.11 2.10"},
		"==2.*,!=2.3":                       {"2 2.4", "2.3.0 3"},
		">1.0":                              {"1.0.1 1.1.post1", "1.0 1.0.post1 1.0+cpu"},
		"==1.*":                             {"1.5", "1!1.5"},
		"===1.0":                            {"1.0", "1.0.0"},
		"==1.0":                             {"1.0.0 1.0+cpu", "1.0.post1"},
		manifest.FromPoetry("^0.2.3"):       {"0.2.9", "0.3 0.2.2"},
		manifest.FromPoetry("~1.2"):         {"1.2.9", "1.3"},
		manifest.FromPoetry(">= 1.2 < 1.5"): {"1.4", "1.5"},
		manifest.FromPoetry("~2.7 || ^3.6"): {"2.7 3.9", "2.6 4"},
		manifest.FromPoetry("1.2.*") + ",!=1.2.1": {"1.2.7", "1.3 1.2.1"},
	} {
		for i, want := range []bool{true, false} {
			for version := range strings.FieldsSeq(versions[i]) {
				if manifest.Allows(specifier, version) != want {
					t.Errorf("Allows(%q, %q) is not %t", specifier, version, want)
				}
			}
		}
	}
}

func TestMarkers(t *testing.T) {
	linux := manifest.Environments([]manifest.Python{{Major: 3, Minor: 10}})[0]
	for marker, want := range map[string]bool{
		`python_version > "3.9"`:        true,
		`'3.11' <= python_version`:      false,
		`python_full_version=='3.10.*'`: true,
		`os_name == "nt" or (extra == "Fast_IO" and "win" not in sys_platform)`: true,
		`extra == "other"`: false,
		`python_version >`: false,
		`(os_name != "nt"`: false,
	} {
		if linux.Holds(marker, "fast-io") != want {
			t.Errorf("%s is not %t", marker, want)
		}
	}
}

func TestNothingButARequirementReachesAnInstaller(t *testing.T) {
	for _, text := range []string{"a==1 --index-url x", "a; os_name == 'x'\n--index-url x", "a; os_name == 'x --index-url=y'", "-e .", "a[$(x)]"} {
		if r, ok := manifest.ParseRequirement(text); ok {
			t.Errorf("%q was read as %s", text, r)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, kind := range []manifest.Kind{manifest.UVLock, manifest.PipfileLock} {
		for _, text := range []string{"a = " + strings.Repeat(`["]",`, 1<<20), strings.Repeat("a.", 1<<20) + "a = 1"} {
			if _, err := manifest.Parse("f", kind, []byte(text)); err == nil {
				t.Errorf("%s: no error", kind)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	files, _ := formats(f)
	for name, text := range files {
		f.Add(name, text)
	}
	f.Fuzz(checkParse)
}

func checkParse(t *testing.T, name, text string) {
	snapshot := repo.FromFiles(map[string]string{name: text})
	listing(snapshot) // every span is inside its file
	for _, file := range manifest.Read(snapshot, nil).Files {
		for _, r := range file.Requirements {
			if again, ok := manifest.ParseRequirement(r.String()); !ok || again.Name != r.Name || again.Direct {
				t.Fatalf("%q is not safe for an installer", r)
			}
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	files, _ := formats(t)
	const marks = "\"'[]{}()=,;:#\\\n\r -.@|^*\xff"
	random := rand.New(rand.NewPCG(7, 8))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for range 200 {
			text := files[name]
			for range 1 + random.IntN(3) {
				at, mark := random.IntN(len(text)+1), random.IntN(len(marks))
				text = text[:at] + marks[mark:mark+random.IntN(2)] + text[min(len(text), at+random.IntN(1<<random.IntN(8))):]
			}
			checkParse(t, name, text)
		}
	}
}

func TestRequirementsAtAnyDepthOfTheirFolder(t *testing.T) {
	for file, want := range map[string]manifest.Kind{
		"requirements/py3/base.txt": manifest.Requirements, "api/Requirements/linux/dev.in": manifest.Requirements,
		"requirements/py3/README.txt": "", "docs/py3/base.txt": "",
	} {
		if got := manifest.KindOf(file); got != want {
			t.Errorf("%s: got %q", file, got)
		}
	}
}

func TestAHugeLineIsNoRequirement(t *testing.T) {
	if _, ok := manifest.ParseRequirement(strings.Repeat("a", 1<<20)); ok {
		t.Error("it was read as a name")
	}
}
