package crypto

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
)

// namesSecret reports whether a name says that others must not guess or forge its value.
func namesSecret(name string) bool {
	lower := strings.ToLower(name)
	if slices.ContainsFunc([]string{"passw", "secret", "session", "cookie", "apikey", "csrf"}, func(part string) bool { return strings.Contains(lower, part) }) {
		return true
	}
	return naming.SpeaksOf(name, "token pwd pw pass passphrase passcode otp otps totp pin nonce salt iv xsrf sid credential credentials "+
		"signature sign hmac auth captcha remember mfa 2fa") ||
		naming.SpeaksOf(name, "code codes key link hash") &&
			naming.SpeaksOf(name, "reset verification verify confirm confirmation activation recovery invite invitation backup access api private encryption signing aes sms security")
}

// namesHarmless reports whether a name says that its value only identifies, spreads or varies something.
func namesHarmless(name string) bool {
	return naming.SpeaksOf(name, "cache cached caching etag etags checksum checksums fingerprint thumbprint gravatar avatar identicon color colour "+
		"shard bucket partition dedup dedupe duplicate filename file files path dir tmp temp slug boundary version revision commit git blob "+
		"content chunk lock websocket accept uuid jitter delay sleep backoff timeout wait interval retry sample index idx greeting port name pwned hibp")
}

// purpose is what a value is for, as far as names show.
type purpose int

const (
	unknownPurpose purpose = iota
	harmlessPurpose
	secretPurpose
)

// purposeOf goes by the first name that tells, and returns its place. A cache key for a session is a cache key.
func purposeOf(names ...string) (purpose, int) {
	const measures = "delay jitter timeout duration expiry time index idx length size count num sessions mask name suffix prefix"
	for i, name := range names {
		switch secret := namesSecret(name); {
		case secret && !naming.SpeaksOf(name, "cache etag checksum fingerprint "+measures):
			return secretPurpose, i
		case secret || namesHarmless(name):
			return harmlessPurpose, i
		}
	}
	return unknownPurpose, len(names)
}
