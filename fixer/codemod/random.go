package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const seeded = "the generator is given a seed, so other code may rely on getting the same values again"

// useSecrets draws from the operating system's generator, with the same
// functions and so the same range of values. It is safe unless the function seeds
// its generator in order to get the same values again.
func useSecrets(x *fix) error {
	if x.seeds(body(x.site), 0) {
		return advise(seeded)
	}
	site := x.site.Statement()
	if !site.Is(syntax.ExpressionStatement, syntax.Return) {
		site = x.site
	}
	for call := range body(site).Find(syntax.Call) {
		shuffles := call.Name() == "shuffle" && body(call) == body(site) && mentionsName(site, call.Argument(0, "x").Text())
		if !site.Contains(call) && !shuffles {
			continue
		}
		if generator := x.value(call.First().First()); x.callee(generator) == "random.Random" {
			if x.isSeed(generator) {
				return advise(seeded)
			}
			x.replace(generator, x.systemRandom(generator))
		} else if name, ok := strings.CutPrefix(x.callee(call), "random."); ok && !strings.Contains(name, ".") && !naming.Among(name, "seed SystemRandom Random") {
			x.replace(call.First(), x.secureFunction(call, name))
		}
	}
	x.describe("Draw secrets from the system's generator", "The values keep their form, but now come from the operating system and cannot be predicted from earlier ones.")
	return nil
}

// seeds reports whether a function, or a helper that it calls, seeds a generator.
func (x *fix) seeds(function syntax.Node, depth int) bool {
	for call := range function.Find(syntax.Call) {
		helper := x.Index.Definition(x.file.Module, call.First())
		if body(call) == function && (call.Name() == "seed" && x.isSeed(call) ||
			helper != nil && helper.Module == x.file.Module && depth == 0 && x.seeds(helper.Node, 1)) {
			return true
		}
	}
	return false
}

// isSeed reports whether a call gives a seed that can be given again.
func (x *fix) isSeed(call syntax.Node) bool {
	seed := call.Argument(0, "a")
	return seed.OK() && !naming.SpeaksOf(x.value(seed).Text(), "time now urandom getpid")
}

func (x *fix) hasSecrets() bool {
	return x.supports(x.file, 6) && !x.hidden(x.file, "secrets") && x.file.free("secrets")
}

func (x *fix) systemRandom(at syntax.Node) string {
	if x.hasSecrets() {
		return x.use(at, "secrets", "SystemRandom") + "()"
	}
	return x.use(at, "random", "SystemRandom") + "()"
}

func (x *fix) secureFunction(call syntax.Node, name string) string {
	same := map[string]string{"choice": "choice", "getrandbits": "randbits", "randbytes": "token_bytes", "randrange": "randbelow"}[name]
	if arguments := call.Arguments(); same != "" && x.hasSecrets() && len(arguments) == 1 && arguments[0].Node == arguments[0].Value {
		return x.use(call, "secrets", same)
	}
	return x.systemRandom(call) + "." + name
}
