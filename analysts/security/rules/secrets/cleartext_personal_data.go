package secrets

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func cleartextPersonalData() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "cleartext-personal-data", Title: "Card or identity number stored in clear", CWE: []int{312, 311, 359}, Severity: audit.Medium,
			Doc: "A database model keeps payment card numbers, their security codes or social security numbers in a plain " +
				"column, so every backup and every leak of the table holds them.",
			Advice: "Keep the payment provider's token and the last four digits, or encrypt the column. Never store a security code.",
		},
		On:    []syntax.Kind{syntax.Assignment},
		Check: checkPersonalData,
	}
}

func checkPersonalData(p *rule.Pass, n syntax.Node) {
	s := semantic.SettingAt(n)
	if s.Value.Kind() != syntax.Call || !naming.Among(s.Value.Name(), "CharField TextField IntegerField BigIntegerField StringField Column mapped_column") {
		return
	}
	const numbers = "ssn socialsecuritynumber creditcard creditcardnumber cardnumber ccnumber ccn cvv cvc"
	class := n.Enclosing(syntax.Class, syntax.Function)
	if naming.Among(strings.Join(naming.Words(s.Name), ""), numbers) && isModel(class) && !naming.Mentions(class.Field(syntax.FieldSuperclasses), "form serializer") &&
		!naming.Mentions(p.Scan(class), "encrypt encrypted masked") && p.Constant(s.Value.Argument(-1, "max_length")) != int64(4) {
		p.ReportHabit(class, rule.Report{Site: n, Subject: "columns", Explanation: "`" + s.Name + "` is stored without encryption.",
			NoFix: "the rows that are already stored need a migration"})
	}
}
