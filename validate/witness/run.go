package witness

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/memo"
	"sentinel/internal/repo"
	"sentinel/validate/environment"
	"sentinel/validate/suite"
)

//go:embed sentinel_witness/*.py sentinel_witness/kept/*.py
var program embed.FS

const (
	folder   = ".sentinel-witness" // in the scratch copy
	maxShown = 300
	// startUp is the time that a run gets besides its search, for such as a site's migrations.
	startUp = 3 * time.Minute
	// retryAfter is how long a run that broke off is not repeated. The cause may have been the machine's.
	retryAfter = time.Hour
)

// CacheKind names the folder of cached runs.
const CacheKind = "witnesses"

// order is what one process is to do: search for the targets' witnesses or, with Replay, send those in Plans and run Files.
type order struct {
	Home    string   `json:"home"`
	Apps    []string `json:"apps"`
	Tests   []string `json:"tests"`
	Django  bool     `json:"django"`
	Command []string `json:"command"`
	Spare   string   `json:"spare"`
	Targets []target `json:"targets"`
	Hasty   bool     `json:"hasty"` // Django need not run its migrations
	// Scouting ends the search early if the application does not load, so that the time is left for another environment.
	Scouting bool                       `json:"scouting"`
	Replay   bool                       `json:"replay"`
	Plans    map[string]json.RawMessage `json:"plans"`
	Files    map[string]string          `json:"files"`
	Edited   []string                   `json:"edited"`
	Seconds  float64                    `json:"seconds"`

	again string // what differs from the search before
}

// progress tells a person what the process is for, since an audit may start several.
func (o order) progress() string {
	switch {
	case o.Replay:
		return "running witnesses"
	case o.Targets[0].Tests != nil:
		return "looking for witnesses in the repository's tests"
	case o.again != "":
		return "looking for witnesses again, " + o.again
	case o.Home != ".":
		return "looking for witnesses in " + inert.Line(o.Home)
	}
	return "looking for witnesses"
}

// result is one line of the answer.
type result struct {
	ID string

	// Of a search.
	Status                  audit.WitnessStatus
	Request, Before, Reason string
	Plan                    json.RawMessage
	File                    string
	Texts                   []string // versions of the test, the strictest first
	Unkept                  string   // why there are none
	Partial                 bool     // the repository's modules were loaded only as far as they run

	// Of a replay.
	Honest   []record
	Hostile  breakout
	Lines    []string // those executed, as file:line
	StandIns []string // those that were used, for what could not be loaded

	// Of the last line, which has no ID.
	Tests      map[string]map[string]string // outcomes, by the file's base name and the test's
	Complaints []string                     // why modules did not load
	Stalled    bool                         // the tests' own set-up did not end
	Postponed  bool                         // scouting ended the search early
	Uncompiled []string                     // those that did, and have no bytecode
}

// record is what an ordinary value did.
type record struct {
	Value    string
	Aspects  map[string]string
	Unsteady []string // the aspects that differed between two sendings
	Crashed  bool
	Ending   string
	Reached  bool // the sink's line, as it is numbered without the change
}

// breakout is what reached the sink. Marker is empty if none broke out.
type breakout struct{ Marker, Parameter, Reached string }

// run is the answer of one process.
type run struct {
	Results map[string]result
	Problem string
	Took    time.Duration
}

func (w *Witnesses) run(ctx context.Context, s *site, snapshot *repo.Snapshot, o order, budget time.Duration) run {
	key, _ := json.Marshal(o)
	entry := memo.In(w.Project.CacheDir, CacheKind, memo.Build(), snapshot.Digest(), s.ready.Fingerprint(), string(key), w.Budget.String())
	var r run
	if entry.Load(&r, memo.Forever) && (r.Problem == "" || entry.Load(new(run), retryAfter)) {
		return r
	}
	o.Seconds = budget.Seconds()
	text, _ := json.Marshal(o)
	files := map[string]string{folder + "/order.json": string(text)}
	_ = fs.WalkDir(program, ".", func(name string, _ fs.DirEntry, _ error) error {
		if content, err := fs.ReadFile(program, name); err == nil {
			files[path.Join(folder, name)] = string(content)
		}
		return nil
	})
	audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: o.progress()})
	up, _ := filepath.Rel(s.ready.Dir, folder)
	start := time.Now()
	out, err := s.ready.Run(ctx, suite.Script{Snapshot: snapshot, Files: files, Args: []string{up + "/sentinel_witness", up + "/order.json"}, Time: budget + startUp})
	if err != nil {
		return run{Problem: "it could not be run: " + w.Mask(err.Error())}
	}
	r, holdsSecret := w.read(out)
	r.Took = time.Since(start)
	last := r.Results[""]
	s.ready.Env.Compile(ctx, last.Uncompiled)
	last.Uncompiled = nil
	if r.Results[""] = last; !holdsSecret {
		entry.Save(r)
	}
	return r
}

// read parses and masks an answer. A plan cannot be masked, so one that holds a secret is not to be cached.
func (w *Witnesses) read(out suite.Output) (r run, holdsSecret bool) {
	r.Results = map[string]result{}
	show := func(texts ...*string) {
		for _, text := range texts {
			*text = inert.Clip(inert.Line(w.Mask(strings.ReplaceAll(*text, out.Root+"/", ""))), maxShown)
		}
	}
	for line := range bytes.Lines(out.Answer) {
		var one result
		if json.Unmarshal(line, &one) != nil {
			continue
		}
		if one.Status != audit.Shown && one.Status != audit.Harmless {
			one.Status = audit.Unreached
		}
		show(&one.Request, &one.Before, &one.Reason, &one.Unkept, &one.Hostile.Marker, &one.Hostile.Parameter, &one.Hostile.Reached)
		for i := range one.StandIns {
			show(&one.StandIns[i])
		}
		for i := range one.Complaints {
			show(&one.Complaints[i])
		}
		for i := range one.Honest {
			show(&one.Honest[i].Value, &one.Honest[i].Ending)
			for name, text := range one.Honest[i].Aspects {
				one.Honest[i].Aspects[name] = w.Mask(text)
			}
		}
		if text := string(one.Plan) + strings.Join(one.Texts, "\n"); w.Mask(text) != text {
			one.Texts, one.Unkept, holdsSecret = nil, "it would hold a secret", true
		}
		r.Results[one.ID] = one
	}
	last, ended := r.Results[""]
	if r.Problem = last.Reason; !ended {
		r.Problem = "its process ended early: " + cmp.Or(out.Stopped, environment.LastWords(out.Output))
		show(&r.Problem)
	}
	return r, holdsSecret
}

// IsHelper reports whether a function's text is that of a helper which regression tests copy.
func IsHelper(text string) bool {
	names, _ := fs.Glob(program, "sentinel_witness/kept/*.py")
	for _, name := range names {
		content, _ := fs.ReadFile(program, name)
		if strings.Contains(regexp.MustCompile(` +# type: ignore.*`).ReplaceAllString(string(content), ""), text) {
			return true
		}
	}
	return false
}
