package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"sentinel/audit"
	"sentinel/internal/inert"
)

func (b *bench) diff(ctx context.Context) error {
	if b.against == "" {
		return errors.New("give -against, the older binary")
	}
	projects, err := b.names("projects/*")
	if err != nil {
		return err
	}
	header("Project", "Only in", "Rule", "Place", "Evidence")
	for _, project := range projects {
		var findings [2][]audit.Finding
		for i, binary := range []string{b.against, b.sentinel} {
			c := b.audit(b.path("projects", project), b.fresh(), "--offline", "--no-fix", "--format", "json")
			c.args[0] = binary
			r, _, err := reportOf(ctx, c)
			if err != nil {
				return err
			}
			findings[i] = r.Findings
		}
		for i, side := range []string{"old", "new"} {
			for _, f := range findings[i] {
				if !slices.ContainsFunc(findings[1-i], func(g audit.Finding) bool { return g.ID == f.ID }) {
					row(project, side, f.Rule, inert.Code(fmt.Sprint(f.File, ":", f.Line)), inert.Cell(inert.Code(inert.Clip(f.Evidence, 80))))
				}
			}
		}
	}
	return nil
}

func reportOf(ctx context.Context, c command) (audit.Report, outcome, error) {
	var r audit.Report
	o, err := c.run(ctx)
	if err != nil {
		return r, o, err
	}
	err = json.Unmarshal(o.stdout, &r)
	return r, o, err
}
