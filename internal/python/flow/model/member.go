package model

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"strings"
)

// Member is a name in a library, with all that the model says of it.
type Member struct {
	Name       string
	Members    map[string]*Member
	Returns    *Member
	Source     *CompiledSource
	Sinks      []CompiledSink
	Cleans     RuleSet
	Validator  *CompiledValidator
	Propagator *Propagator
	Does       Behaviour
	Router     *CompiledRouter
	Handler    *CompiledHandler
	HasSource  bool // of outside data, in one of its members
}

// CompiledSource is a Source with its names resolved.
type CompiledSource struct {
	Source
	Kind KindID
	Safe RuleSet
}

// CompiledSink is a Sink with its names resolved.
type CompiledSink struct {
	Sink
	Rule             int
	Args, If, Unless []string
}

// CompiledValidator is a Validator with its names resolved.
type CompiledValidator struct {
	Validator
	Rules RuleSet
}

// CompiledRouter is a Router with its names resolved.
type CompiledRouter struct {
	Router
	Kind KindID
}

// CompiledHandler is a Handler with its names resolved.
type CompiledHandler struct {
	Handler
	Methods *regexp.Regexp
	Kind    KindID
}

// CompiledSignature is a Signature with its names resolved.
type CompiledSignature struct {
	Signature
	Function, Class, Parameters *regexp.Regexp
	Kind                        KindID
}

// pattern is a source or a sink that goes by the names that it matches.
type pattern struct {
	*regexp.Regexp
	Member
	ending string // of every name that it matches, which is much quicker to test
}

// endingOf gives the text that stands before a pattern's closing "$", if it ends so.
func endingOf(source string) string {
	re, err := syntax.Parse(source, syntax.Perl)
	if err != nil || re.Op != syntax.OpConcat || re.Sub[len(re.Sub)-1].Op != syntax.OpEndText {
		return ""
	}
	last := re.Sub[len(re.Sub)-2]
	if text := string(last.Rune); last.Op == syntax.OpLiteral && (last.Flags&syntax.FoldCase == 0 || strings.ToLower(text) == strings.ToUpper(text)) {
		return text
	}
	return ""
}

// maxChoices bounds what one name with braces stands for.
const maxChoices = 1000

// Expand lists the names in a text, with each choice of every {a,b}.
func Expand(text string) []string {
	var names []string
	for name := range strings.FieldsSeq(strings.ReplaceAll(text, ", ", ",")) {
		before, rest, found := strings.Cut(name, "{")
		choices, after, _ := strings.Cut(rest, "}")
		if !found {
			names = append(names, name)
			continue
		}
		endings := Expand("." + after)
		for choice := range strings.SplitSeq(choices, ",") {
			for _, ending := range endings[:min(len(endings), maxChoices)] {
				names = append(names, before+choice+ending[1:])
			}
		}
	}
	return names
}

func (m *Model) define(dotted string) *Member {
	at := m.Root
	for part := range strings.FieldsFuncSeq(dotted, func(r rune) bool { return r == '.' }) {
		if at.Members[part] == nil {
			at.put(part, &Member{Name: strings.TrimPrefix(at.Name+"."+part, ".")})
		}
		at = at.Members[part]
	}
	return at
}

func (at *Member) put(name string, child *Member) {
	if at.Members == nil {
		at.Members = map[string]*Member{}
	}
	at.Members[name] = child
}

// Get returns a member, or nil if the model says nothing of it.
func (at *Member) Get(name string) *Member {
	if at == nil {
		return nil
	}
	if child := at.Members[name]; child != nil || at.Name == "" {
		return child
	}
	return at.Members["*"]
}

// Find returns the member with a dotted name, or nil.
func (m *Model) Find(dotted string) *Member {
	at := m.Root
	for part := range strings.SplitSeq(dotted, ".") {
		at = at.Get(part)
	}
	return at
}

// Duck returns what the model says of a member of an object of unknown type.
func (m *Model) Duck(name string) *Member { return m.Root.Get("*").Get(name) }

// Named gathers the sources and sinks whose patterns match a name, or returns nil.
func (m *Model) Named(name string) *Member {
	found := &Member{Name: name}
	for _, p := range m.patterns {
		if strings.HasSuffix(name, p.ending) && p.MatchString(name) {
			found.Sinks, found.Source = append(found.Sinks, p.Sinks...), cmp.Or(p.Source, found.Source)
		}
	}
	if !found.Acts() {
		return nil
	}
	return found
}

// Acts reports whether the model says what calling the member does.
func (at *Member) Acts() bool {
	return at.Source != nil || at.Sinks != nil || at.Cleans != 0 || at.Validator != nil ||
		at.Propagator != nil || at.Does != "" || at.Router != nil || at.Returns != nil
}

// Library names the package that a member belongs to, if it is a real one.
func (at *Member) Library() string {
	top, _, _ := strings.Cut(at.Name, ".")
	if top == "*" || strings.HasPrefix(top, "<") {
		return ""
	}
	return top
}

// Passes looks for the Default of a dotted name, or else of the nearest module around it.
func (m *Model) Passes(dotted string) (passes, known bool) {
	for ; dotted != "" && !known; dotted = dotted[:max(strings.LastIndex(dotted, "."), 0)] {
		passes, known = m.defaults[dotted]
	}
	return passes, known
}
