package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
)

const (
	maxHits      = 40
	linesOfMatch = 6
)

// search matches the masked text, so that it cannot be used to guess a secret.
func (c *Code) search(ctx context.Context, args arguments, semantic Finder) (Output, error) {
	query := strings.ToLower(strings.TrimSpace(args.Text))
	files, err := c.below(args.Path)
	if err != nil {
		return Output{}, err
	} else if query == "" {
		return Output{}, errors.New("give the text to find")
	}
	places := c.Find(ctx, files, query)
	if len(places) == 0 && semantic != nil && strings.Contains(query, " ") {
		if near, err := semantic(ctx, args.Text); err == nil && len(near) > 0 {
			out := c.hits(near)
			out.Text = "No line holds that text. Nearest in meaning:\n" + out.Text
			return out, nil
		}
	}
	return c.hits(places), context.Cause(ctx)
}

// Find gives the first lines of the files that hold any of some lower-case texts, in any letter case.
func (c *Code) Find(ctx context.Context, files []string, texts ...string) (places []audit.Read) {
	holds := func(text string) bool {
		text = strings.ToLower(text)
		return slices.ContainsFunc(texts, func(wanted string) bool { return strings.Contains(text, wanted) })
	}
	for _, name := range files {
		if len(places) > maxHits || ctx.Err() != nil {
			break
		}
		if plain, _ := c.plain(name); !holds(plain) {
			continue // most files need not be masked and kept
		}
		text, _ := c.Text(name)
		for i, line := range strings.Split(text, "\n") {
			if holds(line) {
				places = append(places, audit.Read{File: name, First: i + 1, Last: i + 1})
			}
		}
	}
	return places
}

func (c *Code) callers(_ context.Context, args arguments) (Output, error) {
	name := "." + strings.TrimSuffix(strings.TrimSpace(args.Name), "()")
	var places []audit.Read
	seen := map[audit.Read]bool{}
	add := func(file string, line int) {
		if place := (audit.Read{File: file, First: line, Last: line}); !seen[place] {
			seen[place], places = true, append(places, place)
		}
	}
	index := c.project.Index
	for _, m := range index.Modules() {
		for _, s := range m.Symbols() {
			if !strings.HasSuffix("."+m.Name+"."+s.Name, name) {
				continue
			}
			add(m.Path, s.Node.Line())
			for _, r := range append(index.Callers(s), index.References(s)...) {
				add(r.Module.Path, r.Node.Line())
			}
		}
	}
	if len(places) == 0 {
		return Output{}, fmt.Errorf("the repository defines no %.100q: try search", args.Name)
	}
	return c.hits(places), nil
}

// hits shows the first lines of each place that may be read.
func (c *Code) hits(places []audit.Read) (out Output) {
	var text strings.Builder
	for _, place := range places {
		if len(out.Reads) == maxHits || text.Len() > maxResultSize {
			text.WriteString("There are more: ask for less.\n")
			break
		}
		e, err := c.Excerpt(place.File, place.First, min(max(place.First, place.Last), place.First+linesOfMatch-1))
		if err != nil {
			continue
		}
		if len(out.Reads) == 0 || out.Reads[len(out.Reads)-1].File != e.File {
			text.WriteString(inert.Line(e.File) + "\n")
		}
		text.WriteString(e.body())
		out.Reads = append(out.Reads, e.Read)
	}
	if out.Text = text.String(); out.Text == "" {
		out.Text = "No matches."
	}
	return out
}
