package analysts

import (
	"slices"
	"strings"

	"sentinel/analysts/security"
	"sentinel/analysts/security/semgrep"
	"sentinel/audit"
)

// ModelRules lists the rules for what it takes a reader to see.
func ModelRules() []audit.Rule {
	rule := func(id, title string, severity audit.Severity, cwe []int, doc, advice string) audit.Rule {
		return audit.Rule{ID: id, Analyst: audit.Security, Title: title, CWE: cwe, Severity: severity, Doc: doc + " Only a model raises this rule.", Advice: advice}
	}
	return []audit.Rule{
		rule("broken-authentication", "Sign-in can be bypassed", audit.High, []int{287, 288},
			"A check of a password, token or second factor can be skipped or passed without the secret.",
			"Verify the credential on the server on every path that signs a user in, and refuse when it is absent."),
		rule("forgeable-session", "Session can be forged", audit.High, []int{565, 345, 784, 287},
			"A cookie or token says who the user is, and is unsigned or can be guessed.",
			"Use the framework's signed session, or a random ID that the server looks up."),
		rule("session-fixation", "Session survives sign-in", audit.Medium, []int{384},
			"Signing in keeps the session's ID, so whoever planted it is signed in too.",
			"Start a new session at sign-in, and at each change of privilege."),
		rule("session-expiry", "Session or token does not end", audit.Medium, []int{613},
			"A session or token stays valid without limit, or after sign-out or a change of password.",
			"Give it a lifetime, and revoke it on the server at sign-out and when the password changes."),
		rule("missing-throttling", "No limit on guesses", audit.Medium, []int{307, 799},
			"A password, code or token can be tried without limit.",
			"Limit attempts for each account and each address, and void a short code after a few failures."),
		rule("weak-password-policy", "Any password is accepted", audit.Low, []int{521},
			"A user may choose an empty, very short or well-known password.",
			"Check new passwords for length and against a list of common ones."),
		rule("weak-password-reset", "Unsafe password change or reset", audit.High, []int{640, 620, 287},
			"A password can be replaced without the old one, or with a token that can be guessed, reused or redirected.",
			"Ask for the old password, or for a random single-use token that expires and is sent only to the account's address."),
		rule("missing-csrf-protection", "Change of state open to other sites", audit.Medium, []int{352},
			"A route that trusts a cookie changes state on GET, or with no token that another site could not send.",
			"Change state only on POST, and turn on the framework's CSRF protection."),
		rule("business-logic", "A business rule can be broken", audit.High, []int{840, 841},
			"A caller can skip or repeat a step, or send an amount, price or state that the server should decide.",
			"Work the value out on the server, and check the range and the current state before acting."),
		rule("race-condition", "Check and use can be raced", audit.Medium, []int{362, 367},
			"Two requests at once can both pass a check that only one should.",
			"Make the check and the change one conditional update, or hold a lock across both."),
		rule("resource-exhaustion", "Unbounded work or memory", audit.Medium, []int{400, 770},
			"A caller decides, without limit, how much is read, unpacked, allocated or looped over.",
			"Cap the size or count before the work starts."),
		rule("unsafe-configuration", "Unsafe configuration", audit.Medium, []int{16, 1188},
			"A deployed setting or default leaves a service, account or console open.",
			"Make the safe value the default, and require an explicit setting for the other."),
		rule("cleartext-transmission", "Credentials sent in the clear", audit.Medium, []int{319, 598},
			"A password or token travels without TLS, or in a URL, where logs keep it.",
			"Use HTTPS, and send credentials in a header or the body."),
		rule("cleartext-secret-storage", "Key or token stored in clear", audit.Medium, []int{312, 522, 922},
			"A private key, API token or second factor's seed is kept readable where others reach it: a table, a shared folder, the browser's storage.",
			"Store only a hash of a token. Encrypt a key that must be read back, or keep it in a file that only its owner can read."),
		rule("account-lockout", "Anyone can lock an account", audit.Medium, []int{645},
			"A few wrong guesses by a stranger shut a user out for long.",
			"Slow down or block the guessing address, and keep a lock of the account short."),
		rule("unsafe-reflection", "Caller chooses what is run or set", audit.High, []int{470},
			"Outside text names the module, class, function or attribute that is loaded, called or set.",
			"Look the name up in a fixed table of what callers may choose."),
		rule("formula-injection", "Export can hold formulas", audit.Medium, []int{1236},
			"One user's text goes into a CSV file or spreadsheet that another opens, where a leading = runs it as a formula.",
			"Put an apostrophe before each cell that starts with =, +, - or @."),
		rule("prompt-injection", "Outside text steers a model that has powers", audit.High, []int{1427},
			"A language model reads outside text, and can use tools or data that the text's author may not.",
			"Check each tool call against the user's own rights, and keep secrets out of the prompt."),
		rule("log-injection", "Log entries can be forged", audit.Low, []int{117},
			"Outside text with line breaks is written to a log that people or tools trust.",
			"Log the value's repr, or use structured logging."),
	}
}

// raisable lists every rule under which the security agent may report: its own, and those of the tools that read code.
func raisable() []audit.Rule {
	rules := slices.Concat(security.Rules(), semgrep.Rules(), ModelRules())
	rules = slices.DeleteFunc(rules, func(r audit.Rule) bool { return len(r.CWE) == 0 }) // it names no weakness
	slices.SortStableFunc(rules, func(a, b audit.Rule) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(rules, func(a, b audit.Rule) bool { return a.ID == b.ID })
}

// Raisable gives, by agent, the rules under which it may raise findings of its
// own. The quality and tests agents have none: they only weigh candidates.
func Raisable() map[string][]string {
	lists := map[string][]string{string(audit.Quality): {}, string(audit.Tests): {}}
	for _, rule := range raisable() {
		lists[string(rule.Analyst)] = append(lists[string(rule.Analyst)], rule.ID)
	}
	return lists
}
