package templates

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sentinel/internal/python/naming"
)

// datum is a part of the context within a value.
type datum struct {
	path    []string
	safe    bool // the safe filter has been applied
	escaped bool // as HTML, before that
	through string
}

// value is the data that an expression holds.
type value []datum

// Limits on one value.
const (
	maxData = 16
	maxPath = 8
)

func (v value) and(more value) value {
	all := slices.Concat(v, more)
	return all[:min(len(all), maxData)]
}

func (v value) each(change func(*datum)) value {
	v = slices.Clone(v)
	for i := range v {
		change(&v[i])
	}
	return v
}

func (v value) member(name string) value {
	return v.each(func(d *datum) {
		if len(d.path) < maxPath {
			d.path = append(slices.Clip(d.path), name)
		}
	})
}

// The filters of both dialects, by what they do to their operand.
const (
	escaping = "e escape force_escape forceescape linebreaks linebreaksbr urlize urlizetrunc linenumbers"
	harmless = "escapejs tojson json_script urlencode iriencode int float length count abs round sum date time timesince timeuntil " +
		"slugify wordcount filesizeformat floatformat intcomma yesno pluralize divisibleby xmlattr bleach nh3"
	keeping = "default d default_if_none upper lower title capitalize capfirst trim truncate truncatechars truncatewords truncatechars_html " +
		"truncatewords_html replace cut string format stringformat add join indent center wordwrap slice sort reverse unique list dictsort"
)

func (v value) filtered(name string, arguments value) value {
	switch {
	case name == "safe" || name == "safeseq":
		return v.each(func(d *datum) { d.safe = true })
	case naming.Among(name, harmless):
		return nil
	case naming.Among(name, escaping):
		return v.each(func(d *datum) { d.escaped = d.escaped || !d.safe || strings.HasPrefix(name, "force") })
	case naming.Among(name, "first last random"):
		return v.member(Any)
	case naming.Among(name, keeping):
		return v.and(arguments)
	}
	return v.and(arguments).passed(name)
}

func (v value) passed(through string) value {
	return v.each(func(d *datum) { d.through = through })
}

// expression evaluates tokens from left to right.
type expression struct {
	*renderer
	scope *scope
	state state
	at    *tag
	words []string
	depth int
}

func (e *expression) peek(n int) string {
	if n < len(e.words) {
		return e.words[n]
	}
	return ""
}

func (e *expression) next() string {
	word := e.peek(0)
	e.words = e.words[min(1, len(e.words)):]
	return word
}

func (e *expression) take(word string) bool {
	if e.peek(0) != word {
		return false
	}
	e.next()
	return true
}

func (e *expression) takeAmong(words string) bool {
	return e.peek(0) != "" && naming.Among(e.peek(0), words) && e.take(e.peek(0))
}

// value reads one expression. What only decides a condition is not part of it.
func (e *expression) value() value {
	v := e.term()
	for {
		switch {
		case e.takeAmong("+ ~ % or and else"):
			v = v.and(e.term())
		case e.takeAmong("== != < > <= >= in is not - * /"):
			e.term()
			v = nil
		case e.take("if"):
			for e.term(); e.takeAmong("== != < > <= >= in is not - * / + ~ % or and"); {
				e.term()
			}
		default:
			return v
		}
	}
}

func (e *expression) term() value {
	for e.takeAmong("not in - * /") {
	}
	v := e.postfixed()
	for e.take("|") {
		var arguments value
		name := e.next()
		if e.take("(") {
			arguments = flatten(e.list(")"))
		} else if e.take(":") {
			arguments = e.postfixed()
		}
		v = v.filtered(name, arguments)
	}
	return v
}

// postfixed reads a name or a bracket, with the attributes, subscripts and calls after it.
func (e *expression) postfixed() value {
	var v value
	name := e.next()
	if i := strings.Index("([{", name); i >= 0 && name != "" {
		v = flatten(e.list(")]}"[i : i+1]))
	} else if isName(name) && e.peek(0) != "(" {
		v = e.scope.get(name)
	}
	for {
		switch {
		case e.take("("):
			v = e.call(name, v, e.list(")"))
		case e.take("["):
			key := keyOf(e.peek(0))
			e.list("]")
			v = v.member(key)
		case e.take("."):
			step := e.next()
			if name += "." + step; step == "urlencode" {
				v = nil
			} else if e.peek(0) != "(" {
				v = v.member(stepOf(step))
			} else if step == "get" {
				v = v.member(keyOf(e.peek(1)))
			}
		default:
			return v
		}
	}
}

// stepOf knows an index, which Django writes as an attribute.
func stepOf(name string) string {
	if !isName(name) {
		return Any
	}
	return name
}

func keyOf(word string) string {
	if key, ok := literal(word); ok {
		return key
	}
	return Any
}

func (e *expression) call(name string, object value, arguments []argument) value {
	last := name[strings.LastIndex(name, ".")+1:]
	switch m := e.scope.macro(name); {
	case m != nil:
		e.expand(m, arguments, e.scope, e.state.via(e.at))
		return nil
	case last != name && naming.Among(last, "items values keys"):
		return object.member(last)
	case last != name && naming.Among(last, "get getlist strip lower upper title split replace format join decode"):
		return object.and(flatten(arguments))
	case naming.Among(name, "url_for url range"):
		return nil
	case name == "get_flashed_messages": // Django has them in a variable
		return value{{path: []string{"messages"}}}
	case naming.Among(name, "_ gettext"):
		return flatten(arguments)
	}
	return object.and(flatten(arguments)).passed(name)
}

type argument struct {
	keyword string
	value   value
}

// list reads up to a closing bracket.
func (e *expression) list(closing string) []argument {
	if e.depth++; e.depth > maxNesting {
		e.words = nil
	}
	var all []argument
	for len(e.words) > 0 && !e.take(closing) {
		if !e.takeAmong(", :") {
			all = append(all, e.argument())
		}
	}
	e.depth--
	return all
}

func (e *expression) argument() argument {
	var a argument
	if e.peek(1) == "=" {
		a.keyword = e.next()
		e.next()
	}
	a.value = e.value()
	return a
}

func flatten(arguments []argument) (v value) {
	for _, a := range arguments {
		v = v.and(a.value)
	}
	return v
}

func isName(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return first == '_' || unicode.IsLetter(first)
}
