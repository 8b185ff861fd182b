package bump

import (
	"context"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/manifest"
)

// Join makes one change of the bumps that Changes gives for some findings of one project.
func (b *Bumper) Join(ctx context.Context, p *project.Project, findings []audit.Finding) (change audit.Change, err error) {
	j := b.newJob(p)
	defer j.client.CloseIdleConnections()
	s, err := j.newSolver(ctx, findings[0].File)
	if err != nil {
		return change, err
	}
	groups, moves := j.group(findings), map[pin]move{}
	outcomes := make([]outcome, len(groups))
	for i, group := range groups {
		if outcomes[i], err = s.clear(ctx, group); err != nil {
			return change, err
		}
		for p, m := range s.moves {
			if earlier, ok := moves[p]; !ok || manifest.Compare(m.to, earlier.to) > 0 {
				moves[p] = m
			}
		}
		s.plan = plan{moves: map[pin]move{}}
	}
	s.moves, s.spare = moves, len(moves)
	if err := s.settle(ctx); err != nil {
		return change, err
	}
	w := writer{solver: s}
	if change.Edits, err = w.edits(ctx); err != nil {
		return change, err
	}
	w.describeJoined(ctx, &change, outcomes, groups)
	return change, nil
}

func (w *writer) describeJoined(ctx context.Context, change *audit.Change, outcomes []outcome, groups [][]audit.Finding) {
	var names, sentences []string
	for i, o := range slices.Backward(outcomes) { // the change's Bump is then that of the worst finding
		sentences = append(w.describeTarget(ctx, change, o, groups[i]), sentences...)
		names = append(names, o.target.Name)
	}
	change.Title = "Bump " + list(names)
	change.Summary = strings.Join(slices.Concat([]string{"These bumps change the same lines, so they come as one."}, sentences, w.companions(outcomes...), w.widened), " ")
}
