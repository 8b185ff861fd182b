package codemod

import (
	"strings"

	"sentinel/internal/python/syntax"
)

// useSecrets draws from the operating system's generator, with the same
// functions and so the same range of values. It is safe unless the module seeds
// its generator in order to get the same values again.
func useSecrets(x *fix) error {
	for call := range x.file.Root().Find(syntax.Call) {
		seed := call.Argument(0, "a")
		if among(x.callee(call), "random.seed random.Random") && seed.OK() && !speaksOf(x.value(seed).Text(), "time now urandom getpid") {
			return advise("the generator is given a seed, so other code may rely on getting the same values again")
		}
	}
	site := x.site.Statement()
	if !site.Is(syntax.ExpressionStatement, syntax.Return) {
		site = x.site
	}
	for call := range site.Find(syntax.Call) {
		if generator := x.value(call.First().First()); x.callee(generator) == "random.Random" {
			x.replace(generator, x.systemRandom(generator))
		} else if name, ok := strings.CutPrefix(x.callee(call), "random."); ok && !strings.Contains(name, ".") && !among(name, "seed SystemRandom Random") {
			x.replace(call.First(), x.secureFunction(call, name))
		}
	}
	x.describe("Draw secrets from the system's generator", "The values keep their form, but now come from the operating system and cannot be predicted from earlier ones.")
	return nil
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
