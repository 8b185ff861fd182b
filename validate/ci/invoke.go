package ci

import (
	"strings"

	"sentinel/internal/python/syntax"
)

// invoke follows the commands that a task of tasks.py runs, itself or through the file's other functions.
// What an f-string fills in is left out, since that is mostly the task's optional arguments.
func (s *shell) invoke(args []string) (source string) {
	source, text := s.first(s.dir, "tasks.py", "tasks/__init__.py")
	s.left -= 20
	tree, err := syntax.Parse([]byte(text))
	if len(args) == 0 || err != nil {
		return ""
	}
	functions := map[string]syntax.Node{}
	for function := range tree.Root().Find(syntax.Function) {
		functions[function.Name()] = function
	}
	var follow func(name string, depth int)
	follow = func(name string, depth int) {
		function, known := functions[name]
		if delete(functions, name); !known || depth > maxDepth {
			return
		}
		for call := range function.Field(syntax.FieldBody).Find(syntax.Call) {
			if isConditional(call) {
				continue
			}
			if call.First().Kind() == syntax.Identifier && functions[call.Name()].OK() {
				follow(call.Name(), depth+1)
			} else if call.Name() == "run" {
				inner := s.child()
				inner.setPairs(call.Argument(-1, "env"))
				inner.run(fixedText(call.Argument(0, "command")))
			}
		}
	}
	follow(strings.ReplaceAll(args[0], "-", "_"), 0)
	return source
}

// isConditional reports whether a call stands under an if or an elif, which in a task mostly tests a flag that is off.
func isConditional(call syntax.Node) bool {
	for block := call.Enclosing(syntax.Block); block.OK(); block = block.Enclosing(syntax.Block) {
		if block.Parent().Is(syntax.If, syntax.Elif) {
			return true
		}
	}
	return false
}

func fixedText(n syntax.Node) string {
	var text strings.Builder
	for _, literal := range n.Literals() {
		for _, part := range literal.Parts {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}
