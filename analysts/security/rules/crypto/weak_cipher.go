package crypto

import (
	"cmp"
	"strconv"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func weakCipher() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "weak-cipher", Title: "Weak encryption", CWE: []int{327, 326, 329}, Severity: audit.Medium,
			Doc: "Data is encrypted with a broken cipher such as DES or RC4, in ECB mode, with a fixed IV or nonce, or under " +
				"an RSA or DSA key of fewer than 2048 bits. Each lets others read or forge it.",
			Advice: "Use Fernet, or AES-GCM with a new random nonce for each message, and migrate what is already encrypted.",
		},
		Aliases: "304 305 505 cipher ciphers ecb",
		On:      []syntax.Kind{syntax.Call},
		Check:   checkCipher,
	}
}

func checkCipher(p *rule.Pass, call syntax.Node) {
	callee := p.Callee(call)
	if !naming.Among(semantic.Library(callee), "Crypto Cryptodome cryptography pyDes rsa") {
		return
	}
	if flaw := cipherFlaw(p, call, callee); flaw != "" {
		p.ReportHabit(cmp.Or(call.Enclosing(syntax.Class), p.Module.Root()), rule.Report{
			Site: call, Explanation: flaw,
			Doubt: rule.When(!naming.SpeaksOf(call.Name(), "generate newkeys") && !isOwnData(p, call), "Another party's protocol or format may dictate this cipher."),
			NoFix: "what is already encrypted could no longer be read: decrypt and encrypt it again in a migration",
		})
	}
}

func cipherFlaw(p *rule.Pass, call syntax.Node, callee string) string {
	const minKeyBits = 2048
	parts := strings.Split(strings.TrimSuffix(callee, ".new"), ".")
	name := parts[len(parts)-1]
	var iv, bits syntax.Node
	switch {
	case naming.Among(name, "DES DES3 TripleDES ARC2 ARC4 RC2 Blowfish CAST CAST5 IDEA SEED XOR des triple_des"):
		return name + " is a broken or obsolete cipher."
	case name == "ECB", name == "AES" && strings.HasSuffix(p.Name(call.Argument(1, "mode")), ".MODE_ECB"):
		return "ECB mode encrypts equal blocks alike, so patterns show and blocks can be swapped."
	case name == "AES":
		iv = cmp.Or(call.Argument(2, "iv"), call.Argument(-1, "IV"), call.Argument(-1, "nonce"))
	case naming.Among(name, "CBC CTR GCM CFB OFB"):
		iv = call.Argument(0, "initialization_vector")
	case strings.HasSuffix(callee, "SA.generate"), callee == "rsa.newkeys":
		bits = call.Argument(0, "bits")
	case strings.HasSuffix(callee, ".rsa.generate_private_key"):
		bits = call.Argument(1, "key_size")
	case strings.HasSuffix(callee, ".dsa.generate_private_key"):
		bits = call.Argument(0, "key_size")
	}
	if iv.OK() && isFixedText(p.Origin(iv)) {
		return "The IV or nonce is the same for every message, which shows what messages have in common."
	}
	if !bits.OK() {
		return ""
	}
	if size, ok := p.Constant(bits).(int64); ok && size < minKeyBits {
		return "A key of " + strconv.FormatInt(size, 10) + " bits is too short."
	}
	return ""
}

func isFixedText(n syntax.Node) bool {
	if n.Kind() == syntax.Binary && n.Operator() == "*" {
		return isFixedText(n.First()) || isFixedText(n.Field(syntax.FieldRight))
	}
	_, fixed := n.StringValue()
	return fixed
}

// isOwnData reports whether a module encrypts with a key from the application's settings, and so for itself.
func isOwnData(p *rule.Pass, call syntax.Node) bool {
	module := p.Scan(p.Module.Root())
	return !naming.SpeaksOf(rule.Region(call).Name(), "legacy old") && rule.Calls(module, "encrypt encryptor") && !p.Imports(rule.Clients) &&
		(p.Imports(rule.WebFrameworks) || rule.Uses(module, "settings environ getenv SECRET_KEY"))
}
