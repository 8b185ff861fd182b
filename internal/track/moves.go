package track

import (
	"strings"

	"sentinel/audit"
)

// Move is where a finding was before its file or symbol was renamed, or its code was moved.
type Move struct {
	From audit.Finding
	// Sure is set when the code around both is the same, and each is the other's
	// only match. A person's decision follows no other move.
	Sure bool
}

// Moves pairs findings that have arrived, by ID, with those that have departed. Since one
// must depart for each that arrives, a copy is no move.
func Moves(departed, arrived []audit.Finding) map[string]Move {
	return match(departed, arrived, Site, statement)
}

// match pairs findings that one description after another makes equal. Only the first can be sure.
func match(departed, arrived []audit.Finding, descriptions ...func(audit.Finding) string) map[string]Move {
	moves, taken := map[string]Move{}, map[string]bool{}
	for pass, describe := range descriptions {
		from, to := map[string][]audit.Finding{}, map[string][]string{}
		for _, f := range departed {
			if !taken[f.ID] {
				from[describe(f)] = append(from[describe(f)], f)
			}
		}
		for _, f := range arrived {
			if _, moved := moves[f.ID]; !moved {
				to[describe(f)] = append(to[describe(f)], f.ID)
			}
		}
		for code, ids := range to {
			for i, f := range from[code][:min(len(from[code]), len(ids))] {
				moves[ids[i]], taken[f.ID] = Move{From: f, Sure: pass == 0 && len(ids) == 1 && len(from[code]) == 1}, true
			}
		}
	}
	return moves
}

// statement describes a finding by its own lines, whatever is around them.
func statement(f audit.Finding) string {
	return f.Rule + "\x00" + f.Subject + "\x00" + unformatted(f.Evidence)
}

// Site describes a finding by its code alone: not by its file, its line or its symbol's name.
func Site(f audit.Finding) string {
	parts := append([]string{string(f.Analyst), f.Rule, f.Evidence}, surroundings(f)...)
	for _, hop := range f.Path {
		parts = append(parts, hop.Code)
	}
	if !f.ByModel && !strings.Contains(f.Symbol, f.Subject) {
		parts = append(parts, f.Subject)
	}
	for i, part := range parts {
		if kind, rest, ok := definition(part); ok {
			part = kind + rest
		}
		parts[i] = strings.Join(strings.Fields(part), " ")
	}
	return strings.Join(parts, "\n")
}

// definition takes apart a line that starts a function or class, leaving out its name.
func definition(line string) (kind, rest string, ok bool) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "async ")
	kind, rest, _ = strings.Cut(line, " ")
	end := strings.IndexAny(rest, "([:")
	if kind != "def" && kind != "class" || end < 0 {
		return "", "", false
	}
	return kind, rest[end:], true
}

// surroundings are the lines of a finding's frame that belong to its own function, or at module level all of them.
func surroundings(f audit.Finding) (lines []string) {
	if f.Frame == nil {
		return nil
	}
	for i, line := range f.Frame.Lines {
		trimmed := strings.TrimSpace(line)
		_, _, starts := definition(line)
		outside := f.Symbol != "" && (starts || strings.HasPrefix(trimmed, "@") || strings.HasPrefix(line, trimmed))
		switch n := f.Frame.FirstLine + i; {
		case trimmed == "" || trimmed[0] == '#':
		case outside && n > f.Line:
			return lines
		case outside && starts:
			lines = []string{line}
		default:
			lines = append(lines, line)
		}
	}
	return lines
}
