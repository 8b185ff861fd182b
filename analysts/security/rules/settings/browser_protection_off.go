package settings

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func browserProtectionOff() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "browser-protection-off", Title: "Browser protection turned off", CWE: []int{693, 1021, 16}, Severity: audit.Low,
			Doc: "A header or setting tells browsers to forget that the site needs HTTPS, or lets any other site frame its pages " +
				"and so steer a visitor's clicks.",
			Advice: "Give Strict-Transport-Security a long max-age, and set X-Frame-Options to DENY or SAMEORIGIN.",
		},
		On:    rule.SettingsAnd(syntax.Call, syntax.Tuple),
		Check: checkBrowserProtection,
	}
}

func checkBrowserProtection(p *rule.Pass, n syntax.Node) {
	s := semantic.HeaderAt(n)
	var explanation string
	switch s.Name {
	case "Strict-Transport-Security", "strict-transport-security":
		if text, _ := s.Value.StringValue(); text == "max-age=0" || strings.HasPrefix(text, "max-age=0;") {
			explanation = "max-age=0 tells browsers that they may use plain HTTP for this site again."
		}
	case "X-Frame-Options", "x-frame-options", "X_FRAME_OPTIONS":
		if p.ItemWith(s.Value, "allowall allow").OK() {
			explanation = "Any site may show these pages in a frame."
		}
	}
	if explanation != "" {
		p.Report(rule.Report{Site: n, Operand: s.Value, Subject: s.Name, Explanation: explanation,
			Doubt: "The site may be meant to be embedded, or to be served without HTTPS.",
			NoFix: "the code does not show who relies on plain HTTP or on framing the site"})
	}
}
