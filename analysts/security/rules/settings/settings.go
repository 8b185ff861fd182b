// Package settings holds the rules about protections of frameworks and of the system that are turned off.
package settings

import "sentinel/analysts/security/rule"

// Rules lists them.
func Rules() []rule.Rule {
	return []rule.Rule{
		allowedHosts(), autoescapeOff(), browserProtectionOff(), debugEnabled(), insecureCookie(), insecureTempFile(),
		permissiveCORS(), pickledSession(), worldWritableFile(),
	}
}
