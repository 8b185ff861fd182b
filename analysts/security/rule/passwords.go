package rule

import (
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// HashingWords show that code derives or encrypts something.
const HashingWords = "hash hashed hasher hashlib hashpw hexdigest digest bcrypt scrypt argon2 pbkdf2 passlib crypt encrypt encrypted md5 sha1 sha256 sha512"

// NamesPassword reports whether a name is that of a password in clear.
func NamesPassword(name string) bool {
	last := strings.TrimRight(naming.LastWord(name), "0123456789")
	return (naming.Among(last, "passwd pwd pw pass passphrase") || strings.HasSuffix(last, "password")) &&
		!naming.SpeaksOf(name, HashingWords+" encoded masked redacted has is use show no first second")
}

// IsClearPassword reports whether an expression is a password as its owner typed it.
func (p *Pass) IsClearPassword(n syntax.Node) bool {
	named, first := false, n
	for first = range semantic.Lineage(p.Module, n) {
		named = named || NamesPassword(naming.Label(first))
	}
	if first.Kind() == syntax.Attribute && naming.Among(first.Name(), "data value") { // a form's field
		first = first.First()
		named = named || NamesPassword(naming.Label(first))
	}
	given := semantic.Latest(p.Module, first)
	isSwitch := given.Name.Parent().Field(syntax.FieldValue).Is(syntax.True, syntax.False) || given.Name.Parent().Field(syntax.FieldType).Text() == "bool"
	return named && (given.Kind == index.Parameter && !isSwitch || p.IsTyped(first))
}

// IsTyped reports whether an expression reads what a user sent, and not what was stored or computed.
func (p *Pass) IsTyped(n syntax.Node) bool {
	holder := n.First()
	switch {
	case n.Kind() == syntax.Call && naming.Among(n.Name(), "input raw_input getpass get_argument get_body_argument getvalue"):
		return true
	case n.Kind() == syntax.Call && naming.Among(n.Name(), "get pop"):
		holder = holder.First()
	case !n.Is(syntax.Subscript, syntax.Attribute):
		return false
	}
	if b := semantic.Latest(p.Module, holder); b.Kind == index.Parameter && b.Name.Parent().Kind() == syntax.TypedParameter {
		return naming.Mentions(b.Name.Parent(), "create in input request form login register signup schema body payload")
	}
	const sent = "request req form post data body payload params json args input"
	return (holder.Kind() != syntax.Attribute || holder.Name() != "user") && (naming.Mentions(holder, sent) || naming.Mentions(p.Origin(holder), sent))
}

// PasswordIn returns a clear password that is part of a text or collection, also one built earlier in a variable.
func (p *Pass) PasswordIn(n syntax.Node) syntax.Node {
	for part := range semantic.Ingredients(p.Module, n) {
		if p.IsClearPassword(part) {
			return part
		}
	}
	return syntax.Node{}
}

// MentionsPassword is a quick test that most code fails. It only spares work: what passes is judged by its structure.
func MentionsPassword(n syntax.Node) bool {
	text := n.Text()
	return strings.Contains(text, "pass") || strings.Contains(text, "Pass") || strings.Contains(text, "pw") || strings.Contains(text, "PASS")
}
