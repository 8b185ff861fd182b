package analysts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
)

const maxRoutes = 15

// hunts gives each file's routes a conversation, or several if they are many.
// A change to one file then leaves the other files' cached answers good.
func (a *analyst) hunts(ctx context.Context) (batches []*batch, err error) {
	routes, err := a.routes(ctx)
	hooks := sync.OnceValue(func() []audit.Read { return a.hooks(ctx) })
	var b *batch
	size := 0
	for _, r := range routes {
		if size += r.size; b == nil || b.routes[0].File != r.File || size > maxBriefSize/2 || len(b.routes) == maxRoutes {
			next := &batch{}
			next.task = func() (agent.Task, error) { return a.hunting(next.routes, hooks()), nil }
			batches, b, size = append(batches, next), next, r.size
		}
		b.routes = append(b.routes, r)
	}
	return batches, err
}

func (a *analyst) hunting(routes []route, hooks []audit.Read) agent.Task {
	var brief strings.Builder
	reads := append([]audit.Read{a.agent.Code.Imports(routes[0].File)}, hooks...)
	for i, r := range routes {
		fmt.Fprintf(&brief, "r%d: %s\n", i+1, inert.Clip(inert.Line(a.Mask.Mask(r.about())), 400))
		reads = append(reads, r.reads...)
	}
	shown := a.agent.Code.Merged(reads)
	return agent.Task{
		Instructions: prompt("hunt.txt", "conduct.txt"), Brief: brief.String() + "\n" + numbered(shown), Shown: shown, Tools: a.tools,
		Answer: report("findings.json"),
		Parse:  func(arguments []byte) ([]audit.Claim, error) { return parseHunt(arguments, len(routes)) },
	}
}

type finding struct {
	Rule string
	citation
}

// parseHunt wants a note on every route, so that silence cannot pass for a clean result.
func parseHunt(arguments []byte, routes int) ([]audit.Claim, error) {
	var answer struct {
		Routes   []struct{ Route, Note string }
		Findings []finding
	}
	if err := json.Unmarshal(arguments, &answer); err != nil {
		return nil, err
	}
	noted := make([]bool, routes)
	for _, r := range answer.Routes {
		if i, ok := label(r.Route, "r", routes); ok && strings.TrimSpace(r.Note) != "" {
			noted[i] = true
		}
	}
	if i := slices.Index(noted, false); i >= 0 {
		return nil, fmt.Errorf("give a note on each of r1 to r%d: r%d has none", routes, i+1)
	}
	return findingClaims(answer.Findings)
}

func findingClaims(findings []finding) (claims []audit.Claim, err error) {
	for _, f := range findings {
		claim, cited := f.claim(audit.ClaimFinding)
		if claim.Rule = f.Rule; !cited {
			return nil, errors.New("each finding needs a rule, a reason, and the file, line and quote that show it")
		}
		claims = append(claims, claim)
	}
	return claims, nil
}
