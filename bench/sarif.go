package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// alarm is a scanner's result in a Python file, with the weaknesses that it may stand for.
type alarm struct {
	file  string
	line  int
	cwes  []int
	fixed bool
}

type tagged struct {
	Properties struct{ Tags []string }
}

type sarifResult struct {
	tagged
	RuleID              string
	Fixes, Suppressions []json.RawMessage
	Locations           []struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine int }
		}
	}
}

type sarifRun struct {
	Results []sarifResult
	Tool    struct {
		Driver struct {
			Rules []struct {
				tagged
				ID string
			}
		}
	}
}

func alarms(sarif []byte) ([]alarm, error) {
	var log struct{ Runs []sarifRun }
	if err := json.Unmarshal(sarif, &log); err != nil {
		return nil, fmt.Errorf("read SARIF: %w", err)
	}
	var all []alarm
	for _, run := range log.Runs {
		tags := map[string][]string{}
		for _, rule := range run.Tool.Driver.Rules {
			tags[rule.ID] = rule.Properties.Tags
		}
		for _, r := range run.Results {
			at := r.Locations[0].PhysicalLocation
			cwes := weaknesses(r.RuleID, slices.Concat(r.Properties.Tags, tags[r.RuleID]))
			if len(cwes) > 0 && len(r.Suppressions) == 0 && strings.HasSuffix(at.ArtifactLocation.URI, ".py") {
				all = append(all, alarm{at.ArtifactLocation.URI, at.Region.StartLine, cwes, len(r.Fixes) > 0})
			}
		}
	}
	return all, nil
}

var (
	cweTag     = regexp.MustCompile(`(?i)cwe-(\d+)`)
	banditRule = regexp.MustCompile(`^[BS](\d{3})$`)
)

// weaknesses is generous to the peers: bandit's and ruff's rules also count
// by their numbers, and their rule against assert is left out.
func weaknesses(rule string, tags []string) []int {
	var cwes []int
	for _, match := range cweTag.FindAllStringSubmatch(strings.Join(tags, " "), -1) {
		cwe, _ := strconv.Atoi(match[1])
		cwes = append(cwes, cwe)
	}
	if match := banditRule.FindStringSubmatch(rule); match != nil {
		number, _ := strconv.Atoi(match[1])
		if number == 101 {
			return nil
		}
		cwes = append(cwes, keysHolding(number, map[int][]int{
			22: {202}, 78: {601, 602, 603, 604, 605, 606, 607, 609}, 79: {308, 701, 702, 703, 704}, 89: {608, 610, 611},
			94: {102, 307}, 328: {303, 324}, 330: {311}, 502: {301, 302, 506}, 611: {313, 314, 315, 316, 317, 318, 319, 320},
		})...)
	}
	for _, cwe := range slices.Clone(cwes) {
		cwes = append(cwes, keysHolding(cwe, map[int][]int{
			22: {23, 36, 73}, 78: {77, 88}, 79: {80}, 89: {564}, 94: {95}, 328: {327, 916}, 330: {338}, 611: {776, 827}, 643: {91},
		})...)
	}
	return cwes
}

func keysHolding(value int, table map[int][]int) (keys []int) {
	for key, values := range table {
		if slices.Contains(values, value) {
			keys = append(keys, key)
		}
	}
	return keys
}
