// Package fix is what a codemod is, and what it works with: its finding's facts, an
// editor, and answers about where values come from. It reads a project and writes nothing.
package fix

import (
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"sync"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// Codemod fixes the findings of one rule.
type Codemod struct {
	Rule  string
	Basis audit.Basis
	// Run is called for each site that a finding stands for. It edits where the code
	// shows that the fix is right, and otherwise returns why it does not.
	Run func(*Context) error
	// RunInPage takes the place of Run for a finding in a template. Its Context has no File, Site or Operand.
	RunInPage func(*Context) error
	// Suggest takes the place of Run for a file that Sentinel never edits. It returns edits to show, and their title.
	Suggest func(f audit.Finding, content []byte) (title string, edits []audit.Edit, err error)

	// Yields: the fix waits if another one moves or copies the code that it changes.
	Yields bool
	// NeedsSetup: tests may fail until a person has followed the patch's steps, and no model could mend that.
	NeedsSetup bool
	// GroupTitle is the title of a patch for many files, with a %d for the findings and one for the files.
	GroupTitle string
}

// Words present a patch.
type Words struct {
	Title       string // one imperative line, without the place
	Summary     string
	BeforeMerge []string
}

// Context is a codemod's work on one site.
type Context struct {
	*rewrite.Editor
	Words
	Finding       audit.Finding
	File          *rewrite.File
	Site, Operand syntax.Node
	// Tainted lists the expressions of the site's function that the detector saw carry untrusted data.
	Tainted []audit.Span
}

// Describe sets the words of the patch.
func (x *Context) Describe(title, summary string, beforeMerge ...string) {
	x.Words = Words{title, summary, beforeMerge}
}

// Declined says why a finding gets no patch from a codemod.
type Declined struct {
	Reason string
	// Final forbids a model's patch too: any patch would break stored data or a
	// protocol, or rests on a decision that the code does not show.
	Final bool
}

func (d *Declined) Error() string { return d.Reason }

// Decline leaves a finding to a model or a person.
func Decline(format string, args ...any) error {
	return &Declined{Reason: fmt.Sprintf(format, args...)}
}

// Advise leaves a finding to a person.
func Advise(format string, args ...any) error {
	return &Declined{Reason: fmt.Sprintf(format, args...), Final: true}
}

// Setting returns the finding's own setting if it has one of the space-separated
// names, or else the first such within the site.
func (x *Context) Setting(names string) semantic.Setting {
	for _, s := range append([]semantic.Setting{semantic.SettingOf(x.Operand), semantic.SettingOf(x.Site)}, semantic.SettingsIn(x.Site)...) {
		if naming.Among(s.Name, names) {
			return s
		}
	}
	return semantic.Setting{}
}

// IsDeployed reports whether code is not just for development, tests or an example.
func (x *Context) IsDeployed(n syntax.Node) bool {
	return semantic.StageOf(x.FileOf(n).Module, n) == semantic.Deployed
}

// Texts yields the path and text of each file, but for tests, that has one of the extensions.
func (x *Context) Texts(extensions ...string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, f := range x.Snapshot.Files() {
			if !slices.Contains(extensions, path.Ext(f.Path)) || f.Size > repo.MaxSourceSize || x.Index.IsTest(f.Path) {
				continue
			}
			if content, err := x.Snapshot.Read(f.Path); err == nil && !yield(f.Path, repo.Text(content)) {
				return
			}
		}
	}
}

// Pages yields the templates and scripts that browsers get.
func (x *Context) Pages() iter.Seq2[string, string] {
	return x.Texts(".html", ".htm", ".jinja", ".jinja2", ".j2", ".js", ".jsx", ".ts", ".tsx", ".vue", ".svelte")
}

// Nodes yields the nodes of some kinds in the repository's Python, but for tests.
func (x *Context) Nodes(kinds ...syntax.Kind) iter.Seq[syntax.Node] {
	return func(yield func(syntax.Node) bool) {
		for f := range x.Application() {
			for n := range f.Root().Find(kinds...) {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// CallsNamed lists the repository's calls of functions and methods with a last name, but for those of tests.
func (x *Context) CallsNamed(name string) []syntax.Node {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() map[string][]syntax.Node {
		calls := map[string][]syntax.Node{}
		for call := range x.Nodes(syntax.Call) {
			calls[call.Name()] = append(calls[call.Name()], call)
		}
		return calls
	})[name]
}

// Pattern compiles an expression on first use, which keeps it out of the program's start.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
