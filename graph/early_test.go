package graph

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// snapshotOf serves some files as an audit's source.
type snapshotOf struct {
	Source
	files map[string]string
}

func (s snapshotOf) Open(context.Context, repo.Pin) (*repo.Snapshot, repo.Pin, error) {
	return repo.FromFiles(s.files), repo.Pin{Target: "slow"}, nil
}

func TestALongSearchForWitnessesDoesNotHoldUpOtherProofs(t *testing.T) {
	g := newClub(t).graph(nil)
	g.Settings.WitnessTime = time.Hour
	g.Source = snapshotOf{g.Source, map[string]string{
		"slow.py":      "import os, time\ntime.sleep(3600)\nimport flask\napp = flask.Flask('a')\n@app.get('/')\ndef page():\n    os.system('echo ' + flask.request.args['a'])\n",
		"sums.py":      "import colorsys\ndef double(n): return 2 * n\n",
		"test_sums.py": "import sums\ndef test_double(): assert sums.double(2) == 4\n",
	}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var searching atomic.Bool
	g.Emit = func(e audit.Event) {
		searching.CompareAndSwap(false, e.Text == "looking for witnesses")
		if e.Kind == audit.Progress && e.Name == string(audit.Passed) {
			cancel()
		}
	}
	state, err := g.Run(ctx)
	changes := outputOf[Fixed](state, audit.NodePropose).Changes
	if !searching.Load() || !errors.Is(err, context.Canceled) || !slices.ContainsFunc(changes, func(c audit.Change) bool { return c.Validation.Validated() }) {
		t.Errorf("%v, with %s", err, encode(state[audit.NodePropose]))
	}
}
