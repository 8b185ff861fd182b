package bump

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
	"sentinel/internal/saved"
)

// writer turns a solver's plan into edits.
type writer struct {
	*solver
	widened []string // a sentence for each range that had to give way
	removed []string // packages that no lock needs any more
}

// document is a file that is being edited.
type document struct {
	*manifest.File
	source saved.File
	edits  []audit.Edit
	job    job
}

// replace puts text, written with line feeds, in place of a span of the file's text.
func (d *document) replace(span audit.Span, text string) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", d.source.Newline())
	if text != d.at(span) {
		d.edits = append(d.edits, d.job.project.Snapshot.Edit(d.Path, d.source.Stored(span), d.source.Encode(text)))
	}
}

// rewrite is replace for a long span: it edits only the lines that differ.
func (d *document) rewrite(span audit.Span, text string) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", d.source.Newline())
	for _, e := range udiff.Lines(d.at(span), text) {
		d.replace(audit.Span{Start: span.Start + e.Start, End: span.Start + e.End}, e.New)
	}
}

func (d *document) insert(offset int, text string) {
	d.replace(audit.Span{Start: offset, End: offset}, text)
}

func (d *document) at(span audit.Span) string { return d.source.Text[span.Start:span.End] }

func (d *document) lineStart(offset int) int {
	return strings.LastIndexAny(d.source.Text[:offset], "\r\n") + 1
}

// edits writes manifests before locks, since some locks hold a hash of their manifest.
func (w *writer) edits(ctx context.Context) ([]audit.Edit, error) {
	files := filesOf(w.scopes)
	var edits []audit.Edit
	for _, f := range append(filter(files, func(f *manifest.File) bool { return !f.Kind.IsLock() }), filter(files, func(f *manifest.File) bool { return f.Kind.IsLock() })...) {
		content, err := w.project.Snapshot.Read(f.Path)
		if err != nil {
			return nil, err
		}
		d := &document{File: f, source: saved.Open(content), job: w.job}
		switch {
		case f.Kind == manifest.PipfileLock:
			err = w.writePipfileLock(ctx, d)
		case f.Kind.IsLock():
			err = w.writeLock(ctx, d)
		default:
			err = w.writeManifest(ctx, d)
		}
		if err == nil {
			err = w.refresh(d, edits)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot update %s: %w", f.Path, err)
		}
		edits = append(edits, d.edits...)
	}
	return edits, w.verify(edits)
}

// verify reads the edited files again, as the last guard against a file that we misjudged.
func (w *writer) verify(edits []audit.Edit) error {
	patched, err := w.project.Snapshot.With(edits)
	if err != nil {
		return err
	}
	for _, before := range filesOf(w.scopes) {
		content, err := patched.Read(before.Path)
		if err != nil {
			return err
		}
		after, err := manifest.Parse(before.Path, before.Kind, content)
		stale := slices.ContainsFunc(after.Requirements, func(r manifest.Requirement) bool {
			_, moved := w.moves[pinOf(r)]
			return moved && !w.isDestination(r) && !r.IsFloor()
		})
		if err != nil || stale {
			return fmt.Errorf("%s is laid out in a way that Sentinel cannot edit: raise the pin by hand", before.Path)
		}
	}
	return nil
}

func (w *writer) isDestination(r manifest.Requirement) bool {
	for p, m := range w.moves {
		if p.name == r.Name && manifest.Compare(m.to, r.Version) == 0 {
			return true
		}
	}
	return false
}

// restate gives a constraint on a package, as written, under the plan.
func (w *writer) restate(name, written string) string {
	for _, p := range w.movedPins() {
		m := w.moves[p]
		if meaning := manifest.FromPoetry(written); p.name == name && manifest.Allows(meaning, m.from) && !manifest.Allows(meaning, m.to) {
			return widen(written, m.from, m.to)
		}
	}
	return written
}

func (w *writer) movedPins() []pin {
	var pins []pin
	for p := range w.moves {
		pins = append(pins, p)
	}
	slices.SortFunc(pins, func(a, b pin) int { return strings.Compare(a.name+" "+a.version, b.name+" "+b.version) })
	return pins
}

// additionsTo lists what a file gains, by name.
func (w *writer) additionsTo(d *document) []addition {
	all := filter(w.additions, func(a addition) bool { return a.File == d.Path })
	slices.SortStableFunc(all, func(a, b addition) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// release gives the files of a pin's planned version, each with its hash.
func (w *writer) release(ctx context.Context, r manifest.Requirement) ([]simple.File, error) {
	release, err := w.index.Release(ctx, r.Name, w.version(r))
	if slices.ContainsFunc(release.Files, func(f simple.File) bool { return f.SHA256 == "" }) {
		return nil, fmt.Errorf("the package index gives no SHA-256 for %s %s", r.Name, w.version(r))
	}
	return release.Files, err
}

func (w *writer) hashes(ctx context.Context, r manifest.Requirement) ([]string, error) {
	files, err := w.release(ctx, r)
	var hashes []string
	for _, f := range files {
		hashes = append(hashes, "sha256:"+f.SHA256)
	}
	return slices.Compact(slices.Sorted(slices.Values(hashes))), err
}
