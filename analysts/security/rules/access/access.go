// Package access holds the rules about who may reach a route or a record, and what the server takes on trust.
package access

import "sentinel/analysts/security/rule"

// Rules lists them.
func Rules() []rule.Rule {
	return []rule.Rule{
		clientSideAuthorization(), csrfDisabled(), jwtVerification(), massAssignment(), sessionPoisoning(), unrestrictedUpload(),
		userEnumeration(),
		guardAboveRoute(), missingAuthentication(), missingAuthorization(),
	}
}
