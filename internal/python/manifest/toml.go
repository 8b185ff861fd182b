package manifest

import (
	"errors"
	"iter"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"sentinel/audit"
)

// maxNesting bounds the depth of values in a TOML or JSON file.
const maxNesting = 200

// Value is a value of a TOML document that knows its place. Its methods accept nil, which is what a missing key gives.
type Value struct {
	Kind  unstable.Kind
	Data  string     // a scalar's value
	Span  audit.Span // a string's text between its quotes, or the name in a table's header
	Entry audit.Span // from the key to the end of its last line, when the key starts a line
	Items []*Value   // an array's
	Keys  []string   // a table's, in order

	fields map[string]*Value
}

// Get follows a path of keys.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		if v == nil {
			break
		}
		v = v.fields[key]
	}
	return v
}

// Text gives the scalar at a path of keys, or "".
func (v *Value) Text(keys ...string) string {
	if v = v.Get(keys...); v == nil {
		return ""
	}
	return v.Data
}

// List gives the items of the array at a path of keys. Any other value is a list of one.
func (v *Value) List(keys ...string) []*Value {
	switch v = v.Get(keys...); {
	case v == nil:
		return nil
	case v.Kind == unstable.Array:
		return v.Items
	}
	return []*Value{v}
}

// Fields yields a table's keys and values in order.
func (v *Value) Fields() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		for i := 0; v != nil && i < len(v.Keys); i++ {
			if !yield(v.Keys[i], v.fields[v.Keys[i]]) {
				return
			}
		}
	}
}

// ParseTOML reads a document.
func ParseTOML(text string) (*Value, error) {
	if tooDeep(text) {
		return nil, errors.New("it nests too deeply")
	}
	var parser unstable.Parser
	parser.KeepComments = true
	parser.Reset([]byte(text))
	root := &Value{Kind: unstable.Table}
	table := root
	var last *Value
	for parser.NextExpression() {
		node := parser.Expression()
		last.endBefore(text, firstOffset(node))
		switch last = nil; node.Kind {
		case unstable.KeyValue:
			last = table.assign(node, text)
			last.Entry.Start = firstOffset(node)
		case unstable.Table, unstable.ArrayTable:
			table = root.open(node)
		}
	}
	last.endBefore(text+"\n", len(text)+1)
	if failure, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		return nil, &problemAt{max(0, cap(parser.Data())-cap(failure.Highlight)), "not valid TOML"}
	}
	return root, parser.Error()
}

func firstOffset(node *unstable.Node) int {
	if node.Kind == unstable.Comment {
		return int(node.Raw.Offset)
	}
	keys := node.Key()
	keys.Next()
	return int(keys.Node().Raw.Offset)
}

// endBefore ends an entry at the last line that has text, before the line of the next expression.
func (v *Value) endBefore(text string, next int) {
	if v != nil {
		v.Entry.End = len(strings.TrimRight(text[:strings.LastIndexByte(text[:next], '\n')+1], " \t\r\n"))
	}
}

// tooDeep protects the parsers, which recurse.
func tooDeep(text string) bool {
	depth, dots := 0, 0
	for i := 0; i < len(text) && depth+dots <= maxNesting; i++ {
		switch text[i] {
		case '.':
			dots++
		case '\n', ',':
			dots = 0
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		case '#':
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
		case '"', '\'':
			i = stringEnd(text, i) - 1
		}
	}
	return depth+dots > maxNesting
}

// stringEnd gives the offset after the TOML, JSON or Python string that opens at start.
func stringEnd(text string, start int) int {
	quote := text[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[start:], triple) {
		quote = triple
	}
	for i := start + len(quote); i < len(text); i++ {
		if strings.HasPrefix(text[i:], quote) {
			end := i + len(quote)
			for len(quote) == 3 && end < min(len(text), i+5) && text[end] == quote[0] {
				end++
			}
			return end
		}
		if text[i] == '\\' && quote[0] == '"' {
			i++
		}
	}
	return len(text)
}

// descend follows a node's dotted key, making tables as it goes. On the way, an array stands for its last table.
func (v *Value) descend(node *unstable.Node) *Value {
	for keys := node.Key(); keys.Next(); {
		if len(v.Items) > 0 {
			v = v.Items[len(v.Items)-1]
		}
		key, raw := string(keys.Node().Data), keys.Node().Raw
		if v.fields == nil {
			v.fields = map[string]*Value{}
		}
		if v.fields[key] == nil {
			v.fields[key] = &Value{Kind: unstable.Table, Span: audit.Span{Start: int(raw.Offset), End: int(raw.Offset + raw.Length)}}
			v.Keys = append(v.Keys, key)
		}
		v = v.fields[key]
	}
	return v
}

func (v *Value) open(header *unstable.Node) *Value {
	table := v.descend(header)
	if header.Kind == unstable.ArrayTable {
		start := firstOffset(header)
		table.Kind = unstable.Array
		table.Items = append(table.Items, &Value{Kind: unstable.Table, Span: audit.Span{Start: start, End: start}})
		return table.Items[len(table.Items)-1]
	}
	return table
}

func (v *Value) assign(pair *unstable.Node, text string) *Value {
	return v.descend(pair).fill(pair.Value(), text)
}

func (v *Value) fill(node *unstable.Node, text string) *Value {
	v.Kind, v.Data = node.Kind, string(node.Data)
	if node.Kind == unstable.String {
		start, end := int(node.Raw.Offset), int(node.Raw.Offset+node.Raw.Length)
		quotes := 1
		if end-start >= 6 && text[start] == text[start+1] {
			quotes = 3
		}
		v.Span = audit.Span{Start: start + quotes, End: end - quotes}
	}
	for children := node.Children(); children.Next(); {
		switch child := children.Node(); child.Kind {
		case unstable.KeyValue:
			v.assign(child, text)
		case unstable.Comment:
		default:
			v.Items = append(v.Items, new(Value).fill(child, text))
		}
	}
	return v
}
