package security

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/audit"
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

// renameLocals gives each function's own variables meaningless names. Parameters are public, as callers and frameworks pass them by name.
func renameLocals(m *index.Module, random *rand.Rand) (edits []edit) {
	for _, symbol := range m.Symbols() {
		if symbol.IsClass() || rule.Calls(symbol.Node, "locals vars") || len(slices.Collect(symbol.Node.Find(syntax.Nonlocal))) > 0 {
			continue
		}
		scope := m.Inside(symbol.Node)
		for _, name := range scope.Names() {
			if slices.ContainsFunc(scope.Own(name), func(b index.Binding) bool { return b.Kind >= index.Parameter }) {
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

// outline describes findings by what no rewriting moves: a site is known by its place among the nodes of its tree.
func outline(t *testing.T, files map[string]string, skip func(*rule.Rule) bool) (found []string) {
	p := open(t, files, "")
	detection := Flow().Detect(t.Context(), p)
	if detection.Check.Status != audit.OK {
		t.Errorf("%s %v", detection.Check.Reason, p.Index.Unread())
	}
	for _, f := range detection.Findings {
		place := f.Line
		if m := p.Index.Module(f.File); m != nil {
			place = slices.Index(slices.Collect(m.Root().Find()), m.Tree().At(f.Facts.Site))
		}
		if !skip(rules.Named(f.Rule)) {
			file := regexp.MustCompile(`[a-z]+`+renamed).ReplaceAllString(f.File, "")
			found = append(found, fmt.Sprint(file, " ", f.Symbol, " node ", place, " ", f.Rule, " ", f.Severity, " ", f.Confidence))
		}
	}
	return slices.Sorted(slices.Values(found))
}

// A rule that ReadsNames is the one exception: nothing but its name says that a value is a password.
func TestFindingsSurviveWhatChangesNoBehaviour(t *testing.T) {
	none := func(*rule.Rule) bool { return false }
	readsNames := func(r *rule.Rule) bool { return r.ReadsNames }
	for i, fixture := range fixtures() {
		files := projecttest.Files(t, fixture)
		for name, content := range files {
			files[name] = regexp.MustCompile(` *# want [a-z ?-]+`).ReplaceAllString(content, "")
		}
		x, random := open(t, files, "").Index, rand.New(rand.NewPCG(*seed, uint64(i)))
		check := func(change string, changed map[string]string, skip func(*rule.Rule) bool) {
			if diff := gocmp.Diff(outline(t, files, skip), outline(t, changed, skip)); diff != "" {
				t.Errorf("%s, %s:\n%s", fixture, change, diff)
			}
		}
		check("with comments", rewritten(x, files, addComments, random), none)
		check("reformatted", rewritten(x, files, reformat, random), none)
		check("with renamed files", renameFiles(x, files, random), none)
		check("with renamed locals", rewritten(x, files, renameLocals, random), readsNames)
	}
}
