// Package naming reads what Python code calls its values, which is often the only
// sign of what they are for. It touches nothing but its input.
package naming

import (
	"iter"
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// Words splits text into runs of ASCII letters and digits, also at the humps of camelCase, in lower case.
func Words(text string) []string { return slices.Collect(eachWord(text)) }

func eachWord(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); {
			start := i
			for i < len(text) && (isLower(text[i]) || isUpper(text[i])) && (i == start || !isUpper(text[i]) || isUpper(text[i-1])) {
				i++
			}
			if i == start {
				i++
			} else if !yield(strings.ToLower(text[start:i])) {
				return
			}
		}
	}
}

func isLower(b byte) bool { return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' }
func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }

// Among reports whether a word is in a list that is separated by single spaces.
func Among(word, list string) bool {
	for at := 0; word != ""; at++ {
		i := strings.Index(list[at:], word)
		if i < 0 {
			break
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
	}
	return false
}

// SpeaksOf reports whether one of a text's Words is Among a list.
func SpeaksOf(text, list string) bool {
	for word := range eachWord(text) {
		if Among(word, list) {
			return true
		}
	}
	return false
}

// LastWord gives the word that says what a name stands for: a password_field is a field.
func LastWord(name string) (last string) {
	for word := range eachWord(name) {
		last = word
	}
	return last
}

// Label gives the name that a person would call a value by: its key, attribute or variable.
func Label(n syntax.Node) string {
	switch n = n.Unparen(); n.Kind() {
	case syntax.Subscript:
		if key, ok := n.Field(syntax.FieldSubscript).StringValue(); ok {
			return key
		}
		return Label(n.First())
	case syntax.Call:
		if key, ok := n.Argument(0, "").StringValue(); ok && strings.HasPrefix(n.Name(), "get") {
			return key
		}
		if IsTextMethod(n) {
			return Label(n.First().First())
		}
		return Label(n.Argument(0, ""))
	case syntax.Boolean, syntax.Await:
		return Label(n.First())
	}
	return n.Name()
}

// IsTextMethod reports whether a call only tidies or recodes the text that it is called on.
func IsTextMethod(call syntax.Node) bool {
	return call.First().Kind() == syntax.Attribute && Among(call.Name(), "strip lstrip rstrip lower upper casefold encode decode get_secret_value")
}

// IsTextMember reports whether str or bytes has an attribute of a name.
func IsTextMember(name string) bool {
	return Among(name, "capitalize casefold center count decode encode endswith expandtabs find format format_map hex index isalnum isalpha isascii "+
		"isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper join ljust lower lstrip partition removeprefix removesuffix "+
		"replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title translate upper zfill")
}

// Mentions reports whether a name or a string within some code SpeaksOf a list. Comments and docstrings say nothing.
func Mentions(code syntax.Node, list string) bool {
	for n := range code.Find(syntax.Identifier, syntax.String) {
		isProse := n.Kind() == syntax.String && n.Parent().Kind() == syntax.ExpressionStatement
		if !isProse && SpeaksOf(n.Text(), list) {
			return true
		}
	}
	return false
}
