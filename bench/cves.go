package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// flaw is a published weakness, with the functions that its fix changed.
type flaw struct {
	tree   string
	family []int
	places []audit.Read
}

// cves scores each list in cves/. A flaw is found when a finding of its family has its place, or a hop of its path, in one of those functions.
func (b *bench) cves(ctx context.Context) error {
	lists, err := b.names("cves/*.tsv")
	if err != nil {
		return err
	}
	scanners, err := b.scanners(ctx, "flow")
	if err != nil {
		return err
	}
	header("List", "Flaws", "Scanner", "Found", "Above low")
	for _, list := range lists {
		flaws, err := b.flaws(b.path("cves", list+".tsv"))
		if err != nil {
			return fmt.Errorf("%s: %w", list, err)
		}
		found, sure, err := b.findFlaws(ctx, flaws)
		if err != nil {
			return err
		}
		row(list, len(flaws), "Sentinel", found, sure)
		for _, peer := range scanners[1:] {
			if found, err = b.peerFinds(ctx, peer, flaws); err != nil {
				return err
			}
			row(list, len(flaws), peer.name, found, "")
		}
	}
	return nil
}

// flaws reads the columns id, cwe, repository, vulnerable, fixed and places. Each place is FILE:FUNCTION.
func (b *bench) flaws(list string) ([]flaw, error) {
	content, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(strings.NewReader(string(content)))
	reader.Comma, reader.FieldsPerRecord = '\t', 6
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	var flaws []flaw
	for _, cells := range rows[min(1, len(rows)):] {
		cwe, _ := strconv.Atoi(cells[1])
		f := flaw{tree: b.path("cves", strings.Replace(cells[2], "/", "+", 1)+"@"+cells[3]), family: familyOf(cwe)}
		for place := range strings.FieldsSeq(cells[5]) {
			if err := f.add(place); err != nil {
				return nil, err
			}
		}
		flaws = append(flaws, f)
	}
	return flaws, nil
}

// familyOf lists the CWEs that name the same weakness as one.
func familyOf(cwe int) []int {
	for _, family := range [][]int{{22, 23, 36, 73}, {77, 78, 88}, {79, 80}, {89, 564}, {94, 95, 1336}, {611, 776}} {
		if slices.Contains(family, cwe) {
			return family
		}
	}
	return []int{cwe}
}

func (f *flaw) add(place string) error {
	file, name, _ := strings.Cut(place, ":")
	source, err := os.ReadFile(filepath.Join(f.tree, file))
	if err != nil {
		return err
	}
	tree, err := syntax.Parse(source)
	if err != nil { // Sentinel cannot read it either, so its flaw counts as missed
		fmt.Fprintf(os.Stderr, "%s: %v\n", file, err)
		return nil
	}
	for function := range tree.Root().Find(syntax.Function) {
		if function.Name() == name {
			f.places = append(f.places, audit.Read{File: file, First: function.Line(), Last: function.EndLine()})
		}
	}
	return nil
}

func (f flaw) isAt(cwes []int, file string, line int) bool {
	return slices.ContainsFunc(cwes, func(cwe int) bool { return slices.Contains(f.family, cwe) }) &&
		slices.ContainsFunc(f.places, func(p audit.Read) bool { return p.File == file && p.First <= line && line <= p.Last })
}

func (b *bench) findFlaws(ctx context.Context, flaws []flaw) (found, sure int, err error) {
	for _, f := range flaws {
		o, err := b.audit(f.tree, b.fresh(), "--offline", "--no-fix", "--only", "flow", "--format", "json").run(ctx)
		if err != nil {
			return 0, 0, err
		}
		var report audit.Report
		if err := json.Unmarshal(o.stdout, &report); err != nil {
			return 0, 0, err
		}
		hits := slices.DeleteFunc(report.Findings, func(finding audit.Finding) bool {
			return !f.isAt(finding.CWE, finding.File, finding.Line) &&
				!slices.ContainsFunc(finding.Path, func(hop audit.Hop) bool { return f.isAt(finding.CWE, hop.File, hop.Line) })
		})
		found += min(len(hits), 1)
		if slices.ContainsFunc(hits, func(finding audit.Finding) bool { return finding.Confidence != audit.LowConfidence }) {
			sure++
		}
	}
	return found, sure, nil
}

// peerFinds gives a peer only the files that the fixes changed. None of the peers follows data from one file to another.
func (b *bench) peerFinds(ctx context.Context, peer scanner, flaws []flaw) (found int, err error) {
	dir := b.fresh()
	for i, f := range flaws {
		for _, place := range f.places {
			to := filepath.Join(dir, strconv.Itoa(i), place.File)
			if _, err := (command{args: []string{"install", "-D", "-m", "600", filepath.Join(f.tree, place.File), to}}).run(ctx); err != nil {
				return 0, err
			}
		}
	}
	all, err := peer.alarms(ctx, dir)
	for i, f := range flaws {
		if slices.ContainsFunc(all, func(a alarm) bool {
			file, _ := strings.CutPrefix(strings.TrimPrefix(a.file, "file://"+dir+"/"), strconv.Itoa(i)+"/")
			return f.isAt(a.cwes, file, a.line)
		}) {
			found++
		}
	}
	return found, err
}
