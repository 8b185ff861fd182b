package report

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"sentinel/audit"
)

type object = map[string]any

func sarifLog(r audit.Report, options Options) object {
	changes := changesByID(r)
	rules, results := []object{}, []object{}
	position := map[string]int{}
	counted, _ := r.Counted()
	for _, f := range counted {
		if _, ok := position[f.Rule]; !ok {
			position[f.Rule] = len(rules)
			rules = append(rules, sarifRule(ruleOf(f, options.Rules)))
		}
		result := sarifResult(f)
		result["ruleIndex"] = position[f.Rule]
		if f.Fix != nil && f.Fix.Validated {
			result["fixes"] = []object{sarifFix(changes[f.Fix.Change])}
		}
		results = append(results, result)
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "Sentinel", "version": options.Version, "rules": rules}},
			"invocations": []object{sarifInvocation(r)},
			"results":     results,
		}},
	}
}

// ruleOf finds a finding's rule, or makes one for a rule outside the catalogue, such as the repository's own.
func ruleOf(f audit.Finding, catalogue []audit.Rule) audit.Rule {
	if i := slices.IndexFunc(catalogue, func(r audit.Rule) bool { return r.ID == f.Rule }); i >= 0 {
		return catalogue[i]
	}
	return audit.Rule{ID: f.Rule, Analyst: f.Analyst, Title: f.Title, CWE: f.CWE, Severity: f.Severity, Doc: f.Title, Advice: f.Advice}
}

func sarifRule(rule audit.Rule) object {
	properties := object{"tags": tags(rule.Analyst, rule.CWE)}
	if rule.Analyst == audit.Security {
		// GitHub sorts alerts into its severities by this score.
		properties["security-severity"] = []string{"0.1", "3.0", "5.5", "8.0", "9.5"}[max(0, rule.Severity.Rank())]
	}
	return object{
		"id":                   rule.ID,
		"shortDescription":     object{"text": rule.Title},
		"fullDescription":      object{"text": rule.Doc},
		"help":                 object{"text": strings.TrimSpace(rule.Doc + "\n\n" + rule.Advice)},
		"defaultConfiguration": object{"level": level(rule.Severity)},
		"properties":           properties,
	}
}

func tags(analyst audit.Analyst, weaknesses []int) []string {
	list := []string{string(analyst)}
	for _, cwe := range weaknesses {
		if tag := fmt.Sprintf("external/cwe/cwe-%d", cwe); !slices.Contains(list, tag) {
			list = append(list, tag)
		}
	}
	return list
}

func level(s audit.Severity) string {
	return []string{"note", "note", "warning", "error", "error"}[max(0, s.Rank())]
}

func sarifResult(f audit.Finding) object {
	properties := object{"tags": tags(f.Analyst, f.CWE), "severity": f.Severity, "confidence": f.Confidence, "tier": f.Tier, "outcome": f.Outcome}
	if f.Doubt != "" {
		properties["doubt"] = f.Doubt
	}
	if f.Dispute != "" {
		properties["dispute"] = f.Dispute
	}
	result := object{
		"ruleId":              f.Rule,
		"level":               level(f.Severity),
		"message":             message(f.Explanation),
		"locations":           []object{location(f.File, f.Line, f.EndLine)},
		"partialFingerprints": object{"sentinel/v1": f.ID},
		"properties":          properties,
	}
	var hops []object
	for _, hop := range f.Path {
		place := location(hop.File, hop.Line, hop.Line)
		place["message"] = message(hop.Note)
		hops = append(hops, object{"location": place})
	}
	if len(hops) > 0 {
		result["codeFlows"] = []object{{"threadFlows": []object{{"locations": hops}}}}
	}
	return result
}

// message escapes brackets, which SARIF viewers would read as a link.
func message(text string) object {
	text = strings.ReplaceAll(text, `\`, `\\`)
	return object{"text": strings.ReplaceAll(strings.ReplaceAll(text, "[", `\[`), "]", `\]`)}
}

func location(file string, line, end int) object {
	line = max(line, 1)
	return object{"physicalLocation": object{
		"artifactLocation": artifact(file),
		"region":           object{"startLine": line, "endLine": max(line, end)},
	}}
}

func artifact(file string) object {
	return object{"uri": (&url.URL{Path: file}).String()}
}

func sarifFix(change audit.Change) object {
	var artifacts []object
	groups := audit.ByPath(change.Edits)
	for _, path := range slices.Sorted(maps.Keys(groups)) {
		var replacements []object
		for _, edit := range audit.Ordered(groups[path]) {
			content := object{"binary": append([]byte{}, edit.Text...)}
			if utf8.Valid(edit.Text) {
				content["text"] = string(edit.Text)
			}
			replacements = append(replacements, object{
				"deletedRegion":   object{"byteOffset": edit.Start, "byteLength": edit.End - edit.Start},
				"insertedContent": content,
			})
		}
		artifacts = append(artifacts, object{"artifactLocation": artifact(path), "replacements": replacements})
	}
	return object{"description": message(change.Title), "artifactChanges": artifacts}
}

func sarifInvocation(r audit.Report) object {
	notes := []object{}
	for _, check := range r.Checks {
		if check.Status == audit.OK {
			continue
		}
		level := map[audit.Status]string{audit.Skipped: "note", audit.Partial: "warning", audit.Failed: "error"}[check.Status]
		notes = append(notes, object{"level": level, "message": message(fmt.Sprintf("%s %s: %s", check.Name, check.Status, check.Reason))})
	}
	return object{"executionSuccessful": r.Complete, "toolExecutionNotifications": notes}
}
