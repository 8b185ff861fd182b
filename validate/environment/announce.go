package environment

import (
	"context"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
	"sentinel/internal/toolchain"
)

// announcer tells of installations. Of a project's second, it says what is different.
type announcer struct {
	last sync.Map // the plan that was last asked for, by its project's folder
}

// reason notes a plan, and says how it differs from the project's last one, or gives "".
func (a *announcer) reason(plan Plan) string {
	root := ""
	if len(plan.Local) > 0 {
		root = plan.Local[0].Root
	}
	last, known := a.last.Swap(root, plan)
	was, _ := last.(Plan)
	if plan.Before != was.Before && plan.Before != "" {
		return "as they were on " + plan.Before + ", since newer ones failed"
	}
	had, added := map[string]bool{}, []string{}
	for _, r := range was.requirements() {
		had[r.String()] = true
	}
	for _, r := range plan.requirements() {
		if name := strings.TrimSpace(r.Name + " " + r.Version); !had[r.String()] && !slices.Contains(added, name) {
			added = append(added, name)
		}
	}
	const most = 3
	switch {
	case !known:
		return ""
	case len(added) > most:
		return "now with " + strings.Join(added[:most], ", ") + " and more"
	case len(added) > 0:
		return "now with " + strings.Join(added, ", ")
	case !slices.Equal(plan.Pythons, was.Pythons):
		return "to try the tests on that version"
	}
	return ""
}

func (p Plan) requirements() []manifest.Requirement {
	return slices.Concat(p.Needed, p.ForTests, p.Pins)
}

func announce(ctx context.Context, python toolchain.Interpreter, reason string) {
	text := "installing the repository's dependencies for Python " + python.Version()
	if reason != "" {
		text += ", " + reason
	}
	audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: text})
}
