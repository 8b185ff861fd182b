package validate

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"path"
	"slices"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/internal/memo"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/validate/suite"
)

// retryAfter is how long a suite that could not run, or a run that a limit stopped, is left alone. The cause may have been the machine's.
const retryAfter = time.Hour

// isRecent reports whether it is too soon to try again what an entry holds. It loads the entry into value.
func isRecent(entry memo.Entry, value any) bool { return entry.Load(value, retryAfter) }

// ledger is a suite's last baseline, kept so that a later audit runs only what has been touched since.
type ledger struct {
	Origin      string // all that the suite was discovered from
	Suite       string // as it was adjusted, and as Suite.Encode writes it
	Fingerprint string // of its setup
	Files       map[string]fileState
	Report      suite.Report
	Done        map[string]bool
	Stages      int
	Final       bool
	Unreached   int
	Cannot      string
}

// fileState is a file's hash, and for a module also that of what it runs on import.
type fileState struct {
	Hash, OnImport string
	Called         []string // its functions that ran outside any test
}

func (v *Validator) ledgerEntry(p suite.Project) memo.Entry {
	return memo.In(v.Project.CacheDir, "baselines", p.Root)
}

func (v *Validator) origin(p suite.Project) string {
	return audit.Hash(fmt.Append(nil, memo.Build(), p.Fingerprint(), v.Settings))
}

func (v *Validator) save(p suite.Project, b *baseline) {
	if b.Env.Dir == "" || v.Project.CacheDir == "" {
		return
	}
	files := map[string]fileState{}
	for _, file := range v.Project.Snapshot.Files() {
		state := fileState{Hash: file.Hash}
		if m := v.Project.Index.Module(file.Path); b.Lines[file.Path] != nil && m != nil && m.Err() == nil {
			state.Called = calledOutsideTests(m, b.Lines[file.Path])
			state.OnImport = onImport(m, state.Called)
		}
		files[file.Path] = state
	}
	v.ledgerEntry(p).Save(ledger{v.origin(p), v.Mask(b.Encode(p.Suite)), b.Fingerprint(), files, b.Report, b.done, b.stages, b.final, b.unreached, b.cannot})
}

func calledOutsideTests(m *index.Module, lines map[int]*big.Int) (names []string) {
	for _, s := range steps(m) {
		if by := lines[s.node.Line()]; by != nil && by.Bit(0) == 1 && s.inFunction() {
			names = append(names, symbolName(m, s.span.Start))
		}
	}
	return slices.Compact(names)
}

// onImport hashes the statements outside a module's functions and those of some functions, or is "" if they are unknown.
func onImport(m *index.Module, called []string) string {
	if m == nil || m.Err() != nil {
		return ""
	}
	var text []byte
	for _, s := range steps(m) {
		plainFunction := s.node.Is(syntax.Function) && s.node.Parent().Is(syntax.Module) // it does nothing until it is called
		if !s.inFunction() && !plainFunction || slices.Contains(called, symbolName(m, s.span.Start)) {
			text = fmt.Appendln(text, m.Tree().Source()[s.span.Start:s.span.End])
		}
	}
	return audit.Hash(text)
}

// open installs a suite's environment, and takes over what still holds of its last baseline.
func (v *Validator) open(ctx context.Context, p suite.Project) *baseline {
	b := &baseline{files: p.TestFiles, done: map[string]bool{}}
	v.ledgerEntry(p).Load(&b.earlier, memo.Forever)
	was := b.earlier
	changed, bounded := v.changedSince(p, was)
	usable := bounded && was.Origin == v.origin(p) && (was.Cannot == "" && was.Report.Stopped == "" || len(changed) == 0 && isRecent(v.ledgerEntry(p), new(ledger)))
	var err error
	if adjusted, ok := p.Decode(was.Suite); usable && ok {
		if b.Setup, err = v.runner.Prepare(ctx, adjusted, v.Project.Snapshot, v.manifests()); err == nil && b.Fingerprint() == was.Fingerprint {
			b.carry(was, changed)
			return b
		}
	}
	if b.Setup, err = v.runner.Prepare(ctx, p.Suite, v.Project.Snapshot, v.manifests()); err != nil {
		return &baseline{cannot: v.Mask(err.Error()), final: true}
	}
	return b
}

// changedSince lists the files that differ from a ledger's. bounded is false if one of them may affect any test:
// it is neither Python nor prose, or is imported and now does something else on import.
func (v *Validator) changedSince(p suite.Project, was ledger) (changed []string, bounded bool) {
	files := maps.Clone(was.Files)
	for _, file := range v.Project.Snapshot.Files() {
		if delete(files, file.Path); was.Files[file.Path].Hash != file.Hash {
			changed = append(changed, file.Path)
		}
	}
	changed = slices.AppendSeq(changed, maps.Keys(files))
	return changed, was.Files != nil && !slices.ContainsFunc(changed, func(file string) bool {
		switch ext, before := path.Ext(file), was.Files[file]; {
		case ext != ".py":
			return !slices.Contains([]string{".md", ".rst"}, ext) || strings.Contains(file, "test") || strings.Contains(file, "template")
		case p.TestFiles[file] > 0 && path.Base(file) != "conftest.py":
			return false
		case before.Hash == "": // a framework may find a new file by itself, as it does a migration
			return true
		case was.Report.Lines[file] == nil: // no test that has run imports it
			return false
		default:
			return before.OnImport == "" || before.OnImport != onImport(v.Project.Index.Module(file), before.Called)
		}
	})
}

// carry keeps the tests that execute none of the changed files.
func (b *baseline) carry(was ledger, changed []string) {
	b.Report, b.done = was.Report, maps.Clone(was.Done)
	if b.done == nil {
		b.done = map[string]bool{}
	}
	if len(changed) == 0 {
		b.stages, b.final, b.unreached, b.cannot = was.Stages, was.Final, was.Unreached, was.Cannot
		return
	}
	affected := was.Report.Touching(changed)
	b.Report = was.Report.Keep(func(t suite.Test) bool {
		if affected[t.Key] {
			delete(b.done, t.File)
		}
		return !affected[t.Key]
	})
	for _, file := range changed {
		delete(b.done, file)
		delete(b.Lines, file) // its lines have moved
	}
}
