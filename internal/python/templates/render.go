package templates

import (
	"maps"
	"sentinel/internal/python/naming"
	"slices"
	"strings"
)

// Limits on the work for one page.
const (
	maxSteps = 500_000 // tokens read
	maxDepth = 16      // templates and macros within one another
)

// renderer goes through a page as rendering it would, taking every branch.
type renderer struct {
	*Set
	outputs []Output
	seen    map[written]bool
	steps   int
}

// written tells one output from another.
type written struct {
	*tag
	path, through string
	exposure      Exposure
}

// state is what a tag inherits from those around it.
type state struct {
	unescaped bool
	trail     []Place
	blocks    map[string][]*tag // by name: the overrides that remain, the lowest child's first
	block     string            // the one that is being rendered
}

func (s state) via(n *tag) state {
	s.trail = append(slices.Clip(s.trail), n.Place)
	return s
}

// scope holds variables and macros. A name that none binds is the context's.
type scope struct {
	outer     *scope
	variables map[string]value
	macros    map[string]*tag
	isolated  bool // from the context
}

func (s *scope) get(name string) value {
	for ; s != nil; s = s.outer {
		if v, ok := s.variables[name]; ok || s.isolated {
			return v
		}
	}
	return value{{path: []string{name}}}
}

func (s *scope) set(name string, v value) {
	if s.variables == nil {
		s.variables = map[string]value{}
	}
	s.variables[name] = v
}

func (s *scope) macro(name string) *tag {
	for ; s != nil; s = s.outer {
		if m := s.macros[name]; m != nil {
			return m
		}
	}
	return nil
}

func (s *scope) define(name string, macro *tag) {
	if s.macros == nil {
		s.macros = map[string]*tag{}
	}
	s.macros[name] = macro
}

// render goes through a template, or if it extends another, through the topmost with the blocks of those below.
func (r *renderer) render(file string, in *scope, s state) {
	s.blocks = map[string][]*tag{}
	for range maxDepth {
		root := r.template(file).tree()
		r.gatherBlocks(root, s.blocks)
		i := slices.IndexFunc(root.body, func(n *tag) bool { return n.name == "extends" })
		if i < 0 {
			r.walk(root.body, in, s)
			return
		}
		for _, n := range root.body {
			if n.name == "set" || n.name == "macro" || n.name == "import" || n.name == "from" {
				r.statement(n, in, s)
			}
		}
		if file = r.named(root.body[i]); file == "" {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.blocks)) { // a parent that is not here may show any block
		r.block(name, in, s)
	}
}

func (r *renderer) gatherBlocks(n *tag, blocks map[string][]*tag) {
	if r.steps++; n.name == "block" && len(n.words) > 0 {
		blocks[n.blockName()] = append(blocks[n.blockName()], n)
	}
	for _, child := range n.body {
		r.gatherBlocks(child, blocks)
	}
}

// blockName joins the tokens, since Django allows a hyphen in the name.
func (n *tag) blockName() string { return strings.TrimSuffix(strings.Join(n.words, ""), "scoped") }

// named finds the template that a tag names first, or returns "".
func (r *renderer) named(n *tag) string {
	for _, word := range n.words {
		if name, ok := literal(word); ok {
			return r.Find(name, n.File)
		}
	}
	return ""
}

func (r *renderer) block(name string, in *scope, s state) {
	if overrides := s.blocks[name]; len(overrides) > 0 {
		s.block, s.blocks[name] = name, overrides[1:]
		r.walk(overrides[0].body, &scope{outer: in}, s)
		s.blocks[name] = overrides
	}
}

func (r *renderer) walk(tags []*tag, in *scope, s state) {
	for _, n := range tags {
		if r.steps += 1 + len(n.words); r.steps > maxSteps {
			return
		}
		switch {
		case n.name != "":
			r.statement(n, in, s)
		case slices.Equal(n.words, []string{"block", ".", "super"}), slices.Equal(n.words, []string{"super", "(", ")"}):
			r.block(s.block, in, s)
		default:
			r.write(n, r.expression(n, in, s).value(), s)
		}
	}
}

func (r *renderer) expression(n *tag, in *scope, s state) *expression {
	return &expression{renderer: r, scope: in, state: s, at: n, words: n.words}
}

func (r *renderer) write(n *tag, v value, s state) {
	for _, d := range v {
		exposure := Escaped
		if !d.escaped && d.safe {
			exposure = MarkedSafe
		} else if !d.escaped && s.unescaped {
			exposure = EscapingOff
		}
		if key := (written{n, strings.Join(d.path, "."), d.through, exposure}); !r.seen[key] {
			r.seen[key] = true
			r.outputs = append(r.outputs, Output{n.Place, d.path, exposure, d.through, s.trail})
		}
	}
}

