// Package markup says where in an HTML page a value stands, and so whether escaping
// it as HTML protects. It follows the HTML standard's tokenizer, and touches nothing but its input.
package markup

import (
	"slices"
	"strings"
)

// Hole stands in a page for a value that is not known.
const Hole = '\x00'

// Place is a kind of place in a page.
type Place uint8

// The places.
const (
	// Unclear is a comment, a style, or an attribute whose meaning we do not know.
	Unclear Place = iota
	// Text is an element's text, or a quoted attribute that holds only text. Escaping protects here.
	Text
	// Script is a script, outside its string literals, or an event handler.
	Script
	// ScriptString is a string literal of a script. Escaping keeps a value within it, but the script gets the escapes.
	ScriptString
	// Link is an address whose scheme or host the value may choose.
	Link
	// Tag is a tag's name, an attribute's name or a value without quotes.
	Tag
)

// After gives the place at the end of the start of a page.
func After(page string) Place {
	for page = strings.ToLower(page); ; {
		_, rest, found := strings.Cut(page, "<")
		switch {
		case !found:
			return Text
		case rest == "":
			return Tag
		case strings.HasPrefix(rest, "!--"):
			if _, page, found = strings.Cut(rest[1:], "-->"); !found {
				return Unclear
			}
		case rest[0] == '!' || rest[0] == '?':
			if _, page, found = strings.Cut(rest, ">"); !found {
				return Unclear
			}
		case rest[0] != '/' && rest[0] != Hole && (rest[0] < 'a' || rest[0] > 'z'):
			page = rest
		default:
			var place Place
			if place, page, found = element(rest); !found {
				return place
			}
		}
	}
}

const space = " \t\r\n\f"

// element reads a tag from its name on, and the content of an element that holds no tags. If the page ends first, it gives the place.
func element(page string) (place Place, rest string, closed bool) {
	name, page := cutAt(page[1:], space+"/>", page[:1])
	for page = strings.TrimLeft(page, space+"/"); !strings.HasPrefix(page, ">"); page = strings.TrimLeft(page, space+"/") {
		if page == "" {
			return Tag, "", false
		}
		var attribute, value string
		attribute, page = cutAt(page[1:], space+"/>=", page[:1])
		if page, closed = strings.CutPrefix(strings.TrimLeft(page, space), "="); !closed {
			continue
		}
		if page = strings.TrimLeft(page, space); page == "" || page[0] != '"' && page[0] != '\'' {
			_, page = cutAt(page, space+">", "")
		} else if value, page, closed = strings.Cut(page[1:], page[:1]); !closed {
			return inAttribute(name, attribute, value), "", false
		}
	}
	if !among(name, "script style textarea title xmp iframe noembed noframes plaintext") {
		return Text, page[1:], true
	}
	switch end := strings.Index(page, "</"+name); {
	case end >= 0:
		return Text, page[end:], true
	case name == "script":
		return inScript(page[1:]), "", false
	case name == "textarea" || name == "title":
		return Text, "", false
	}
	return Unclear, "", false
}

func inAttribute(element, name, value string) Place {
	switch {
	case strings.HasPrefix(name, "on") || name == "srcdoc":
		return Script
	case among(element, "script iframe frame embed object base link") || element == "meta" && strings.Contains(value, "url") || among(element, "set animate"):
		return Unclear
	case among(name, "href action formaction") && !staysOnSite(strings.TrimLeft(value, space)):
		return Link
	case among(name, "href action formaction src poster value title alt placeholder name id class for label content lang width height size maxlength min max datetime download"),
		strings.HasPrefix(name, "aria-"), strings.HasPrefix(name, "data-") && !strings.HasPrefix(name, "data-hx-") && !strings.HasPrefix(name, "data-ng-") && name != "data-bind":
		return Text
	}
	return Unclear
}

// staysOnSite reports whether the start of an address fixes a scheme that runs no script.
func staysOnSite(address string) bool {
	at := strings.IndexAny(address, ":/?#")
	return at >= 0 && !strings.ContainsRune(address[:at], Hole) && (address[at] != ':' || among(address[:at], "http https mailto tel"))
}

func inScript(code string) Place {
	quote := byte(0)
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == '\\':
			i++
		case c == quote && c != Hole, c == '\n':
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	if quote != 0 {
		return ScriptString
	}
	return Script
}

// HasTag reports whether text holds the start of a tag.
func HasTag(text string) bool {
	for _, rest := range strings.Split(strings.ToLower(text), "<")[1:] {
		name, after := cutAt(strings.TrimPrefix(rest, "/"), space+"/>", "")
		if after != "" && name != "" && name[0] >= 'a' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
			return true
		}
	}
	return false
}

// cutAt splits text before the first of some characters, and puts a prefix before the first part.
func cutAt(text, characters, prefix string) (before, rest string) {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return prefix + text[:i], text[i:]
	}
	return prefix + text, ""
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
