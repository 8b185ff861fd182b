package codemod

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// jwtFix makes jwt.decode check the signature. That is right where the call itself names a key and
// algorithms with which the repository signs tokens. Without a key there, the token may be another issuer's.
func jwtFix() fix.Codemod {
	return fix.Codemod{Rule: "jwt-verification", Basis: audit.OnIntent, Run: verifyToken}
}

func verifyToken(x *fix.Context) error {
	call := x.Site
	if !naming.Among(x.Callee(call), "jwt.decode jose.jwt.decode") || rewrite.Spreads(call) {
		return fix.Decline("the codemod knows only the decode of PyJWT and python-jose")
	}
	for other := range semantic.Body(call).Find(syntax.Call) {
		if other != call && naming.Among(x.Callee(other), "jwt.decode jose.jwt.decode jwt.encode jose.jwt.encode") && semantic.Body(other) == semantic.Body(call) {
			return fix.Advise("the token is read unverified here to choose how to verify it, or to exchange it for another, so it may be expired or another issuer's")
		}
	}
	if call.Enclosing(syntax.Except).OK() {
		return fix.Advise("the token is read unverified only after a failure, and this branch would lose its purpose")
	}
	algorithms := call.Argument(2, "algorithms")
	if !signsWith(x, call.Argument(1, "key"), algorithms, call.Argument(-1, "audience").OK()) {
		return fix.Advise("the code does not show which key and algorithm sign these tokens")
	}
	var off []syntax.Node
	if verify := call.Argument(-1, "verify"); verify.Kind() == syntax.False {
		off = append(off, verify)
	}
	options := call.Argument(-1, "options")
	if signature := rewrite.Entry(options, "verify_signature"); signature.Kind() == syntax.False && len(options.Children()) == 1 {
		off = append(off, options)
	} else if signature.Kind() == syntax.False {
		x.Drop(signature)
	}
	if len(off) > 0 {
		x.Drop(off...)
	}
	for item := range algorithms.Each() {
		if name, _ := item.StringValue(); strings.EqualFold(name, "none") {
			x.Drop(item)
		}
	}
	x.Describe("Verify token signatures", "Tokens are now accepted only with a valid signature.",
		"Check that callers handle an invalid token: with the signature, its expiry and audience are now checked too.")
	return nil
}

// signsWith reports whether the repository signs tokens with a key and one of some algorithms, and with an audience only if one is expected.
func signsWith(x *fix.Context, key, algorithms syntax.Node, audience bool) bool {
	same := func(a, b syntax.Node) bool {
		return a.OK() && (x.Follow(a) == x.Follow(b) || x.Follow(a).Text() == x.Follow(b).Text())
	}
	return slices.ContainsFunc(x.CallsNamed("encode"), func(encode syntax.Node) bool {
		algorithm := encode.Argument(2, "algorithm")
		return naming.Among(x.Callee(encode), "jwt.encode jose.jwt.encode") && same(key, encode.Argument(1, "key")) &&
			(audience || !rewrite.Entry(x.Value(encode.Argument(0, "payload")), "aud").OK()) &&
			slices.ContainsFunc(x.Follow(algorithms).Children(), func(accepted syntax.Node) bool {
				name, _ := x.Constant(accepted)
				signed, known := x.Constant(algorithm)
				return same(algorithm, accepted) && !strings.EqualFold(name, "none") || name != "" && !strings.EqualFold(name, "none") && (known && name == signed || !algorithm.OK() && name == "HS256")
			})
	})
}
