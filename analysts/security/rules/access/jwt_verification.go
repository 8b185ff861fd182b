package access

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func jwtVerification() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "jwt-verification", Title: "Token signature not checked", CWE: []int{347, 345, 287}, Severity: audit.High,
			Doc: "A JSON Web Token is decoded without checking its signature, or the algorithm \"none\" is accepted, so anyone " +
				"can write a token with any claims. A first look that only chooses the key for a checked decode is not reported, " +
				"nor is code that skips the check only when its user asks.",
			Advice: "Decode with the key and a fixed list of algorithms, and leave verify_signature on.",
		},
		Aliases: "jwt",
		On:      []syntax.Kind{syntax.Call},
		Check:   checkJWT,
	}
}

func checkJWT(p *rule.Pass, call syntax.Node) {
	if call.Parent().Kind() == syntax.ExpressionStatement && rule.Uses(call, "verify_exp") {
		return // it only asks whether the token has expired
	}
	if operand := skipsSignature(p, call); operand.OK() && !verifiedLater(p, call) && !rule.IsAskedFor(call, "verify") {
		p.Report(rule.Report{Site: call, Operand: operand, Explanation: "The token's claims are used without a valid signature, so anyone can forge them.",
			Doubt: rule.When(!isFromCaller(p, call), "The token is not seen to come from a caller: it may be one that the issuer just handed over.")})
	}
}

func decodesJWT(callee string) bool {
	return naming.Among(callee, "jwt.decode jwt.decode_complete jwt.api_jwt.decode jwt.PyJWT().decode jose.jwt.decode")
}

// skipsSignature returns what makes a call accept unsigned tokens.
func skipsSignature(p *rule.Pass, call syntax.Node) syntax.Node {
	callee := p.Callee(call)
	if callee == "jose.jwt.get_unverified_claims" {
		return call
	} else if !decodesJWT(callee) {
		return syntax.Node{}
	}
	if verify := call.Argument(-1, "verify"); p.IsOff(verify) {
		return verify
	}
	for option := range p.Origin(call.Argument(3, "options")).Find(syntax.Pair, syntax.KeywordArgument) {
		if s := semantic.SettingAt(option); s.Name == "verify_signature" && p.IsOff(s.Value) {
			return call.Argument(3, "options")
		}
	}
	if algorithms := call.Argument(2, "algorithms"); p.ItemWith(algorithms, "none").OK() {
		return algorithms
	}
	return syntax.Node{}
}

// verifiedLater reports whether the function goes on to decode with a check. A fallback after a failed check has none after it.
func verifiedLater(p *rule.Pass, call syntax.Node) bool {
	for other := range p.Scan(rule.Region(call)).Find(syntax.Call) {
		if other.Span().Start > call.Span().Start && decodesJWT(p.Callee(other)) && !skipsSignature(p, other).OK() && call.Statement().Parent().Contains(other) {
			return true
		}
	}
	return false
}

// isFromCaller reports whether the function that decodes a token also reads the request, or is a dependency that is handed its token.
func isFromCaller(p *rule.Pass, call syntax.Node) bool {
	function := p.Scan(rule.Region(call))
	return rule.Uses(function, "request Depends Header Cookie") && !naming.Mentions(p.Origin(call.Argument(0, "jwt")), "response resp id") ||
		naming.SpeaksOf(function.Name(), "verify validate authenticate")
}
