package codemod

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

const seeded = "the generator is given a seed, so other code may rely on getting the same values again"

// randomFix draws from the operating system's generator, with the same
// functions and so the same range of values. That is right unless the function seeds
// its generator in order to get the same values again.
func randomFix() fix.Codemod { return fix.Codemod{Rule: "weak-random", Run: useSecrets} }

func useSecrets(x *fix.Context) error {
	type key struct{ syntax.Node }
	if body := semantic.Body(x.Site); rewrite.Once(x.Workspace, key{body}, func() bool { return seeds(x, body, 0) }) {
		return fix.Advise(seeded)
	}
	site := x.Site.Statement()
	if !site.Is(syntax.ExpressionStatement, syntax.Return) {
		site = x.Site
	}
	if isSmallKey(x, site) {
		return fix.Decline("a key with so few values can be guessed from any generator: use secrets.token_hex(32)")
	}
	shuffles := slices.DeleteFunc(slices.Clone(x.CallsNamed("shuffle")), func(call syntax.Node) bool {
		return semantic.Body(call) != semantic.Body(site) || !rewrite.Mentions(site, call.Argument(0, "x").Text())
	})
	for _, call := range slices.AppendSeq(shuffles, site.Find(syntax.Call)) {
		if generator := x.Value(call.First().First()); x.Callee(generator) == "random.Random" {
			if isSeed(x, generator) {
				return fix.Advise(seeded)
			}
			x.Replace(generator, systemRandom(x, generator))
		} else if name, ok := strings.CutPrefix(x.Callee(call), "random."); ok && !strings.Contains(name, ".") && !naming.Among(name, "seed SystemRandom Random") {
			x.Replace(call.First(), secureFunction(x, call, name))
		}
	}
	x.Describe("Draw secrets from the system's generator", "The values keep their form, but now come from the operating system and cannot be predicted from earlier ones.")
	return nil
}

// isSmallKey reports whether a statement makes a secret key of one number from a short range.
func isSmallKey(x *fix.Context, statement syntax.Node) bool {
	calls := slices.DeleteFunc(slices.Collect(statement.Find(syntax.Call)), func(call syntax.Node) bool { return !strings.HasPrefix(x.Callee(call), "random.") })
	if name := semantic.SettingAt(statement.First()).Name; len(calls) != 1 || !naming.SpeaksOf(name, "secret") || calls[0].Enclosing(syntax.Generator, syntax.ListComprehension).OK() {
		return false
	}
	const enoughDigits = 20
	limit := semantic.LastChild(calls[0].Field(syntax.FieldArguments))
	return naming.Among(calls[0].Name(), "randint randrange") && limit.Kind() == syntax.Integer && len(limit.Text()) < enoughDigits
}

// seeds reports whether a function, or a helper that it calls, seeds a generator.
func seeds(x *fix.Context, function syntax.Node, depth int) bool {
	for call := range function.Find(syntax.Call) {
		helper := x.Helper(call)
		if semantic.Body(call) == function && (call.Name() == "seed" && isSeed(x, call) ||
			helper != nil && helper.Module == x.File.Module && depth == 0 && seeds(x, helper.Node, 1)) {
			return true
		}
	}
	return false
}

// isSeed reports whether a call gives a seed that can be given again.
func isSeed(x *fix.Context, call syntax.Node) bool {
	seed := call.Argument(0, "a")
	for source := range x.Value(seed).Find(syntax.Call) {
		if naming.Among(source.Name(), "time time_ns now utcnow urandom getpid") {
			return false
		}
	}
	return seed.OK()
}

func hasSecrets(x *fix.Context) bool {
	return x.Supports(x.File, 6) && !x.Hidden(x.File, "secrets") && x.File.Free("secrets")
}

func systemRandom(x *fix.Context, at syntax.Node) string {
	if hasSecrets(x) {
		return x.Use(at, "secrets", "SystemRandom") + "()"
	}
	return x.Use(at, "random", "SystemRandom") + "()"
}

func secureFunction(x *fix.Context, call syntax.Node, name string) string {
	same := map[string]string{"choice": "choice", "getrandbits": "randbits", "randbytes": "token_bytes", "randrange": "randbelow"}[name]
	if arguments := call.Arguments(); same != "" && hasSecrets(x) && len(arguments) == 1 && arguments[0].Node == arguments[0].Value {
		return x.Use(call, "secrets", same)
	}
	return systemRandom(x, call) + "." + name
}
