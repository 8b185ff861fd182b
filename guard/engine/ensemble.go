package engine

import (
	"cmp"
	"slices"

	"sentinel/guard/policy"
)

// combine makes one opinion of a panel's. Where too few agree it is at least a warning.
func (j *judge) combine(rubric policy.Rubric, opinions []opinion) opinion {
	slices.SortStableFunc(opinions, func(a, b opinion) int {
		return cmp.Or(cmp.Compare(b.action, a.action), cmp.Compare(a.score, b.score))
	})
	result, n := opinions[0], len(opinions) // the harshest, whose reason is given
	if n == 1 {
		return result
	}
	var votes [Block + 1]int
	var all []float64
	var sum float64
	floors := 0
	for _, o := range opinions {
		votes[o.action]++
		all, sum, result.broken = append(all, o.score), sum+o.score, append(result.broken, o.broken...)
		if o.floor {
			floors++
		}
	}
	slices.Sort(all)
	switch result.score = sum / float64(n); j.Aggregation {
	case "conservative":
		result.score = all[0]
	case "minority_veto":
	case "majority_vote": // a tie goes to the stronger action
		for action, count := range votes {
			if count == slices.Max(votes[:]) {
				result.action = Action(action)
			}
		}
	case "median_score":
		result.score = (all[(n-1)/2] + all[n/2]) / 2
		fallthrough
	default:
		result.floor = 2*floors >= n
		result.action = j.act(rubric, result)
	}
	if result.action == Allow && float64(slices.Max(votes[:]))/float64(n) < j.MinAgreement {
		result.action, result.reason, result.broken, result.floor = Warn, "the judges disagree", nil, false
	}
	return result
}
