package security

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// Destinations lists the names that a value goes by as the module passes it on, nearest
// first: variables, keys, keywords, what it is compared with, and functions that take or return it.
func (p *pass) Destinations(value syntax.Node) []string {
	const maxUses = 48
	var names []string
	queue := []syntax.Node{value}
	for i := 0; i < len(queue) && i < maxUses; i++ {
		found, holder := namesAround(queue[i])
		names = append(names, found...)
		if !holder.OK() {
			continue
		}
		for _, use := range p.Module.ScopeOf(holder).Uses(holder.Name()) {
			if len(queue) == maxUses {
				break
			} else if !slices.Contains(queue, use) {
				queue = append(queue, use)
			}
		}
	}
	return names
}

// namesAround is Destinations within one statement. It also returns the variable or function that then holds the value.
func namesAround(n syntax.Node) (names []string, holder syntax.Node) {
	for ; ; n = n.Parent() {
		switch parent := n.Parent(); parent.Kind() {
		case syntax.KeywordArgument, syntax.Pair:
			names = append(names, settingAt(parent).name)
		case syntax.ArgumentList:
			call := parent.Parent()
			if naming.Among(call.Name(), "append extend") {
				return append(names, call.First().First().Name()), variableIn(call.First().First())
			}
			names = append(names, call.Name())
		case syntax.Comparison:
			return append(names, naming.Label(parent.First()), naming.Label(parent.First().Next().Next())), holder
		case syntax.Assignment, syntax.AugmentedAssignment, syntax.Walrus:
			return append(names, cmp.Or(settingAt(parent).name, naming.Label(parent.First()), parent.First().Text())), variableIn(parent.First())
		case syntax.Return, syntax.Yield:
			function := parent.Enclosing(syntax.Function)
			return append(names, function.Name()), function.Field(syntax.FieldName)
		case syntax.Conditional:
			if n == parent.First().Next() {
				return names, holder
			}
		case syntax.Absent, syntax.Block, syntax.Module:
			return names, holder
		}
	}
}

func variableIn(n syntax.Node) syntax.Node {
	if n.Kind() == syntax.Identifier {
		return n
	}
	return syntax.Node{}
}

// namesSecret reports whether a name says that others must not guess or forge its value.
func namesSecret(name string) bool {
	lower := strings.ToLower(name)
	if slices.ContainsFunc([]string{"passw", "secret", "session", "cookie", "apikey", "csrf"}, func(part string) bool { return strings.Contains(lower, part) }) {
		return true
	}
	return naming.SpeaksOf(name, "token pwd pw pass passphrase passcode otp otps totp pin nonce salt iv xsrf sid credential credentials "+
		"signature sign hmac auth captcha remember mfa 2fa") ||
		naming.SpeaksOf(name, "code codes key link hash") &&
			naming.SpeaksOf(name, "reset verification verify confirm confirmation activation recovery invite invitation backup access api private encryption signing aes sms security")
}

// namesHarmless reports whether a name says that its value only identifies, spreads or varies something.
func namesHarmless(name string) bool {
	return naming.SpeaksOf(name, "cache cached caching etag etags checksum checksums fingerprint thumbprint gravatar avatar identicon color colour "+
		"shard bucket partition dedup dedupe duplicate filename file files path dir tmp temp slug boundary version revision commit git blob "+
		"content chunk lock websocket accept uuid jitter delay sleep backoff timeout wait interval retry sample index idx greeting port name pwned hibp")
}

// purpose is what a value is for, as far as names show.
type purpose int

const (
	unknownPurpose purpose = iota
	harmlessPurpose
	secretPurpose
)

// purposeOf goes by the first name that tells, and returns its place. A cache key for a session is a cache key.
func purposeOf(names ...string) (purpose, int) {
	const measures = "delay jitter timeout duration expiry time index idx length size count num sessions mask name suffix prefix"
	for i, name := range names {
		switch secret := namesSecret(name); {
		case secret && !naming.SpeaksOf(name, "cache etag checksum fingerprint "+measures):
			return secretPurpose, i
		case secret || namesHarmless(name):
			return harmlessPurpose, i
		}
	}
	return unknownPurpose, len(names)
}

// namesIn lists the variables, attributes and keys that an expression reads.
func namesIn(n syntax.Node) []string {
	var names []string
	for part := range n.Find(syntax.Identifier, syntax.Subscript, syntax.Call) {
		names = append(names, naming.Label(part))
	}
	return names
}
