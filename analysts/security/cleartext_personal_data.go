package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func cleartextPersonalData() rule {
	return rule{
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

func checkPersonalData(p *pass, n syntax.Node) {
	s := settingAt(n)
	if s.value.Kind() != syntax.Call || !naming.Among(s.value.Name(), "CharField TextField IntegerField BigIntegerField StringField Column mapped_column") {
		return
	}
	const numbers = "ssn socialsecuritynumber creditcard creditcardnumber cardnumber ccnumber ccn cvv cvc"
	class := n.Enclosing(syntax.Class, syntax.Function)
	if naming.Among(strings.Join(naming.Words(s.name), ""), numbers) && isModel(class) && !naming.SpeaksOf(class.Field(syntax.FieldSuperclasses).Text(), "form serializer") &&
		!naming.SpeaksOf(p.Scan(class).Text(), "encrypt encrypted masked") && !strings.Contains(s.value.Text(), "=4") && !p.IsUndeployed(n) {
		p.ReportHabit(class, report{Site: n, Subject: "columns", Explanation: "`" + s.name + "` is stored without encryption.",
			NoFix: "the rows that are already stored need a migration"})
	}
}
