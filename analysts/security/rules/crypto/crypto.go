// Package crypto holds the rules about hashes, ciphers, randomness and certificates.
package crypto

import "sentinel/analysts/security/rule"

// Rules lists them.
func Rules() []rule.Rule {
	return []rule.Rule{
		timingUnsafeComparison(), tlsVerification(), weakCipher(), weakHash(), weakRandom(),
	}
}
