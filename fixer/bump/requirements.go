package bump

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
)

// writeManifest edits a file that people write, or a compiled requirements file.
func (w *writer) writeManifest(ctx context.Context, d *document) error {
	done := map[audit.Span]bool{} // Poetry lists one entry under each of its extras
	for _, r := range d.Requirements {
		written := d.at(r.SpecSpan)
		restated := w.restate(r.Name, written)
		if restated == written || r.Direct || done[r.SpecSpan] {
			continue
		}
		done[r.SpecSpan] = true
		d.replace(r.SpecSpan, restated)
		if r.Version == "" {
			w.widened = append(w.widened, fmt.Sprintf("`%s` limited %s to `%s`; it now says `%s`.", d.Path, r.Name, written, restated))
		} else if len(r.Hashes) > 0 {
			hashes, err := w.hashes(ctx, r)
			if err != nil {
				return err
			}
			span, style := d.hashesOf(r)
			d.replace(span, style.join(hashes))
		}
	}
	for _, a := range w.additionsTo(d) {
		if err := w.addRequirement(ctx, d, a); err != nil {
			return err
		}
	}
	return nil
}

var hashOption = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\s\\]+--hash[=\s]+)\w+:\w+`) })

// hashStyle is the text that a file has before each hash, such as a continuation and "--hash=".
type hashStyle string

func (s hashStyle) join(hashes []string) string { return string(s) + strings.Join(hashes, string(s)) }

// hashesOf finds the run of --hash options on a requirement.
func (d *document) hashesOf(r manifest.Requirement) (audit.Span, hashStyle) {
	entry := d.at(r.Span)
	all := hashOption().FindAllStringSubmatchIndex(entry, -1)
	if len(all) == 0 {
		return audit.Span{Start: r.Span.End, End: r.Span.End}, " --hash="
	}
	last := all[len(all)-1]
	return audit.Span{Start: r.Span.Start + all[0][0], End: r.Span.Start + last[1]}, hashStyle(entry[last[2]:last[3]])
}

// addRequirement writes a new entry in the file's style, in alphabetical place.
func (w *writer) addRequirement(ctx context.Context, d *document, a addition) error {
	entry := a.Name + "==" + w.version(a.Requirement)
	if a.Marker != "" {
		entry += " ; " + a.Marker
	}
	if i := slices.IndexFunc(d.Requirements, func(r manifest.Requirement) bool { return len(r.Hashes) > 0 }); i >= 0 {
		hashes, err := w.hashes(ctx, a.Requirement)
		if err != nil {
			return err
		}
		_, style := d.hashesOf(d.Requirements[i])
		entry += style.join(hashes)
	}
	if strings.Contains(d.source.Text, "\n    # via") {
		entry += "\n    # via " + a.parent.Name
	}
	text := d.source.Text
	if i := slices.IndexFunc(d.Requirements, func(r manifest.Requirement) bool { return r.Name > a.Name }); i >= 0 {
		d.insert(d.lineStart(d.Requirements[i].Span.Start), entry+"\n")
	} else if strings.HasSuffix(text, "\n") {
		d.insert(len(text), entry+"\n")
	} else {
		d.insert(len(text), "\n"+entry)
	}
	return nil
}
