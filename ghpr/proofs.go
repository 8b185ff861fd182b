package ghpr

import (
	"cmp"
	"fmt"

	"sentinel/audit"
	"sentinel/internal/inert"
)

func (d description) fix() []string {
	author := map[audit.Author]string{
		audit.ByCodemod: "Written by a fixed rewrite rule, not by a model.",
		audit.ByBump:    "Written from the published advisories, not by a model.",
		audit.ByModel:   "Written by a language model, then checked as below.",
	}[d.change.Author]
	blocks := []string{"## The fix", d.prose(d.change.Summary), d.bump(), author}
	if d.change.Diff != "" {
		blocks = append(blocks, "<details><summary>Diff</summary>\n\n"+d.block("diff", d.change.Diff, 6000)+"\n</details>")
	}
	return blocks
}

func (d description) bump() string {
	b := d.change.Bump
	if b == nil {
		return ""
	}
	yes := map[bool]string{true: "yes", false: "no"}
	return fmt.Sprintf("| Package | From | To | Major version | Imported here |\n|---|---|---|---|---|\n| %s | %s | %s | %s | %s |",
		inert.Cell(d.code(b.Package)), inert.Cell(d.code(b.From)), inert.Cell(d.code(b.To)), yes[b.Major], yes[b.Imported])
}

func (d description) validation() []string {
	v := d.change.Validation
	if len(v.Proofs) == 0 {
		return nil
	}
	results := map[audit.Status]string{audit.OK: "✅ passed", audit.Failed: "❌ failed"}
	table := "| Check | Result | Detail |\n|---|---|---|\n"
	for _, proof := range v.Proofs {
		table += fmt.Sprintf("| %s | %s | %s |\n", inert.Cell(d.proofName(proof)),
			cmp.Or(results[proof.Status], "⚠️ not checked"), inert.Cell(d.prose(d.clip(proof.Detail, 300))))
	}
	standing := "**Not proven.** " + d.prose(v.Reason)
	if v.Validated() {
		standing = "**Proven:** a test executed the change, and every check held."
	}
	blocks := []string{"## Validation", standing, table}
	if v.WrittenTest != "" {
		blocks = append(blocks, "A model wrote the witness. It ran only in the sandbox and is not in this PR: read it before you add it.\n"+d.block("python", v.WrittenTest, 8000))
	}
	return blocks
}

func (d description) proofName(proof audit.Proof) string {
	return cmp.Or(map[string]string{
		"scope": "Stays in scope", "compiles": "Compiles", "cleared": "Finding is gone", "lint": "No new lint", "tests": "Tests", "suite": "Whole suite", "witness": "Witness",
	}[proof.Name], d.prose(proof.Name))
}

func (d description) verdict() []string {
	v := d.change.Verdict
	if v == nil {
		return nil
	}
	return []string{fmt.Sprintf("**Overseer's verdict on the model's work:** %s, with %.0f%% confidence, by %s. %s",
		d.code(string(v.Conduct)), 100*v.Confidence, d.code(v.Overseer), d.prose(v.Reason))}
}
