package manifest

import (
	"regexp"
	"strings"
	"sync"
)

// maxMarker bounds a marker's length, and so its nesting.
const maxMarker = 8192

// Environment gives the values of PEP 508's marker variables.
type Environment map[string]string

// Environments lists the usual platforms for each of some versions, CPython on Linux first.
func Environments(pythons []Python) []Environment {
	var all []Environment
	for _, python := range pythons {
		for _, os := range [][5]string{
			{"linux", "Linux", "posix", "x86_64", "CPython"}, {"linux", "Linux", "posix", "aarch64", "PyPy"},
			{"darwin", "Darwin", "posix", "arm64", "CPython"}, {"win32", "Windows", "nt", "AMD64", "CPython"},
		} {
			full := python.String() + ".99"
			all = append(all, Environment{
				"python_version": python.String(), "python_full_version": full, "implementation_version": full,
				"sys_platform": os[0], "platform_system": os[1], "os_name": os[2], "platform_machine": os[3],
				"implementation_name": strings.ToLower(os[4]), "platform_python_implementation": os[4],
			})
		}
	}
	return all
}

// Holds evaluates a marker, with "extra" set to extra. An empty marker holds, and a broken one does not.
func (e Environment) Holds(marker, extra string) bool {
	holds, _ := evaluate(marker, e, extra)
	return holds
}

// Runs reports whether the environment's Python meets a Requires-Python specifier.
func (e Environment) Runs(specifier string) bool { return Allows(specifier, e["python_full_version"]) }

func validMarker(marker string) bool {
	_, valid := evaluate(marker, nil, "")
	return valid
}

var markerToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[ !#-\[\]-~]*"|'[ -&(-\[\]-~]*'|[a-z_.]+|[<>=!~]+|[^ \t]`)
})

func evaluate(marker string, env Environment, extra string) (holds, valid bool) {
	if marker == "" || len(marker) > maxMarker {
		return marker == "", marker == ""
	}
	p := markerParser{tokens: markerToken().FindAllString(marker, -1), env: env, extra: extra}
	holds = p.either()
	valid = !p.broken && len(p.tokens) == 0 && !strings.Contains(marker, " -") && !strings.Contains(marker, " #")
	return holds && valid, valid
}

type markerParser struct {
	tokens []string
	env    Environment
	extra  string
	broken bool
}

func (p *markerParser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *markerParser) accept(token string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == token && p.next() != ""
}

func (p *markerParser) either() bool {
	holds := p.both()
	for p.accept("or") {
		holds = p.both() || holds
	}
	return holds
}

func (p *markerParser) both() bool {
	holds := p.comparison()
	for p.accept("and") {
		holds = p.comparison() && holds
	}
	return holds
}

func (p *markerParser) comparison() bool {
	if p.accept("(") {
		holds := p.either()
		p.broken = !p.accept(")") || p.broken
		return holds
	}
	left, negated, operator, right := p.next(), p.accept("not"), p.next(), p.next()
	a, b := p.value(left), p.value(right)
	if left == "extra" || right == "extra" {
		a, b = Normalise(a), Normalise(b)
	}
	switch operator {
	case "in":
		return strings.Contains(b, a) != negated
	case "==", "===", "!=", "<", "<=", ">", ">=", "~=":
		p.broken = p.broken || negated
		if ValidVersion(a) && ValidVersion(strings.TrimSuffix(b, ".*")) {
			return meets(operator+b, a)
		}
		return operator == "!=" && a != b || operator != "!=" && strings.HasSuffix(operator, "=") && a == b
	}
	p.broken = true
	return false
}

func (p *markerParser) value(token string) string {
	switch {
	case len(token) >= 2 && (token[0] == '"' || token[0] == '\''):
		return token[1 : len(token)-1]
	case token == "extra":
		return p.extra
	case !strings.ContainsAny(token, "_.") && token != "extras":
		p.broken = true
	}
	return p.env[strings.ReplaceAll(token, ".", "_")]
}