func (r *renderer) statement(n *tag, in *scope, s state) {
	e := r.expression(n, in, s)
	switch n.name {
	case "block":
		r.block(n.blockName(), in, s)
	case "macro":
		in.define(e.next(), n)
	case "import", "from":
		r.importMacros(n, in)
	case "include":
		r.include(e)
	case "set":
		names := e.targets("=")
		for v := e.value(); len(names) > 0; names = names[1:] {
			in.set(names[0], v)
		}
		r.walk(n.body, in, s)
	case "for":
		r.walk(n.body, e.loop(), s)
	case "with", "blocktrans", "blocktranslate":
		r.walk(n.body, e.bindings(), s)
	case "autoescape":
		s.unescaped = e.takeAmong("off false False")
		r.walk(n.body, in, s)
	case "filter":
		s.unescaped = s.unescaped && !e.takeAmong(escaping)
		r.walk(n.body, in, s)
	case "call":
		if e.take("(") {
			e.list(")")
		}
		e.value()
	default:
		if len(n.words) > 1 && n.words[len(n.words)-2] == "as" { // a custom tag's result
			in.set(n.words[len(n.words)-1], nil)
		}
		r.walk(n.body, in, s)
	}
}

// targets reads the names before a word.
func (e *expression) targets(before string) (names []string) {
	for len(e.words) > 0 && !e.take(before) {
		if word := e.next(); isName(word) {
			names = append(names, word)
		}
	}
	return names
}

func (e *expression) loop() *scope {
	inner := &scope{outer: e.scope}
	names := e.targets("in")
	elements := e.value().each(func(d *datum) {
		if last := len(d.path) - 1; last > 0 && naming.Among(d.path[last], "items values keys all") {
			d.path = d.path[:last]
		}
	}).member(Any)
	for _, name := range names {
		inner.set(name, elements)
	}
	return inner
}

// bindings reads `a=x b=y` or `x as a`.
func (e *expression) bindings() *scope {
	inner := &scope{outer: e.scope}
	for len(e.words) > 0 {
		if e.takeAmong(", with and") {
			continue
		}
		if a := e.argument(); a.keyword != "" {
			inner.set(a.keyword, a.value)
		} else if e.take("as") {
			inner.set(e.next(), a.value)
		}
	}
	return inner
}

func (r *renderer) include(e *expression) {
	file, words := r.named(e.at), e.at.words
	if file == "" || len(e.state.trail) >= maxDepth || slices.Contains(e.state.trail, e.at.Place) {
		return
	}
	inner := e.bindings()
	inner.isolated = slices.Contains(words, "only") || slices.Contains(words, "without")
	r.render(file, inner, e.state.via(e.at))
}

// importMacros handles `import "file" as prefix` and `from "file" import a, b as c`.
func (r *renderer) importMacros(n *tag, in *scope) {
	file := r.named(n)
	if file == "" {
		return
	}
	alias := func(of int) string {
		if of+2 < len(n.words) && n.words[of+1] == "as" {
			return n.words[of+2]
		}
		return n.words[of]
	}
	for name, macro := range r.macrosOf(file) {
		if n.name == "import" {
			in.define(alias(0)+"."+name, macro)
		} else if i := slices.Index(n.words, name); i >= 0 {
			in.define(alias(i), macro)
		}
	}
}

func (r *renderer) macrosOf(file string) map[string]*tag {
	macros := map[string]*tag{}
	for _, n := range r.template(file).tree().body {
		if r.steps++; n.name == "macro" && len(n.words) > 0 {
			macros[n.words[0]] = n
		}
	}
	return macros
}

// expand goes through a macro with the arguments of one call.
func (r *renderer) expand(macro *tag, arguments []argument, caller *scope, s state) {
	call := s.trail[len(s.trail)-1]
	if len(s.trail) > maxDepth || slices.Index(s.trail, call) < len(s.trail)-1 {
		return
	}
	inner := &scope{outer: caller, macros: r.macrosOf(macro.File)}
	position := 0
	for i := 2; i < len(macro.words); i++ {
		if name, before := macro.words[i], macro.words[i-1]; isName(name) && (i == 2 || before == ",") {
			inner.set(name, nil)
			if position < len(arguments) && arguments[position].keyword == "" {
				inner.set(name, arguments[position].value)
			}
			position++
		}
	}
	for _, a := range arguments {
		if a.keyword != "" {
			inner.set(a.keyword, a.value)
		}
	}
	r.walk(macro.body, inner, s)
}
