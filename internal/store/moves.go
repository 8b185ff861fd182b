package store

import (
	"strings"

	"sentinel/audit"
)

// findMoves gives, by ID, the earlier finding that each new one is after a
// rename or a move. The earlier one must have vanished, so a copy is no move;
// the code around both must be the same; and each must be the other's only match.
func findMoves(known map[string]past, findings []audit.Finding, gone func(audit.Finding) bool) map[string]past {
	present, arrivals := map[string]bool{}, map[string][]string{}
	for _, f := range findings {
		present[f.ID] = true
		if _, ok := known[f.ID]; !ok {
			arrivals[site(f)] = append(arrivals[site(f)], f.ID)
		}
	}
	if len(arrivals) == 0 {
		return nil
	}
	departures := map[string][]past{}
	for _, p := range known {
		if !present[p.Key] && p.State != FindingFixed && gone(p.Finding) {
			departures[site(p.Finding)] = append(departures[site(p.Finding)], p)
		}
	}
	moves := map[string]past{}
	for site, ids := range arrivals {
		if from := departures[site]; len(ids) == 1 && len(from) == 1 {
			moves[ids[0]] = from[0]
		}
	}
	return moves
}

// site describes a finding by its code alone: not by its file, its line or its symbol's name.
func site(f audit.Finding) string {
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
