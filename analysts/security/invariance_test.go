package security_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sentinel/analysts/security"
	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/analysts/security/secrets"
	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

var seed = flag.Uint64("seed", 1, "chooses how the fixtures are rewritten")

// lures are words that a careless rule might take for a fact about the code.
var lures = strings.Fields(`bcrypt cache etag csrf webhook text/html application/json content_type shell=True os.system( execute WHERE
	render escape allowed validate password secret token save commit write_only SECRET_KEY .html rmtree realm credentials parser ** debug example`)

// edit replaces a span of a file.
type edit struct {
	audit.Span
	text string
}

func insertion(at int, text string) edit { return edit{audit.Span{Start: at, End: at}, text} }

func lure(random *rand.Rand) string {
	words := make([]string, 6)
	for i := range words {
		words[i] = lures[random.IntN(len(lures))]
	}
	return "  # " + strings.Join(words, " ")
}

func addComments(m *index.Module, random *rand.Rand) (edits []edit) {
	for line := 1; line <= m.Root().EndLine(); line++ {
		end := m.Tree().LineSpan(line).End - 1
		if at := m.Tree().At(audit.Span{Start: end, End: end + 1}); end > 0 && m.Tree().Source()[end-1] != '\\' && !inString(at) {
			edits = append(edits, insertion(end, lure(random)))
		}
	}
	return edits
}

func inString(n syntax.Node) bool {
	return n.Kind() == syntax.String || n.Enclosing(syntax.String).OK()
}

