package flow

import (
	"strconv"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// The marks in a Text for parts that are not known.
const (
	Hole        = "\x00"
	TaintedHole = "\x01"
)

// maxText bounds the text that is kept of a string.
const maxText = 600

// Text gives what is known of the value as a string.
func (v *Value) Text() string {
	switch c, isInt := v.constant.(int64); {
	case isInt:
		return strconv.FormatInt(c, 10)
	case !v.Tainted() && v.form == str:
		return strings.ReplaceAll(v.text, TaintedHole, Hole)
	case !v.Tainted():
		return Hole
	case v.form == str && strings.Contains(v.text, TaintedHole):
		return v.text
	}
	return TaintedHole
}

// Lead gives the text before the first tainted part.
func (v *Value) Lead() string {
	lead, _, _ := strings.Cut(v.Text(), TaintedHole)
	return lead
}

// clip keeps a long text's start, and what is around its first tainted part.
func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	head, tail := text[:maxText/2], text[maxText/2:]
	at := strings.Index(tail, TaintedHole)
	if at < 0 {
		at = len(tail)
	}
	return head + Hole + tail[max(at-maxText/4, 0):min(at+maxText/8, len(tail))]
}

// joinTexts keeps the text that a sink would mind more.
func joinTexts(a, b *Value) string {
	x, y := a.Text(), b.Text()
	switch {
	case x == y:
		return x
	case a.Tainted() && b.Tainted():
		if x == TaintedHole || y != TaintedHole && len(b.Lead()) < len(a.Lead()) {
			x, y = y, x
		}
		if y == TaintedHole && !strings.HasPrefix(x, TaintedHole) {
			return clip(TaintedHole + x)
		}
		return x
	case a.Tainted():
		return x
	case b.Tainted():
		return y
	}
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	common := strings.TrimSuffix(x[:same], Hole) + Hole
	if opensParameter(x) && opensParameter(y) {
		return common + "?"
	}
	return common
}

// opensParameter reports whether what follows a text would be a parameter of a URL's query.
func opensParameter(text string) bool {
	return strings.HasSuffix(text, "?") || strings.HasSuffix(text, "&")
}

// piece is one part of a text that is being built, with the expression that gave it.
type piece struct {
	value *Value
	node  syntax.Node
}

// maxBefore bounds how far back a text is read to see where a part stands.
const maxBefore = 4096

// concat builds a string. What stands before a tainted part may make it harmless.
func (f *frame) concat(pieces ...piece) *Value {
	var text strings.Builder
	v := &Value{form: str, fixed: true}
	known := true
	for i, p := range pieces {
		before := text.String()[max(text.Len()-maxBefore, 0):]
		if f.suspect {
			p.value = f.stranger(p, before)
		}
		if p.value = f.written(p, before); p.value.Tainted() {
			f.noteBuilt(p.node)
			p.value = f.shown(p)
			if len(before) > 1 && oneOf(f.origin(p.node).Name(), rootedPaths) {
				p.value = p.value.safeFor(f.urls)
			}
			if i == 1 && before == Hole && oneOf(naming.LastWord(naming.Label(pieces[0].node)), "dir directory folder root") {
				p.value = p.value.marked(inFolder, 0)
			}
			for _, t := range p.value.allTaints() {
				v.taints = merge(v.taints, f.placed(t, before, pieces[i+1:]))
			}
		}
		_, isText := p.value.constant.(string)
		_, isInt := p.value.constant.(int64)
		known = known && (isText || isInt)
		v.fixed = v.fixed && p.value.fixed
		text.WriteString(p.value.Text())
	}
	if known {
		return constant(text.String())
	}
	v.text = clip(text.String())
	if v.text == TaintedHole {
		return v.sealed().marked(0, built)
	}
	return v.sealed()
}

// shown doubts the taint in an object's attributes, which its text need not show.
func (f *frame) shown(p piece) *Value {
	v := p.value
	for _, attribute := range v.fields {
		if attribute.key[0] == '.' && attribute.value.Tainted() && v.Name() == "" && p.node.OK() {
			v = v.with(attribute.key, attribute.value.doubted(Approximated, f.at(p.node), ""))
		}
	}
	return v
}

// stranger taints a value that nothing is known of, where it is put between quotation marks.
func (f *frame) stranger(p piece, before string) *Value {
	if p.value.fixed || p.value.Tainted() || !p.node.OK() || !strings.HasSuffix(strings.TrimSuffix(before, "%"), "'") ||
		strings.Count(before, "'")%2 == 0 || !isPath(p.node) && !p.node.Is(syntax.Tuple) {
		return p.value
	}
	return tainted([]taint{f.begin(unseen, p.node, "", "")})
}

func (f *frame) placed(t taint, before string, after []piece) taint {
	for _, quote := range []string{"'", `"`, "`"} {
		if t.traits&lacking(quote) != 0 && strings.Count(before, quote)%2 == 1 {
			t.safe |= f.quotable
		}
	}
	if t.traits&noBracket != 0 && strings.HasSuffix(before, "[") {
		t.safe |= f.sql
	}
	if strings.ContainsAny(before, "?#") || strings.HasSuffix(before, "&") || FixesHost(before) {
		t.safe |= f.urls // it is in the path, the query or the fragment
	}
	if t.traits&relative != 0 && before == "/" {
		t.safe |= f.redirects
	}
	if strings.HasSuffix(before, "/") {
		t.traits |= inFolder
	}
	if t.traits&noDots != 0 && before != "" {
		t.safe |= f.paths
	}
	if t.traits&noSlash != 0 && t.traits&segment == 0 && (isName(before[max(len(before)-1, 0):]) || len(after) > 0 && isName(knownStart(after[0].value))) {
		t.safe |= f.paths // it is not ".." by itself
	}
	t.traits = t.traits&^(parsed|normalised|upload) | built
	return t
}

// isStatement reports whether a text starts as SQL does. Unlike that of a URL or a command, such a start does not limit what follows.
func isStatement(text string) bool {
	verb, _, _ := strings.Cut(strings.TrimSpace(text[:min(len(text), maxName)]), " ")
	return oneOf(strings.ToLower(strings.TrimSpace(verb)), "select insert update delete show explain")
}

// isName reports whether a text starts with a part of a file's name other than dots.
func isName(text string) bool {
	text = strings.TrimLeft(text, ".")
	return text != "" && !strings.ContainsAny(text[:1], `/\`+Hole+TaintedHole)
}

// lacking gives the trait of a text that cannot end a quotation with this mark, or 0 for any other text.
func lacking(mark any) traits {
	switch mark {
	case "'":
		return noQuote
	case `"`:
		return noDoubleQuote
	case "`":
		return noBacktick
	case "]":
		return noBracket
	}
	return 0
}

func (f *frame) noteBuilt(n syntax.Node) {
	if n.OK() && !n.Is(syntax.String, syntax.ConcatenatedString) && len(f.built) < maxSize {
		f.built = append(f.built, n)
	}
}

func (f *frame) literal(n syntax.Node) *Value {
	if text := n.Text(); len(text) > 1 && !n.First().OK() && text[0] != text[1] && (text[0] == '"' || text[0] == '\'') &&
		!strings.ContainsAny(text, "\\\r") {
		return constant(text[1 : len(text)-1])
	}
	var pieces []piece
	for _, literal := range n.Literals() {
		for _, part := range literal.Parts {
			if part.Expression.OK() {
				pieces = append(pieces, piece{formatted(f.eval(part.Expression), part.Conversion+part.Format), part.Expression})
			} else {
				pieces = append(pieces, piece{value: constant(part.Text)})
			}
		}
	}
	return f.concat(pieces...)
}
