package semantic

import (
	"path"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// Stage says whom code is for. All but Deployed rest on a convention, so they
// are grounds to doubt a finding or to decline a fix, never to drop a finding.
type Stage uint8

// The stages.
const (
	Deployed    Stage = iota
	Example           // an example, a demonstration or documentation
	Tooling           // a developer's script, a benchmark or CI
	Development       // settings or a branch for development or tests
)

const developmentStages = "dev devel develop development local test tests testing pytest ci e2e cypress lint vagrant"

// StageOfFile judges a file by the folders that projects keep such code in, and by a name
// that says nothing but a stage, as dev.py and local_settings.py do. One word in a name is not enough,
// and neither is a local.py deep in a package, which is mostly the back end for the local disk.
func StageOfFile(file string) Stage {
	folders, name := path.Split(strings.ToLower(file))
	if strings.Contains(folders, "management/commands/") { // Django's
		return Tooling
	}
	for depth, folder := range strings.Split(folders, "/") {
		switch {
		case naming.Among(folder, "example examples demo demos sample samples tutorial tutorials docs_src"),
			naming.SpeaksOf(folder, "example sample") && naming.SpeaksOf(folder, "config configs settings project site app"),
			depth == 0 && strings.HasPrefix(folder, "demo") && !strings.HasPrefix(folder, "democ"),
			depth == 0 && naming.Among(folder, "doc docs documentation research"), depth == 0 && folder == "sandbox" && naming.SpeaksOf(name, "settings"):
			return Example
		case naming.Among(folder, ".github .devcontainer .circleci ci benchmarks devtools devscripts"),
			depth == 0 && naming.Among(folder, "scripts script dev .ci benchmark hack"):
			return Tooling
		case naming.Among(strings.ReplaceAll(folder, "_", ""), "development devenv e2etests testdata testfiles testaid testutils testhelpers devproject devsite testproject testsite testapp sandboxproject devapi"), depth == 0 && folder == "testing",
			strings.HasPrefix(folder, "mock_"):
			return Development
		}
	}
	if name == "__init__.py" && path.Base(path.Dir(path.Dir(file))) == "settings" {
		name = path.Base(folders)
	}
	if strings.HasSuffix(name, ".example.py") || strings.HasSuffix(name, ".sample.py") { // which no module can import
		return Example
	}
	words := slices.DeleteFunc(naming.Words(strings.TrimSuffix(name, ".py")), func(word string) bool {
		return naming.Among(word, "settings setting data abstract config conf configuration env docker compose yml yaml toml ini json cfg")
	})
	switch {
	case len(words) == 0:
	case naming.Among(name, "local.py ci.py lint.py") && strings.Count(folders, "/") > 1 && !naming.SpeaksOf(folders, "settings config configs conf configuration env docker"):
	case !slices.ContainsFunc(words, func(word string) bool { return !naming.Among(word, developmentStages) }):
		return Development
	case !slices.ContainsFunc(words, func(word string) bool { return !naming.Among(word, developmentStages+" example examples sample demo") }):
		return Example
	}
	return Deployed
}

// StageOf judges a node by its file, and by the classes and conditions around it.
func StageOf(m *index.Module, n syntax.Node) Stage {
	if stage := StageOfFile(m.Path); stage != Deployed {
		return stage
	}
	for ; n.OK(); n = n.Parent() {
		switch parent := n.Parent(); {
		case n.Kind() == syntax.Class && (isStageClass(n.Name()) || slices.ContainsFunc(n.Field(syntax.FieldSuperclasses).Children(), isTestCase)),
			n.Kind() == syntax.Function && naming.SpeaksOf(n.Name(), "create make") && naming.SpeaksOf(n.Name(), "dummy fake"),
			n.Kind() == syntax.Block && parent.Is(syntax.If, syntax.Elif, syntax.Else) && turnsDebugOn(n),
			n.Role() == syntax.FieldConsequence && affirms(parent.First(), developmentStages+" debug"),
			parent.Kind() == syntax.Conditional && parent.First() == n && affirms(n.Next(), developmentStages+" debug"),
			n.Kind() == syntax.Else && parent.Kind() == syntax.If && affirms(parent.First(), "prod production"):
			return Development
		case naming.Among(SettingAt(n).Name, "example examples"):
			return Example
		case n.Kind() == syntax.Assignment && isStageTable(SettingAt(n)):
			return Development
		}
	}
	return Deployed
}

func isTestCase(base syntax.Node) bool {
	return strings.HasSuffix(base.Name(), "TestCase") || strings.HasSuffix(base.Name(), "Test") && base.Name() != "Test"
}

// turnsDebugOn reports whether a branch of the settings sets DEBUG = True among other things.
func turnsDebugOn(block syntax.Node) bool {
	return block.First().Next().OK() && slices.ContainsFunc(block.Children(), func(statement syntax.Node) bool {
		s := SettingAt(statement.First())
		return s.Name == "DEBUG" && s.Value.Kind() == syntax.True
	})
}

// isStageTable knows TEST_CASES = {...} and DEV_CONFIG = {...}.
func isStageTable(s Setting) bool {
	words := naming.Words(s.Name)
	return s.Value.Is(syntax.Dict, syntax.List) && len(words) > 1 && naming.Among(words[0], "test tests testing dev devtest development")
}

// isStageClass knows DevConfig and Testing, but not LocalStorage.
func isStageClass(name string) bool {
	words := naming.Words(name)
	return slices.ContainsFunc(words, func(word string) bool { return naming.Among(word, developmentStages) }) &&
		(len(words) == 1 || naming.SpeaksOf(name, "config configuration settings conf"))
}

// affirms reports whether a condition holds only when something of one of some names is on or is chosen.
func affirms(condition syntax.Node, words string) bool {
	switch condition = condition.Unparen(); condition.Kind() {
	case syntax.Not:
		return false
	case syntax.Boolean:
		left, right := affirms(condition.First(), words), affirms(condition.Field(syntax.FieldRight), words)
		return left && right || (left || right) && condition.Operator() == "and"
	case syntax.Comparison:
		if _, negated := Negation(condition.Operator()); negated || condition.Child(syntax.False).OK() {
			return false
		}
	}
	return naming.Mentions(condition, words)
}

// InMain reports whether a node runs only when its module is run as a program.
func InMain(n syntax.Node) bool {
	for n = n.Enclosing(syntax.Block); n.OK(); n = n.Enclosing(syntax.Block) {
		if test := n.Parent().First().Unparen(); n.Role() == syntax.FieldConsequence && test.Operator() == "==" &&
			test.Child(syntax.Identifier).Text() == "__name__" && Literal(test.Child(syntax.String)) == "__main__" {
			return true
		}
	}
	return false
}
