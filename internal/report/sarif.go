package report

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"sentinel/audit"
	"sentinel/internal/osv"
)

type object = map[string]any

func sarifLog(r audit.Report, options Options) object {
	changes := changesByID(r)
	rules, results := []object{}, []object{}
	position := map[string]int{}
	counted, _ := r.Counted()
	for _, f := range append(counted, unreadFiles(r)...) {
		rule := ruleOf(f, options.Rules)
		if _, ok := position[rule.ID]; !ok {
			position[rule.ID] = len(rules)
			rules = append(rules, sarifRule(rule))
		}
		result := sarifResult(f)
		result["ruleId"], result["ruleIndex"] = rule.ID, position[rule.ID]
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
// Code scanning takes an alert's title and severity from its rule, and tells alerts on one line apart
// only by their rules, so each advisory on each package has one.
func ruleOf(f audit.Finding, catalogue []audit.Rule) audit.Rule {
	if a := f.Facts.Advisory; a != nil {
		names := append([]string{a.ID}, a.Aliases...)
		return audit.Rule{
			ID: f.Rule + "/" + strings.ReplaceAll(f.Subject, " ", "/"), Analyst: f.Analyst, CWE: f.CWE, Severity: f.Severity,
			Title: a.Package + " has " + osv.Preferred(names, "CVE-", "GHSA-"), Doc: "Published as " + strings.Join(names, ", ") + ".", Advice: f.Advice,
		}
	}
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
	text := f.Explanation
	if f.ByModel {
		text, properties["by_model"] = text+" (Found by a model.)", true
	}
	if f.Facts.Advisory != nil {
		text = f.Title + ". " + text + " " + f.Advice
	}
	result := object{
		"level":               level(f.Severity),
		"message":             message(text),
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

// unreadFiles gives a result for each file that a check passed over, so that its silence does not read as clean.
func unreadFiles(r audit.Report) (results []audit.Finding) {
	for _, check := range r.Checks {
		if check.Name == audit.AgentCheck(audit.Security) { // a model's review is spread over audits by design
			continue
		}
		for _, file := range check.Unread {
			results = append(results, audit.Finding{
				ID: audit.Hash([]byte(string(check.Name) + " " + file))[:16], Analyst: audit.Quality, Rule: "not-checked/" + string(check.Name),
				Title: "Not read by the " + string(check.Name) + " check", Severity: audit.Medium, Confidence: audit.HighConfidence, File: file,
				Explanation: "This may hold findings that are not shown. The check " + check.Reason + ".",
			})
		}
	}
	return results
}

// succeeded reports whether the results stand for the whole repository, but for named files. Code scanning
// discards an analysis that did not succeed, and keeps its earlier alerts.
func succeeded(r audit.Report) bool {
	return r.Complete || slices.ContainsFunc(r.Checks, func(c audit.Check) bool { return len(c.Unread) > 0 }) && !slices.ContainsFunc(r.Checks, func(c audit.Check) bool {
		return c.Status == audit.Failed || c.Status == audit.Partial && len(c.Unread) == 0
	})
}

func sarifInvocation(r audit.Report) object {
	notes := []object{}
	for _, check := range r.Checks {
		if check.Status == audit.OK && check.Unaudited == 0 {
			continue
		}
		level := map[audit.Status]string{audit.OK: "note", audit.Skipped: "note", audit.Partial: "warning", audit.Failed: "error"}[check.Status]
		notes = append(notes, object{"level": level, "message": message(fmt.Sprintf("%s %s: %s", check.Name, check.Words(), check.Reason))})
	}
	return object{"executionSuccessful": succeeded(r), "toolExecutionNotifications": notes}
}
