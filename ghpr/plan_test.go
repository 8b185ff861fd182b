package ghpr_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// randomInput has findings of every tier and result, some of which have a PR in some state.
func randomInput(random *rand.Rand) ghpr.Input {
	content := files{}
	for i := range 10 {
		content[fmt.Sprint("f", i)] = pick(random, unusedImport, evalCall, fmt.Sprint("p", i, oldPin))
	}
	in := offline(content)
	in.Limits = ghpr.Limits{OpenPRs: 99, OpenBumps: 99, DailyPRs: 99}
	for i, step := range ghpr.NewPlan(in).Steps {
		pr := ghpr.PR{Base: main, Marker: step.Proposal.Marker, Ours: random.IntN(3) > 0, Conflicts: random.IntN(2) == 0}
		pr.Number, pr.Branch, pr.Findings, pr.Draft = i+1, step.Proposal.Branch, step.Proposal.Change.Findings, random.IntN(2) == 0
		if pr.State = pick(random, audit.PROpen, audit.PRRefused, audit.PRWithdrawn, "", "", ""); pr.State != "" {
			in.State.PRs = append(in.State.PRs, pr)
		}
	}
	for i := range in.Changes {
		in.Changes[i].Validation.Result = pick(random, audit.Passed, audit.Passed, audit.Unproven, audit.Regressed, audit.Refused)
	}
	in.State.Repository.Private, in.State.NoDrafts = random.IntN(2) == 0, random.IntN(5) == 0
	in.Limits = ghpr.Limits{OpenPRs: random.IntN(6), OpenBumps: random.IntN(3), DailyPRs: random.IntN(5)}
	return in
}

func TestAnyPlanKeepsTheRules(t *testing.T) {
	seen := map[ghpr.Action]int{}
	for seed := range uint64(300) {
		in := randomInput(rand.New(rand.NewPCG(seed, 0)))
		plan := ghpr.NewPlan(in)
		equal(t, "outcomes", len(kinds(t, in, plan.Outcomes)), len(plan.Outcomes))
		findings, open, opened, worst := map[string]audit.Finding{}, 0, 0, audit.Critical
		for _, f := range in.Findings {
			findings[f.ID] = f
		}
		for _, pr := range in.State.PRs {
			if pr.State == audit.PROpen {
				open++
			}
		}
		for _, step := range plan.Steps {
			if seen[step.Action]++; step.Action != ghpr.Open && !step.PR.Ours {
				t.Errorf("seed %d: %s a PR that is not ours", seed, step.Action)
			}
			if step.Action == ghpr.Withdraw {
				open--
			}
			if step.Action != ghpr.Open {
				continue
			}
			f := findings[step.Proposal.Change.Findings[0]]
			_, blocked := in.State.Blocks(f)
			open, opened = open+1, opened+1
			if blocked || in.State.Waits(f, in.Consent) || open > in.Limits.OpenPRs || opened > in.Limits.DailyPRs || f.Severity.Rank() > worst.Rank() {
				t.Errorf("seed %d: %s is blocked, waits, passes a cap or comes too late", seed, f.File)
			}
			worst = f.Severity
		}
	}
	equal(t, "kinds of step", len(seen), 3)
}
