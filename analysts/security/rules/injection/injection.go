// Package injection holds the rules about outside data that changes what an interpreter, a file system or a client does.
package injection

import "sentinel/analysts/security/rule"

// Rules lists them.
func Rules() []rule.Rule {
	return []rule.Rule{
		archiveExtraction(), argumentInjection(), codeInjection(), commandInjection(), headerInjection(), ldapInjection(), lookupInjection(),
		noSQLInjection(), openRedirect(), pathTraversal(), regexBacktracking(), regexInjection(), sqlInjection(),
		ssrf(), templateInjection(), unsafeDeserialization(), xpathInjection(), xss(), xxe(),
	}
}
