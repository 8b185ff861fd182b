// Package notebook reads the Python code of a Jupyter notebook. It touches nothing but its input.
package notebook

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// MaxSize is the size of the largest notebook that is read, outputs included.
const MaxSize = 64 << 20

// escape matches a line that IPython runs itself: a magic, a shell command, the assignment of either, or a call for help.
var escape = regexp.MustCompile(`^([ \t]*)(?:(?:[\w, ]+=\s*)?(?:%[a-zA-Z%]|![^=])|\??[\w.]+\?{1,2}\s*$|\?)`)

// cell is a code cell's lines, and the line of the file that holds the first.
type cell struct {
	line  int
	lines []string
}

// Code returns the code cells as one Python file. In a notebook as Jupyter saves it, each
// line of code keeps the number of the file's line that holds it. A notebook of another
// language has no code, and nor has a cell that does not parse, since it cannot run.
func Code(content []byte) ([]byte, error) {
	text := repo.Text(content)
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if !gjson.Valid(text) {
		return nil, errors.New("not valid JSON: open and save it in Jupyter")
	}
	for _, language := range gjson.GetMany(text, "metadata.language_info.name", "metadata.kernelspec.language") {
		if name := strings.ToLower(language.Str); name != "" && !strings.Contains(name, "py") {
			return nil, nil
		}
	}
	var code bytes.Buffer
	written := 0
	for _, c := range cells(text) {
		lines := strings.TrimRight(strings.Join(c.lines, ""), "\n") + "\n"
		if !parses(lines) {
			if lines = c.python(); !parses(lines) {
				continue
			}
		}
		gap := max(c.line-1-written, 0)
		code.WriteString(strings.Repeat("\n", gap) + lines)
		written += gap + strings.Count(lines, "\n")
	}
	return code.Bytes(), nil
}

func parses(code string) bool {
	_, err := syntax.Parse([]byte(code))
	return err == nil
}

func cells(text string) (all []cell) {
	list, field := gjson.Get(text, "cells"), "source"
	if !list.Exists() {
		list, field = gjson.Get(text, "worksheets.0.cells"), "input" // format 3
	}
	line, counted := 1, 0
	for _, c := range list.ForEach {
		source := c.Get(field)
		if c.Get("cell_type").Str != "code" || source.Index < counted {
			continue
		}
		var whole strings.Builder
		for _, part := range source.Array() {
			whole.WriteString(part.Str)
		}
		start := source.Index + max(strings.IndexByte(source.Raw, '"'), 0)
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		all = append(all, cell{line, slices.Collect(strings.Lines(whole.String()))})
	}
	return all
}

// python returns the cell with `pass` in the place of what is not Python, line for line.
func (c cell) python() string {
	var out strings.Builder
	foreign, continued := false, false
	for i, line := range c.lines {
		line = strings.TrimRight(line, "\r\n")
		if magic, ok := strings.CutPrefix(line, "%%"); ok && i == 0 {
			name, _, _ := strings.Cut(magic, " ")
			foreign = !slices.Contains([]string{"time", "timeit", "capture", "prun", "debug", "writefile", "python", "python3"}, name)
		}
		match := escape.FindStringSubmatch(line)
		switch {
		case foreign || continued:
		case match != nil:
			out.WriteString(match[1] + "pass")
		default:
			out.WriteString(line)
		}
		continued = (continued || match != nil) && strings.HasSuffix(line, `\`)
		out.WriteByte('\n')
	}
	return out.String()
}
