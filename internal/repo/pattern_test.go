package repo

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPatternsIgnoreWhatGitDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	line := func() string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = pick("a", "b", "*", "**", "*.py", "c.*", "[ab]", "[!a]", "a?", `x\ y`, "{a,b}", "[a")
		}
		return pick("", "", "", "!") + pick("", "", "/") + strings.Join(parts, "/") + pick("", "", "/", " ") + pick("\n", "\r\n")
	}
	files := map[string]string{}
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/", "b/b/c/"} {
		for _, name := range []string{"c.py", "ab", "x y", "{a,b}"} {
			files[dir+name] = ""
		}
	}
	dir := write(t, t.TempDir(), files)
	runGit(t, dir, "init", "-q")
	for range 80 {
		rules := map[string]string{".git/info/exclude": line(), ".gitignore": line() + line(), "a/.gitignore": line()}
		expectPaths(t, opened(t, write(t, dir, rules)), strings.FieldsFunc(runGit(t, dir, "ls-files", "-o", "--exclude-standard"), func(r rune) bool { return r == '\n' })...)
		if t.Failed() {
			t.Fatalf("under %q", rules)
		}
	}
}

func TestAMatcherCoversAFoldersFiles(t *testing.T) {
	matches := Matcher([]string{"docs/", "!docs/keep.py", "/top.py", "gen/**", "*_old", "./old/", "!./old/keep.py"})
	for name, want := range map[string]bool{
		"docs/a/b.py": true, "app/docs/b.py": true, "docs/keep.py": false, "docs": false, "top.py": true, "app/top.py": false,
		"gen/a/b.py": true, "gen": false, "app/v1_old/b.py": true, "old/a.py": true, "old/keep.py": false, "app/old/a.py": false,
	} {
		if matches(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func FuzzMatcher(f *testing.F) {
	f.Add("a/**/[!b]*.py", "a/b/c.py")
	f.Add(strings.Repeat("**/*a", 30)+"b", strings.Repeat("aaaa/", 40)+"a")
	f.Fuzz(func(t *testing.T, line, name string) {
		if line == "" || strings.ContainsAny(line, "\n\ufeff") || strings.ContainsAny(line[:1], "!#") {
			return
		}
		if Matcher([]string{line, "!" + line})(name) {
			t.Errorf("%q and its negation ignore %q", line, name)
		}
	})
}
