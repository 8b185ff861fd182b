package main

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// owaspScore is the mean, over the Benchmark's categories, of the true-positive
// rate less the false-positive rate, in points.
func owaspScore(expected string, found []alarm) (float64, error) {
	file, err := os.Open(expected)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comment = '#'
	cases, err := reader.ReadAll()
	if err != nil {
		return 0, err
	}
	raised := map[string][]int{}
	for _, a := range found {
		name := strings.TrimSuffix(path.Base(a.file), ".py")
		raised[name] = append(raised[name], a.cwes...)
	}
	type group struct{ category, vulnerable string }
	size, hits, categories := map[group]float64{}, map[group]float64{}, map[string]bool{}
	for _, c := range cases {
		g := group{c[1], c[2]}
		size[g]++
		categories[g.category] = true
		if cwe, _ := strconv.Atoi(c[3]); slices.Contains(raised[c[0]], cwe) {
			hits[g]++
		}
	}
	score := 0.0
	for g := range size {
		score += map[string]float64{"true": 100, "false": -100}[g.vulnerable] * hits[g] / size[g]
	}
	return score / float64(len(categories)), nil
}

// label is one of RealVuln's.
type label struct {
	Vulnerable bool     `json:"is_vulnerable"`
	CWEs       []string `json:"acceptable_cwes"`
	File       string   `json:"file"`
	Location   struct {
		Start int `json:"start_line"`
		End   int `json:"end_line"`
	} `json:"location"`
}

// nearby is how many lines from its label RealVuln lets a result be.
const nearby = 10

func (l label) matches(a alarm) bool {
	first, last := l.Location.Start, cmp.Or(l.Location.End, l.Location.Start)
	return strings.HasSuffix("/"+a.file, "/"+path.Clean(l.File)) &&
		(first == 0 || a.line >= first-nearby && a.line <= last+nearby) &&
		slices.ContainsFunc(a.cwes, func(cwe int) bool { return slices.Contains(l.CWEs, fmt.Sprintf("CWE-%d", cwe)) })
}

// marks count alarms against labels. A label answers one alarm, and an alarm with no label is wrong.
type marks struct{ right, wrong, labelled, fixed int }

func (m *marks) add(labels string, found []alarm) error {
	open, err := trueLabels(labels)
	if err != nil {
		return err
	}
	m.labelled += len(open)
	for _, a := range found {
		i := slices.IndexFunc(open, func(l label) bool { return l.matches(a) })
		if i < 0 {
			m.wrong++
			continue
		}
		open = slices.Delete(open, i, i+1)
		m.right++
		if a.fixed {
			m.fixed++
		}
	}
	return nil
}

func trueLabels(file string) ([]label, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var set struct{ Findings []label }
	if err := json.Unmarshal(content, &set); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return slices.DeleteFunc(set.Findings, func(l label) bool { return !l.Vulnerable || path.Ext(l.File) != ".py" }), nil
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}
