package security

// misuseRules lists the rules about misused libraries and frameworks' settings.
func misuseRules() []rule {
	return []rule{
		weakHash(), weakCipher(), weakRandom(), tlsVerification(), jwtVerification(), hardcodedSecret(),
		cleartextPasswordStorage(), cleartextPasswordLogging(), exceptionExposure(), insecureTempFile(),
		debugEnabled(), insecureCookie(), csrfDisabled(), permissiveCORS(), autoescapeOff(), allowedHosts(),
		clientSideAuthorization(), worldWritableFile(), browserProtectionOff(), passwordInResponse(),
		cleartextPersonalData(), userEnumeration(), unrestrictedUpload(), timingUnsafeComparison(), pickledSession(),
	}
}
