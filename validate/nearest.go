package validate

import (
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
	"sentinel/validate/suite"
)

// place is a part of a file whose tests are sought.
type place struct {
	file  string
	spans []audit.Span
}

// nearest picks, of the test files that have yet to run, the likeliest to execute each
// place, then the next likeliest, and so on, until they hold some number of tests.
func (v *Validator) nearest(b *baseline, places []place, room int) (chosen []string) {
	left := b.left()
	c := v.corpus(slices.Sorted(maps.Keys(left)))
	type candidate struct {
		file  string
		rank  int
		score float64
	}
	var all []candidate
	for _, at := range places {
		scores := c.scores(v.clues(at))
		for file, distance := range v.importers(at.file) {
			scores[file] += 6 / float64(distance*distance)
		}
		for file, weight := range v.executedEarlier(b.earlier, at) {
			scores[file] += weight
		}
		ranked := slices.SortedStableFunc(slices.Values(c.files), func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
		for rank, file := range ranked[:min(len(ranked), room+1)] {
			all = append(all, candidate{file, rank, scores[file]})
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(a.rank-b.rank, cmp.Compare(b.score, a.score)) })
	for _, next := range all {
		if (room > 0 || len(chosen) < v.runner.Cores()) && !slices.Contains(chosen, next.file) {
			chosen, room = append(chosen, next.file), room-left[next.file]
		}
	}
	return chosen
}

// executedEarlier weighs the test files that executed a place in an earlier audit, or at least its file.
func (v *Validator) executedEarlier(was ledger, at place) map[string]float64 {
	weights := map[string]float64{}
	tests, _ := was.Report.Executing(at.file, suite.AnyLine)
	for _, test := range tests {
		weights[test.File] = 50
	}
	m := v.Project.Index.Module(at.file)
	if now, _ := v.Project.Snapshot.Stat(at.file); now.Hash == was.Files[at.file].Hash && m != nil && m.Err() == nil {
		tests, _ = was.Report.Executing(at.file, func(line int) bool {
			return slices.ContainsFunc(at.spans, func(s audit.Span) bool { return m.Tree().Line(s.Start) <= line && line <= m.Tree().Line(s.End) })
		})
		for _, test := range tests {
			weights[test.File] = 500
		}
	}
	return weights
}

// importers gives the modules that import a file, each with the number of imports between them.
func (v *Validator) importers(file string) map[string]int {
	const farthest = 3
	distances, ring := map[string]int{}, []string{file}
	for distance := 1; distance <= farthest; distance++ {
		var next []string
		for _, imported := range ring {
			for _, importer := range v.importedBy()[imported] {
				if distances[importer] == 0 {
					distances[importer], next = distance, append(next, importer)
				}
			}
		}
		ring = next
	}
	return distances
}

func importGraph(x *index.Index) map[string][]string {
	importers := map[string][]string{}
	for _, m := range x.Modules() {
		for _, loaded := range x.Loads(m) {
			importers[loaded.Path] = append(importers[loaded.Path], m.Path)
		}
	}
	return importers
}

// clues weighs the words that a test of a place is likely to use: those of its path,
// of the definitions around it and their callers, and of the routes that lead to those.
func (v *Validator) clues(at place) map[string]float64 {
	clues := map[string]float64{}
	add := func(text string, weight float64) {
		for word := range wordsOf(text) {
			clues[word] = max(clues[word], weight)
		}
	}
	add(path.Dir(at.file), 0.5)
	add(strings.TrimSuffix(path.Base(at.file), path.Ext(at.file)), 1)
	m := v.Project.Index.Module(at.file)
	if m == nil || m.Err() != nil {
		return clues
	}
	var ring []*index.Symbol
	for _, span := range at.spans {
		ring = append(ring, m.SymbolAt(span.Start))
	}
	for weight := 1.0; weight > 0.2; weight /= 2 {
		var callers []*index.Symbol
		for _, s := range slices.DeleteFunc(ring[:min(len(ring), 20)], func(s *index.Symbol) bool { return s == nil }) {
			add(s.Name, weight)
			for decorator := range s.Whole().Each() {
				if decorator.Is(syntax.Decorator) {
					add(decorator.Text(), weight)
				}
			}
			for _, call := range v.Project.Index.Callers(s) {
				if !repo.IsTest(call.Module.Path) { // its name would only lead to tests that are named alike
					callers = append(callers, call.Module.SymbolAt(call.Node.Span().Start))
				}
			}
		}
		ring = callers
	}
	return clues
}

var (
	identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z]\w{2,}`) })
	namePart   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z][a-z]{2,}`) })
)

// wordsOf gives a text's names and their parts, in lower case and without a plural's s.
func wordsOf(text string) map[string]bool {
	words, seen := map[string]bool{}, map[string]bool{}
	for _, name := range identifier().FindAllString(text, -1) {
		if !seen[name] {
			seen[name] = true
			for _, word := range append(namePart().FindAllString(name, -1), name) {
				words[strings.TrimSuffix(strings.ToLower(word), "s")] = true
			}
		}
	}
	return words
}

// corpus says which of some test files have each word, in their path and in their text.
type corpus struct {
	files          []string
	inPath, inText map[string][]string
}

func (v *Validator) corpus(files []string) corpus {
	c := corpus{files, map[string][]string{}, map[string][]string{}}
	for _, file := range files {
		content, _ := v.Project.Snapshot.Read(file)
		for word := range wordsOf(string(content)) {
			c.inText[word] = append(c.inText[word], file)
		}
		for word := range wordsOf(file) {
			c.inPath[word] = append(c.inPath[word], file)
		}
	}
	return c
}

// scores counts a clue for more the fewer files have it, and for twice as much in a path.
func (c corpus) scores(clues map[string]float64) map[string]float64 {
	scores := map[string]float64{}
	for _, word := range slices.Sorted(maps.Keys(clues)) {
		for i, files := range [][]string{c.inText[word], c.inPath[word]} {
			for _, file := range files {
				scores[file] += float64(i+1) * clues[word] * math.Log(float64(len(c.files))/float64(len(files)))
			}
		}
	}
	return scores
}
