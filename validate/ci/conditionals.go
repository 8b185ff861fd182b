package ci

import (
	"regexp"
	"strings"
)

// conditionals are the open ifdef, ifeq and their like of a Makefile, the innermost last.
type conditionals []conditional

type conditional struct {
	taken   bool // the branch that is being read
	settled bool // no later branch can be taken
}

var directive = regexp.MustCompile(`^ *(else\b *)?(?:(endif)\b|if(n?)(def|eq)\b *(.*))?\s*(?:#.*\s*)?$`)

// keeps reads a line, and reports whether it is no directive and stands in branches that are taken.
func (c *conditionals) keeps(line string, values map[string]string) bool {
	last := len(*c) - 1
	live := last < 0 || (*c)[last].taken
	match := directive.FindStringSubmatch(line)
	if match == nil || match[1]+match[2]+match[4] == "" {
		return live
	}
	holds := match[4] == "" || isMet(match[4], strings.TrimSpace(match[5]), values) != (match[3] == "n")
	switch {
	case match[1]+match[2] == "":
		*c = append(*c, conditional{taken: live && holds, settled: !live || holds})
	case last < 0:
	case match[2] != "":
		*c = (*c)[:last]
	default:
		settled := (*c)[last].settled
		(*c)[last] = conditional{taken: !settled && holds, settled: settled || holds}
	}
	return false
}

// isMet evaluates an ifdef or an ifeq. What a function would give, but for uname, counts as empty.
func isMet(kind, operands string, values map[string]string) bool {
	if kind == "def" {
		return values[operands] != ""
	}
	operands = expandMake(strings.TrimSuffix(strings.TrimPrefix(operands, "("), ")"), values)
	left, right, found := strings.Cut(operands, ",")
	if !found {
		left, right, _ = strings.Cut(operands, " ")
	}
	return strings.Trim(left, ` "'`) == strings.Trim(right, ` "'`)
}