// reformat swaps quotes, spaces out operators and breaks lines in brackets, but leaves lines alone that an ignore comment may cover.
func reformat(m *index.Module, random *rand.Rand) (edits []edit) {
	for n := range m.Root().Find() {
		near := audit.Span{Start: m.Tree().LineSpan(max(n.Line()-1, 1)).Start, End: m.Tree().LineSpan(n.EndLine()).End}
		switch text := n.Text(); {
		case inString(n.Parent()) || len(m.Tree().CommentsIn(near)) > 0 || random.IntN(4) == 0:
		case n.Kind() == syntax.String && strings.Count(text, `"`) == 2 && !strings.ContainsAny(text, `'\`):
			edits = append(edits, edit{n.Span(), strings.ReplaceAll(text, `"`, "'")})
		case n.Parent().Is(syntax.ArgumentList, syntax.List, syntax.Dict, syntax.Parameters):
			edits = append(edits, insertion(n.Span().Start, lure(random)+"\n        "))
		case n.Role() == syntax.FieldAttribute || n.Role() == syntax.FieldArguments || n.Role() == syntax.FieldValue && n.Parent().Kind() == syntax.KeywordArgument:
			edits = append(edits, insertion(n.Span().Start, " "))
		}
	}
	return edits
}

// telling matches the names that are all there is to say what a value is, or what it is for.
var telling = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|otp|^delay$|^tar$`)

func renameLocals(m *index.Module, random *rand.Rand) []edit {
	return renameOthers(m, random, func(string) bool { return false })
}

func renameUntelling(m *index.Module, random *rand.Rand) []edit {
	return renameOthers(m, random, telling.MatchString)
}

// renameOthers gives each function's own variables meaningless names. Parameters are public, as callers and frameworks pass them by name.
func renameOthers(m *index.Module, random *rand.Rand, keeps func(name string) bool) (edits []edit) {
	for _, symbol := range m.Symbols() {
		if symbol.IsClass() || rule.Calls(symbol.Node, "locals vars") || len(slices.Collect(symbol.Node.Find(syntax.Nonlocal))) > 0 {
			continue
		}
		scope := m.Inside(symbol.Node)
		for _, name := range scope.Names() {
			if keeps(name) || slices.ContainsFunc(scope.Own(name), func(b index.Binding) bool { return b.Kind >= index.Parameter }) {
				continue
			}
			places, fresh := scope.Uses(name), fmt.Sprint("v", random.Uint32())
			for _, b := range scope.Own(name) {
				if !slices.Contains(places, b.Name) {
					places = append(places, b.Name)
				}
			}
			for _, id := range places {
				edits = append(edits, edit{id.Span(), fresh})
			}
		}
	}
	return edits
}

func rewritten(x *index.Index, files map[string]string, change func(*index.Module, *rand.Rand) []edit, random *rand.Rand) map[string]string {
	files = maps.Clone(files)
	for _, m := range x.Modules() {
		if m.Tree() == nil || path.Ext(m.Path) != ".py" {
			continue
		}
		edits := change(m, random)
		slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(b.Start-a.Start, b.End-a.End) })
		for _, e := range edits {
			files[m.Path] = files[m.Path][:e.Start] + e.text + files[m.Path][e.End:]
		}
	}
	return files
}

const renamed = "_x_"

var renaming = regexp.MustCompile(`[a-z]+` + renamed)

// renameFiles puts a word before the name of each module that nothing refers to and no convention names.
func renameFiles(x *index.Index, files map[string]string, random *rand.Rand) map[string]string {
	words := strings.Fields("global local dev sample example webhook cache admin saml settings")
	moved := maps.Clone(files)
	for _, m := range x.Modules() {
		folder, name := path.Split(m.Path)
		stem := strings.TrimSuffix(name, ".py")
		reference := regexp.MustCompile(`(?m)(import|from|operationId|controller|ROOT_URLCONF|include\(|name:).*\b` + regexp.QuoteMeta(stem) + `\b|["']` + regexp.QuoteMeta(stem) + `\.`)
		if stem == name || x.IsTest(m.Path) || m.IsPackage() || stem == "settings" || stem == "setup" || semantic.StageOfFile(name) != semantic.Deployed ||
			slices.ContainsFunc(slices.Collect(maps.Values(files)), reference.MatchString) {
			continue
		}
		delete(moved, m.Path)
		moved[folder+words[random.IntN(len(words))]+renamed+name] = files[m.Path]
	}
	return moved
}

// sighting is a finding, described by what no rewriting moves: a site is known by its place among the nodes of its tree.
type sighting struct{ Rule, Where string }

func sightings(t *testing.T, files map[string]string) (found []sighting) {
	p := security.Open(t, files, "")
	for _, detector := range []project.Detector{security.Flow(), secrets.New(mask.New())} {
		detection := detector.Detect(t.Context(), p)
		if detection.Check.Status != audit.OK {
			t.Errorf("%s %v", detection.Check.Reason, p.Index.Unread())
		}
		for _, f := range detection.Findings {
			place := f.Line
			if m := p.Index.Module(f.File); m != nil {
				place = slices.Index(slices.Collect(m.Root().Find()), m.Tree().At(f.Facts.Site))
			}
			found = append(found, sighting{f.Rule, fmt.Sprint(renaming.ReplaceAllString(f.File, ""), " ", f.Symbol, " node ", place, " ", f.Severity, " ", f.Confidence)})
		}
	}
	slices.SortFunc(found, func(a, b sighting) int { return strings.Compare(a.Where+a.Rule, b.Where+b.Rule) })
	return found
}

// A rule that ReadsNames is exempt from one thing, the loss of a telling name: nothing else says that a value is a password.
func TestFindingsSurviveWhatChangesNoBehaviour(t *testing.T) {
	others, _ := filepath.Glob("*/testdata/*.txtar")
	marks := regexp.MustCompile(`(?m) *# (want|also)[a-z ?-]*$|§`)
	for i, fixture := range append(security.Fixtures(), others...) {
		t.Run(fixture, func(t *testing.T) {
			t.Parallel()
			files := projecttest.Files(t, fixture)
			for name, content := range files {
				files[name] = marks.ReplaceAllString(content, "")
			}
			if strings.HasPrefix(fixture, "models") {
				maps.Copy(files, projecttest.Files(t, "models/testdata/probe/probe.txtar"))
			}
			x, random, want := security.Open(t, files, "").Index, rand.New(rand.NewPCG(*seed, uint64(i))), sightings(t, files)
			check := func(change string, changed map[string]string, options ...gocmp.Option) {
				if diff := gocmp.Diff(want, sightings(t, changed), append(options, cmpopts.EquateEmpty())...); diff != "" {
					t.Errorf("%s:\n%s", change, diff)
				}
			}
			check("with comments", rewritten(x, files, addComments, random))
			check("reformatted", rewritten(x, files, reformat, random))
			check("with renamed files", renameFiles(x, files, random))
			check("with locals renamed but for telling ones", rewritten(x, files, renameUntelling, random))
			check("with all locals renamed", rewritten(x, files, renameLocals, random),
				cmpopts.IgnoreSliceElements(func(s sighting) bool { return rules.Named(s.Rule).ReadsNames }))
		})
	}
}
