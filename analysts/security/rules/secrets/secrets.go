// Package secrets holds the rules about passwords, keys and internals that are written down, stored or sent.
package secrets

import "sentinel/analysts/security/rule"

// Rules lists them.
func Rules() []rule.Rule {
	return []rule.Rule{
		cleartextPasswordLogging(), cleartextPasswordStorage(), cleartextPersonalData(), exceptionExposure(), hardcodedSecret(), passwordInResponse(),
		dataExposure(),
	}
}
