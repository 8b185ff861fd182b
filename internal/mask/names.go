package mask

import (
	"slices"
	"strings"
)

// suspicion says how strongly a name suggests that its value is secret.
type suspicion int

const (
	innocent suspicion = iota
	possible           // such as "key": only a value that looks generated counts
	certain            // such as "password": any literal counts
)

// IsSecretName reports whether a name, such as DB_PASSWORD or apiKey, says that its value is secret.
func IsSecretName(name string) bool { return suspect(name) == certain }

// suspect judges a name by its last word, which says what the value is:
// DB_PASSWORD is a password, PASSWORD_FIELD is not.
func suspect(name string) suspicion {
	if secretStems.index(name) < 0 {
		return innocent
	}
	name = strings.ToLower(strings.TrimRight(name, "0123456789_"))
	for _, stage := range []string{"_prod", "_production", "_live", "_dev", "_staging", "_test", "_value", "_base", "_b64", "_hex"} {
		name = strings.TrimSuffix(name, stage)
	}
	name = strings.ReplaceAll(name, "-", "_")
	joined := strings.ReplaceAll(name, "_", "")
	switch {
	case endsIn(joined, "password", "passwd", "passphrase", "secret", "secretkey", "apikey", "privatekey", "accesskey",
		"signingkey", "encryptionkey", "masterkey", "authkey", "jwtkey", "hmackey", "aeskey", "apitoken", "authtoken",
		"accesstoken", "refreshtoken", "bottoken", "secrettoken", "admintoken", "bearertoken", "dbpass"),
		endsIn(name, "_pass", "_pwd", "_pw") && !endsIn(name, "first_pass", "second_pass", "must_pass", "proxy_pass", "old_pwd"):
		return certain
	case endsIn(joined, "key", "keys", "token", "tokens", "auth", "authorization", "credential", "credentials", "salt", "pepper", "pwd", "pass"),
		strings.Contains(joined, "secret"), strings.Contains(joined, "password"):
		return possible
	}
	return innocent
}

func endsIn(name string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// secretStems turn most names away without allocating.
var secretStems = stemsOf("pw pas sec key tok aut cre sal pep")
