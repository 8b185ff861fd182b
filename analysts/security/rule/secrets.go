package rule

import (
	"path"
	"strings"

	"sentinel/internal/mask"
	"sentinel/internal/python/naming"
)

// SecretDoubt says why a value that is written under a name may open nothing. It is empty for a value that
// looks generated, for a key that signs or encrypts, for the password of an application's first account,
// and for one that was composed to meet a policy.
func SecretDoubt(name, value string) string {
	const shortest = 10
	says := func(words string) bool { return naming.SpeaksOf(name, words) }
	switch isPassword := says("password passwd pass pwd"); {
	case says("public not client") && !says("password") || says("verification website csrf captcha recaptcha hcaptcha sentry dsn analytics telemetry") || strings.HasPrefix(value, "AIza"):
		return "Keys of this kind are often meant to be seen, or guard little."
	case says("test testing demo dev example"):
		return "The name says that this is for tests or a demonstration."
	case strings.Contains(strings.ToLower(value), "fake"), strings.HasPrefix(value, "urn:"), strings.HasSuffix(value, "_") && len(value) < shortest, value == "default", isFiller(value):
		return "The value reads as a stand-in."
	case len(value) >= shortest && mask.LooksRandom(value):
		return When(name != "" && !isPassword && !mask.IsSecretName(strings.Fields(name + " _")[0]) && !says("secret token"),
			"The value looks generated, but its name does not say that it is secret.")
	case !isPassword && (says("secret") && (says("key") && !says("aws s3 access minio") || says("jwt session cookie app token")) || says("signing encryption")):
	case isPassword && (says("admin superuser default") || isComposed(value)) && !says("db database postgres mysql mongo redis ldap"):
	default:
		return "This may be a marker, a stand-in or the default of a local server, and not a real secret."
	}
	return ""
}

// isFiller reports whether a long value is mostly one character or one part over and over, as values that only have the right length are.
func isFiller(value string) bool {
	const run = 12
	return len(value) > run && (strings.Index((value + value)[1:], value)+1 < len(value) || strings.Contains(value, strings.Repeat(value[len(value)/2:][:1], run)))
}

// ContainerDoubt says why a secret in the files of a container or of CI may guard nothing. It is empty for other files.
func ContainerDoubt(file string) string {
	return When(naming.SpeaksOf(path.Dir(file), "docker vagrant") || naming.SpeaksOf(path.Base(file), "ci"),
		"This file seems to set up a container for development or CI.")
}

func isComposed(password string) bool {
	const shortest = 8
	return len(password) >= shortest && strings.ContainsAny(password, "0123456789") && strings.ContainsAny(password, "!@#$%&*") && password != strings.ToLower(password)
}
