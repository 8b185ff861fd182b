package crypto

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func timingUnsafeComparison() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "timing-unsafe-comparison", Title: "Signature compared with ==", CWE: []int{208, 203}, Severity: audit.Low,
			Doc: "An HMAC is compared with == or !=, which stops at the first difference. The time that this takes tells a " +
				"forger how much of a guess was right.",
			Advice: "Compare with hmac.compare_digest.",
		},
		On:    []syntax.Kind{syntax.Comparison},
		Check: checkTiming,
	}
}

func checkTiming(p *rule.Pass, test syntax.Node) {
	if test.Operator() != "==" && test.Operator() != "!=" || !p.Imports("hmac") {
		return
	}
	if call := test.Parent().Parent(); call.Kind() == syntax.Call && naming.Among(call.Name(), "filter where and_ or_") {
		return // a clause of a query, which the database compares
	}
	for _, side := range []syntax.Node{test.First(), test.First().Next().Next()} {
		if side = p.Origin(side); side.Kind() == syntax.Binary {
			side = side.Field(syntax.FieldRight)
		}
		if naming.Among(p.Name(side), "hmac.new().hexdigest() hmac.new().digest() hmac.digest()") {
			p.Report(rule.Report{Site: test, Explanation: "The time that this comparison takes shows how much of a forged signature is right."})
			return
		}
	}
}
