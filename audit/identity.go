package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// Key is what makes a finding the same finding in a later audit: never a line
// number or a model's words. Identical sites in one symbol share a key.
func (f Finding) Key() string {
	if f.ByModel && f.Subject == "" { // known by its place alone
		return digest(string(f.Analyst), f.File, f.Symbol)
	}
	return digest(string(f.Analyst), f.Rule, f.File, f.Symbol, f.Subject)
}

// Identify sets each finding's ID to its key. Where several sites share a key,
// the second and later ones in file order get "-2", "-3" and so on.
func Identify(findings []Finding) {
	order := make([]*Finding, len(findings))
	for i := range findings {
		order[i] = &findings[i]
	}
	slices.SortStableFunc(order, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Facts.Site.Start, b.Facts.Site.Start))
	})
	seen := map[string]int{}
	for _, f := range order {
		key := f.Key()
		seen[key]++
		f.ID = key
		if n := seen[key]; n > 1 {
			f.ID += "-" + strconv.Itoa(n)
		}
	}
}

// Hash is the content hash that snapshots, edits and caches use.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func digest(parts ...string) string {
	return Hash([]byte(strings.Join(parts, "\x00")))[:16]
}
