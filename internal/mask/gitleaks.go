package mask

import (
	"iter"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

const (
	minToken  = 10
	reach     = 120 // how far from a token a rule's other parts may lie
	maxWindow = 512 // past this a new window starts, so that keywords still pick few rules
)

func (set *ruleSet) find(file, text string) []Secret {
	var found []Secret
	for _, r := range set.wide {
		if r.suits(file, text) {
			found = append(found, set.match(r, file, text, audit.Span{End: len(text)})...)
		}
	}
	for window := range windows(text) {
		for _, r := range set.near(text[window.Start:window.End]) {
			found = append(found, set.match(r, file, text, window)...)
		}
	}
	return found
}

func (r *rule) suits(file, text string) bool {
	switch {
	case r.Path.compiled != nil:
		return path.Ext(file) != ".py" && r.Path.compiled().MatchString(file) && strings.Contains(strings.ToLower(text), r.Keywords[len(r.Keywords)-1])
	case r.ID == "private-key":
		return strings.Contains(text, "PRIVATE KEY")
	}
	// On a minified script that only mentions curl, these patterns would take seconds.
	return strings.Contains(text, "curl ") && slices.ContainsFunc([]string{"-H", "--header", "-u", "--user"}, func(flag string) bool { return startsWord(text, flag) })
}

// startsWord reports whether a text has another after white space.
func startsWord(text, start string) bool {
	for {
		before, after, found := strings.Cut(text, start)
		if !found || endsIn(before, " ", "\t", "\n", "\r") {
			return found
		}
		text = after
	}
}

// near lists the rules that have a keyword in text.
func (set *ruleSet) near(text string) []*rule {
	var rules []*rule
	for i := 0; i+1 < len(text); i++ {
		for _, k := range set.keywords[letters(text, i)] {
			if opensWith(text[i:], k.text) && !slices.Contains(rules, k.rule) {
				rules = append(rules, k.rule)
			}
		}
	}
	return rules
}

func (set *ruleSet) match(r *rule, file, text string, window audit.Span) []Secret {
	var found []Secret
	part := text[window.Start:window.End]
	for _, groups := range r.Regex.searcher().findAll(part) {
		start, end := r.secretIn(groups)
		secret, from := part[start:end], groups[0]
		for from > max(0, groups[0]-maxName) && nameBytes.has(part[from-1]) {
			from--
		}
		line := lineAround(part, audit.Span{Start: from, End: end})
		allows := func(a allowlist) bool { return a.allows(file, part[line.Start:line.End], part[from:groups[1]], secret) }
		if entropy(secret) <= r.Entropy || slices.ContainsFunc(r.Allowlists, allows) || allows(set.Allowlist) {
			continue
		}
		value := audit.Span{Start: window.Start + start, End: window.Start + end}
		s := Secret{Kind: Known, Rule: r.ID, Value: value, Site: value}
		if r.ID == "generic-api-key" {
			if s.Kind = Generic; repo.IsPython(file) && isBareName(text, value) {
				continue
			}
		}
		found = append(found, s)
	}
	return found
}

// isBareName reports whether a word of Python code is a name such as Ed25519PrivateKey, and not in a string or comment.
func isBareName(text string, value audit.Span) bool {
	word := text[value.Start:value.End]
	return !strings.ContainsAny(text[lineAround(text, value).Start:value.Start], `"'#`) && (!LooksRandom(word) || strings.HasSuffix(word, "Key"))
}

// secretIn picks the rule's secret group, else the first group that matched, else the whole match.
func (r *rule) secretIn(groups []int) (start, end int) {
	for i := 2 * max(1, r.SecretGroup); i < len(groups); i += 2 {
		if groups[i+1]-groups[i] >= prefixLength {
			return groups[i], groups[i+1]
		}
	}
	return groups[0], groups[1]
}

var tokenBytes = bytesThat(func(b byte) bool { return isNameByte(b) || strings.IndexByte("+/=.~", b) >= 0 })

// windows yields the stretches of text around tokens that could be
// credentials. Nearly all of a repository lies outside them.
func windows(text string) iter.Seq[audit.Span] {
	return func(yield func(audit.Span) bool) {
		var open audit.Span
		for start, i := range tokenBytes.runs(text, minToken) {
			if i+reach/2 < open.End || !couldBeCredential(text[start:i]) {
				continue
			}
			next := lineAround(text, audit.Span{Start: start, End: i})
			if strings.Trim(text[next.Start:start], " \t\"'") == "" && next.Start > 0 {
				next.Start = lineAround(text, audit.Span{Start: next.Start - 1, End: next.Start - 1}).Start
			}
			if next.Start > open.End || i > open.End && open.End-open.Start > maxWindow {
				if open.End > 0 && !yield(open) {
					return
				}
				open.Start = next.Start
			}
			open.End = next.End
		}
		if open.End > 0 {
			yield(open)
		}
	}
}

// couldBeCredential passes over identifiers and paths: it wants a digit, or
// letters that change case often or run on for longer than words do.
func couldBeCredential(token string) bool {
	if digitBytes.count(token) > 0 {
		return true
	}
	const manyHumps, longWord = 4, 20
	if len(token) < longWord && upperBytes.count(token) < manyHumps {
		return false
	}
	humps, run, longest := 0, 0, 0
	for i := range len(token) {
		switch b := token[i]; {
		case i > 0 && b <= 'Z' && b >= 'A' && token[i-1] >= 'a':
			humps++
			run = 1
		case isLetter(b):
			run++
		default:
			run = 0
		}
		longest = max(longest, run)
	}
	return humps >= manyHumps && humps*7 >= len(token) || longest >= longWord
}

// lineAround widens a span to the ends of its lines, but by no more than reach and the token there.
func lineAround(text string, span audit.Span) audit.Span {
	start, end := span.Start, span.End
	for start > 0 && text[start-1] != '\n' && span.Start-start < reach {
		start--
	}
	for end < len(text) && text[end] != '\n' && (end-span.End < reach || tokenBytes.has(text[end]) && end-span.End < maxLiteral) {
		end++
	}
	return audit.Span{Start: start, End: end}
}
