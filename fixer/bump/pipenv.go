package bump

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
)

func (w *writer) writePipfileLock(ctx context.Context, d *document) error {
	for _, r := range filter(d.Requirements, w.changed) {
		var fields map[string]any
		if err := json.Unmarshal([]byte(d.at(r.Span)), &fields); err != nil {
			return err
		}
		text, err := w.pipenvEntry(ctx, r, fields)
		if err != nil {
			return err
		}
		d.rewrite(r.Span, text)
	}
	for _, a := range w.additionsTo(d) {
		fields := map[string]any{}
		if a.Marker != "" {
			fields["markers"] = strings.ReplaceAll(a.Marker, `"`, "'")
		}
		text, err := w.pipenvEntry(ctx, a.Requirement, fields)
		if err != nil {
			return err
		}
		text = quote(a.Name) + ": " + text
		siblings := filter(d.Requirements, func(r manifest.Requirement) bool { return r.Group == a.Group })
		if i := slices.IndexFunc(siblings, func(r manifest.Requirement) bool { return r.Name > a.Name }); i >= 0 {
			d.insert(d.lineStart(siblings[i].Span.Start), pipenvIndent+text+",\n")
		} else {
			d.insert(siblings[len(siblings)-1].Span.End, ",\n"+pipenvIndent+text)
		}
	}
	return nil
}

// pipenvIndent is the indentation of a package in Pipfile.lock.
const pipenvIndent = "        "

func (w *writer) pipenvEntry(ctx context.Context, r manifest.Requirement, fields map[string]any) (string, error) {
	hashes, err := w.hashes(ctx, r)
	if err != nil {
		return "", err
	}
	fields["hashes"], fields["version"] = hashes, "=="+w.version(r)
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(pipenvIndent, "    ")
	err = encoder.Encode(fields)
	return strings.TrimSpace(out.String()), err
}
