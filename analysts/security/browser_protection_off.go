package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

func browserProtectionOff() rule {
	return rule{
		Rule: audit.Rule{
			ID: "browser-protection-off", Title: "Browser protection turned off", CWE: []int{693, 1021, 16}, Severity: audit.Low,
			Doc: "A header or setting tells browsers to forget that the site needs HTTPS, or lets any other site frame its pages " +
				"and so steer a visitor's clicks.",
			Advice: "Give Strict-Transport-Security a long max-age, and set X-Frame-Options to DENY or SAMEORIGIN.",
		},
		On:    settingsAnd(syntax.Call, syntax.Tuple),
		Check: checkBrowserProtection,
	}
}

func checkBrowserProtection(p *pass, n syntax.Node) {
	s := headerAt(n)
	var explanation string
	switch s.name {
	case "Strict-Transport-Security", "strict-transport-security":
		if text, _ := s.value.StringValue(); text == "max-age=0" || strings.HasPrefix(text, "max-age=0;") {
			explanation = "max-age=0 tells browsers that they may use plain HTTP for this site again."
		}
	case "X-Frame-Options", "x-frame-options", "X_FRAME_OPTIONS":
		if p.ItemWith(s.value, "allowall allow").OK() {
			explanation = "Any site may show these pages in a frame."
		}
	}
	if explanation != "" && !p.IsUndeployed(n) {
		p.Report(report{Site: n, Operand: s.value, Subject: s.name, Explanation: explanation, NoFix: "the code does not show who relies on plain HTTP or on framing the site"})
	}
}
