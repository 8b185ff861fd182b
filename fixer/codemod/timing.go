package codemod

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// timingFix compares a signature in constant time. compare_digest raises for None and for text that is not
// ASCII, where == said no, so a hexadecimal digest is compared as bytes, and a raw one only with what is known to be bytes.
func timingFix() fix.Codemod {
	return fix.Codemod{Rule: "timing-unsafe-comparison", Run: compareInConstantTime}
}

func compareInConstantTime(x *fix.Context) error {
	sides := x.Site.Children()
	if x.Site.Kind() != syntax.Comparison || len(sides) != 3 {
		return fix.Decline("the comparison has more than two sides")
	}
	left, right := sides[0].Unparen(), sides[2].Unparen()
	var call string
	switch hex := isHexDigest(x, left) || isHexDigest(x, right); {
	case hex && frameworkAt(x, x.Site) == "django":
		call = x.UseName(x.Site, "django.utils.crypto", "constant_time_compare") + "(" + rewrite.Standalone(left) + ", " + rewrite.Standalone(right) + ")"
	case !x.Supports(x.File, 3):
		return fix.Decline("text and bytes are one type in a Python that this file must run on")
	case hex && !isBytes(x, left) && !isBytes(x, right):
		call = x.Use(x.Site, "hmac", "compare_digest") + "(" + encoded(x, left) + ", " + encoded(x, right) + ")"
	case isBytes(x, left) && isBytes(x, right):
		call = x.Use(x.Site, "hmac", "compare_digest") + "(" + rewrite.Standalone(left) + ", " + rewrite.Standalone(right) + ")"
	default:
		return fix.Decline("the code does not show that both sides are text, or both bytes")
	}
	if x.Site.Operator() == "!=" {
		call = "not " + call
	}
	x.Replace(x.Site, call)
	x.Describe("Compare signatures in constant time", "The comparison gives the same answers, but its time no longer shows how much of a forged signature is right.")
	return nil
}

func isHexDigest(x *fix.Context, n syntax.Node) bool {
	if n = x.Value(n); n.Kind() == syntax.Binary {
		n = x.Value(n.Field(syntax.FieldRight))
	}
	return n.Kind() == syntax.Call && n.Name() == "hexdigest"
}

func isBytes(x *fix.Context, n syntax.Node) bool {
	n = x.Value(n)
	return n.Kind() == syntax.Call && (n.Name() == "digest" || n.Name() == "encode" || n.Name() == "fromhex" || n.Name() == "unhexlify" || strings.HasSuffix(n.Name(), "b64decode"))
}

func encoded(x *fix.Context, n syntax.Node) string {
	if text := rewrite.Standalone(n); (isHexDigest(x, n) || x.IsText(n)) && n.Is(syntax.Identifier, syntax.Attribute, syntax.Call, syntax.Subscript) {
		return text + ".encode()"
	}
	return "str(" + rewrite.Standalone(n) + ").encode()"
}
