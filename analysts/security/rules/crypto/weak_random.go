package crypto

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func weakRandom() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "weak-random", Title: "Predictable secret", CWE: []int{330, 338, 340}, Severity: audit.Medium,
			Doc: "A token, password, key or one-time code comes from the random module or from the clock, or a request " +
				"chooses the generator's seed. Whoever sees a few values can work out the rest. Randomness for greetings, " +
				"delays, samples and the like is not reported.",
			Advice: "Use the secrets module: token_urlsafe, choice or randbelow.",
		},
		Aliases:    "311 random",
		Reaches:    "the seed of the random generator that the whole process shares",
		On:         []syntax.Kind{syntax.Call},
		ReadsNames: true,
		Amend: func(f *audit.Finding, _ syntax.Node) {
			f.Lower("Nothing secret is seen to be drawn from the seeded generator.")
		},
		Check: checkRandom,
	}
}

func checkRandom(p *rule.Pass, call syntax.Node) {
	switch callee := p.Callee(call); {
	case naming.Among(callee, "time.time time.time_ns datetime.datetime.now datetime.datetime.utcnow uuid.uuid1"):
		checkClock(p, call)
	case drawsPredictably(callee) && !naming.Among(call.Parent().Operator(), "< <= > >="):
		names := append(p.Destinations(call), call.Enclosing(syntax.Function).Name())
		use, telling := purposeOf(names...)
		if (use == secretPurpose || isKeyMaterial(call, names[:telling])) && !picksFromData(p, call) && !hasFewValues(p, call) && !p.Imports("faker factory") {
			isSure := use == secretPurpose && isCredential(names[telling]) && !isTracking(call, names[telling]) && (rule.IsRoute(rule.Region(call)) || makesSecret(call, names, telling)) ||
				isKeyMaterial(call, names[:telling]) && hasKeySize(p, call)
			p.ReportHabit(rule.Region(call), rule.Report{Site: call, Subject: "random",
				Explanation: "A value that must be hard to guess comes from `" + callee + "`, whose output can be predicted.",
				Doubt:       rule.When(!isSure, "That the value must be hard to guess is only suggested by a name.")})
		}
	}
}

func drawsPredictably(callee string) bool {
	for _, generator := range []string{"random.Random().", "random.", "numpy.random."} {
		if name, ok := strings.CutPrefix(callee, generator); ok {
			return naming.Among(name, "random randint randrange choice choices sample getrandbits randbytes bytes uniform triangular gauss "+
				"normalvariate lognormvariate expovariate betavariate gammavariate")
		}
	}
	return false
}

// hasFewValues knows a lone draw from a range that is too small for any secret.
func hasFewValues(p *rule.Pass, call syntax.Node) bool {
	const fewest = 999
	most, known := p.Constant(call.Argument(1, "b")).(int64)
	return call.Name() == "randint" && known && most < fewest && !call.Enclosing(syntax.Generator, syntax.ListComprehension, syntax.AugmentedAssignment).OK() &&
		!rule.Calls(call.Statement(), "append join")
}

// makesSecret knows a code or a string of characters whose nearest names say that it is secret. Cookies outside a route are a client's.
func makesSecret(call syntax.Node, names []string, telling int) bool {
	const near = 4
	isCode := naming.Among(call.Name(), "randint randrange getrandbits randbytes") || rule.Calls(call.Statement(), "join str append") || call.Enclosing(syntax.AugmentedAssignment).OK()
	return isCode && (telling < near || telling == len(names)-1) && !naming.SpeaksOf(names[telling], "cookie")
}

// isCredential knows the names of what lets its holder in. A salt, a nonce or a captcha does not.
func isCredential(name string) bool {
	return !naming.SpeaksOf(name, "salt nonce iv captcha sign signature") &&
		(naming.SpeaksOf(name, "password passwd pwd token otp secret apikey cookie code codes pin key") || strings.HasSuffix(strings.ToLower(name), "session") ||
			naming.SpeaksOf(name, "session") && naming.SpeaksOf(name, "id"))
}

// isTracking knows a "session" that is not seen to be a visitor's, as that of a stream or an upload.
func isTracking(call syntax.Node, name string) bool {
	return naming.SpeaksOf(name, "session") && !naming.SpeaksOf(name, "key token secret") &&
		!naming.Mentions(rule.Region(call), "cookie cookies login password")
}

// picksFromData reports whether a call picks one of some existing things, such as a key from a pool, and makes nothing new.
func picksFromData(p *rule.Pass, call syntax.Node) bool {
	const alphabets = "range string digits letters chars characters charset alphabet"
	from := p.Origin(call.Argument(0, "seq"))
	return call.Name() == "choice" && !from.Is(syntax.String, syntax.ConcatenatedString) && !rule.Calls(call.Statement(), "join") &&
		!naming.Mentions(call, alphabets) && !naming.Mentions(from, alphabets)
}

// isKeyMaterial knows bits and strings of characters that are called a key, a word that alone says little.
func isKeyMaterial(call syntax.Node, names []string) bool {
	isText := call.Name() == "getrandbits" || call.Name() == "randbytes" || slices.Contains(names, "join") || rule.Calls(call.Statement(), "join")
	return isText && slices.ContainsFunc(names, func(name string) bool { return naming.Among(naming.LastWord(name), "key keygen") })
}

// hasKeySize knows a draw of more bits than it takes to be unique, which only makes sense against guessing.
func hasKeySize(p *rule.Pass, call syntax.Node) bool {
	const fewestBits = 256
	size, _ := p.Constant(call.Argument(0, "")).(int64)
	return call.Name() == "getrandbits" && size >= fewestBits || call.Name() == "randbytes" && 8*size >= fewestBits
}

// checkClock finds a token that is the time, encoded or hashed, with nothing secret mixed in.
func checkClock(p *rule.Pass, call syntax.Node) {
	s := semantic.SettingAt(call.Enclosing(syntax.Assignment))
	isToken := naming.Among(naming.LastWord(s.Name), "token otp secret") || naming.Among(strings.ToLower(s.Name), "session_id sessionid session_key api_key reset_code")
	if !isToken || call.Parent().Operator() == "-" || naming.Mentions(s.Value, "secret secrets key random urandom uuid4 salt md5 sha1") {
		return
	}
	for other := range s.Value.Find(syntax.Call, syntax.Dict) {
		if other != call && !naming.Among(other.Name(), "str int hex encode decode b64encode urlsafe_b64encode sha256 hexdigest timestamp strftime format isoformat") {
			return
		}
	}
	p.Report(rule.Report{Site: s.Node, Explanation: "`" + s.Name + "` is made from the time, which others can guess.",
		Doubt: rule.When(s.Value.Kind() == syntax.String || !p.Imports(rule.WebFrameworks), "That the value must be hard to guess is only suggested by a name.")})
}
