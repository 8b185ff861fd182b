package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"sentinel/audit"
)

// cpu compares the flow check's CPU time with bandit's on each project, to show that none is a cliff.
func (b *bench) cpu(ctx context.Context) error {
	names, err := b.names("projects/*")
	if err != nil {
		return err
	}
	program, err := b.bandit(ctx)
	if err != nil {
		return err
	}
	header("Project", "Sentinel's CPU time", "bandit's", "Share", "Read to the end")
	var shares []float64
	for _, name := range names {
		dir := b.path("projects", name)
		own, err := median(min(b.runs, 3), func() (outcome, error) {
			return b.audit(dir, b.fresh(), "--offline", "--no-fix", "--only", "flow", "--format", "json").run(ctx)
		})
		if err != nil {
			return err
		}
		peer, err := command{args: []string{program, "--quiet", "--recursive", "--format", "json", "."}, dir: dir, allowed: []int{1}}.run(ctx)
		if err != nil {
			return err
		}
		share := float64(own.cpu) / float64(peer.cpu)
		shares = append(shares, share)
		row(name, fmt.Sprintf("%.2f s", own.cpu.Seconds()), fmt.Sprintf("%.2f s", peer.cpu.Seconds()), fmt.Sprintf("%.2f", share), isComplete(own.stdout))
	}
	slices.Sort(shares)
	fmt.Printf("\nOf %d projects, the median share is %.2f (target: at most 0.25) and the largest %.2f (target: at most 0.5).\n",
		len(shares), shares[len(shares)/2], shares[len(shares)-1])
	return nil
}

func isComplete(report []byte) bool {
	var r audit.Report
	return json.Unmarshal(report, &r) == nil && !slices.ContainsFunc(r.Checks, func(c audit.Check) bool { return c.Name == audit.CheckFlow && c.Status != audit.OK })
}
