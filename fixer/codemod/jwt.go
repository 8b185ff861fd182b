package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// verifyToken makes jwt.decode check the signature. It is safe where the key and
// the algorithm are given, or are those of the module's only way to sign tokens.
func verifyToken(x *fix) error {
	call := x.site
	if !naming.Among(x.callee(call), "jwt.decode jose.jwt.decode") || spreads(call) {
		return decline("the codemod knows only the decode of PyJWT and python-jose")
	}
	for other := range body(call).Find(syntax.Call) {
		if other.Span().Start > call.Span().Start && x.callee(other) == x.callee(call) && other.Argument(1, "key").OK() && body(call).Kind() == syntax.Function {
			return advise("the token is read unverified here to choose how to verify it further on")
		}
	}
	var off, added []syntax.Node
	var missing []string
	if verify := call.Argument(-1, "verify"); verify.Kind() == syntax.False {
		off = append(off, verify)
	}
	options := call.Argument(-1, "options")
	if signature := entry(options, "verify_signature"); signature.Kind() == syntax.False && len(options.Children()) == 1 {
		off = append(off, options)
	} else if signature.Kind() == syntax.False {
		x.drop(signature)
	}
	key, algorithm := x.signing(call)
	if given, isString := call.Argument(1, "key").StringValue(); isString && given == "" || call.Argument(1, "key").Kind() == syntax.None {
		return advise("the code does not show which key signs these tokens")
	}
	if !call.Argument(1, "key").OK() {
		added, missing = append(added, key), append(missing, key.Text())
	}
	if algorithms := call.Argument(2, "algorithms"); !algorithms.OK() {
		missing = append(missing, "algorithms=["+algorithm+"]")
	} else if err := x.dropNone(algorithms); err != nil {
		return err
	}
	if len(missing) > 0 && (algorithm == "" || slices.Contains(added, syntax.Node{})) {
		return advise("the code does not show which key and algorithm sign these tokens")
	}
	if len(off) > 0 {
		x.drop(off...)
	}
	x.completeDecode(call, missing, len(added) > 0)
	x.describe("Verify token signatures", "Tokens are now accepted only with a valid signature.",
		"Check that callers handle an invalid token: with the signature, its expiry and audience are now checked too.")
	return nil
}

// completeDecode adds the key and the algorithms behind the last positional argument.
func (x *fix) completeDecode(call syntax.Node, missing []string, withKey bool) {
	positional := slices.DeleteFunc(call.Arguments(), func(a syntax.Argument) bool { return a.Keyword != "" })
	switch {
	case len(missing) == 0:
	case len(positional) == 0 || withKey && len(positional) != 1:
		x.fail(decline("the token is passed by keyword"))
	default:
		x.change(x.file, x.file.behind(positional[len(positional)-1].Node, missing...)...)
	}
}

func (x *fix) dropNone(algorithms syntax.Node) error {
	for item := range algorithms.Each() {
		if name, _ := item.StringValue(); strings.EqualFold(name, "none") {
			if len(algorithms.Children()) == 1 {
				return advise("the tokens are not signed at all, so their issuer must change first")
			}
			x.drop(item)
		}
	}
	return nil
}

// signing returns the shared key and the algorithm with which the module signs
// all its tokens. The key is absent if a call cannot name it.
func (x *fix) signing(at syntax.Node) (key syntax.Node, algorithm string) {
	for call := range x.file.Root().Find(syntax.Call) {
		if !naming.Among(x.callee(call), "jwt.encode jose.jwt.encode") {
			continue
		}
		k, a := call.Argument(1, "key"), x.file.str("HS256")
		if given := call.Argument(2, "algorithm"); given.OK() {
			a = given.Text()
			if name, _ := x.value(given).StringValue(); !strings.HasPrefix(name, "HS") || !x.isGlobal(given, at) {
				return syntax.Node{}, ""
			}
		}
		if algorithm != "" && (a != algorithm || k.Text() != key.Text()) || entry(x.value(call.Argument(0, "payload")), "aud").OK() {
			return syntax.Node{}, ""
		}
		key, algorithm = k, a
	}
	if key.Kind() == syntax.String || !x.isGlobal(key, at) {
		key = syntax.Node{}
	}
	return key, algorithm
}

// isGlobal reports whether an expression names only variables of the module, also when read at another node.
func (x *fix) isGlobal(n, at syntax.Node) bool {
	for id := range n.Find(syntax.Identifier) {
		if x.file.IsUse(id) && (x.file.ScopeOf(id).Owner(id.Text()) != x.file.Scope() || x.file.ScopeOf(at).Owner(id.Text()) != x.file.Scope()) {
			return false
		}
	}
	return true
}
