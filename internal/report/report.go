// Package report renders an audit's report and its live events. It is given
// masked values, treats all their text as foreign, and writes only where it is told.
package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"sentinel/audit"
)

// Format is one of the forms of a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	SARIF    Format = "sarif"
	Markdown Format = "markdown"
)

// ParseFormat reads a format's name in any letter case.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case Text, JSON, SARIF, Markdown:
		return format, nil
	}
	return "", fmt.Errorf("%q is not a format: use text, json, sarif or markdown", name)
}

// Options are what a format may need besides the report.
type Options struct {
	Rules   []audit.Rule // the catalogue
	Version string
	Colour  bool
	Width   int           // of the terminal; 100 if zero
	Brief   bool          // fold what would scroll the worst findings away
	Took    time.Duration // left out if zero
	Next    []string      // what the reader can do now
}

// Write renders the report.
func Write(w io.Writer, format Format, r audit.Report, options Options) error {
	out := bufio.NewWriter(w)
	var err error
	switch format {
	case JSON:
		err = writeJSON(out, withPaths(r))
	case SARIF:
		err = writeJSON(out, sarifLog(r, options))
	case Markdown:
		writeMarkdown(out, r)
	default:
		newTerminal(out, options).write(r)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// withPaths gives an empty path to each finding that has none, so that a reader can walk every finding's.
func withPaths(r audit.Report) audit.Report {
	r.Findings = slices.Clone(r.Findings)
	for i := range r.Findings {
		if r.Findings[i].Path == nil {
			r.Findings[i].Path = []audit.Hop{}
		}
	}
	return r
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
