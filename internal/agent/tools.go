package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
)

// Tool is something that a model may ask for. None changes anything.
type Tool struct {
	llm.Tool
	Run func(ctx context.Context, arguments []byte) (Output, error)
}

// Output is a tool's result, with the lines that it shows.
type Output struct {
	Text  string
	Reads []audit.Read
}

// Finder gives the places that match a query, best first.
type Finder func(ctx context.Context, query string) ([]audit.Read, error)

// arguments are those of every tool.
type arguments struct {
	Path, Text, Name, Pattern string
	StartLine                 json.Number `json:"start_line"`
	EndLine                   json.Number `json:"end_line"`
}

// tool declares a tool. Its first parameter is required, and those that end in "_line" are numbers.
func tool(name, description string, run func(context.Context, arguments) (Output, error), parameters ...string) Tool {
	properties := map[string]any{}
	for _, p := range parameters {
		properties[p] = map[string]string{"type": "string"}
		if strings.HasSuffix(p, "_line") {
			properties[p] = map[string]string{"type": "integer"}
		}
	}
	schema, _ := json.Marshal(map[string]any{"type": "object", "properties": properties, "required": parameters[:1]})
	return Tool{llm.Tool{Name: name, Description: description, Parameters: schema}, func(ctx context.Context, encoded []byte) (Output, error) {
		var args arguments
		if json.Unmarshal(encoded, &args) != nil {
			return Output{}, fmt.Errorf("the arguments must be a JSON object of this form: %s", schema)
		}
		return run(ctx, args)
	}}
}

// Tools returns those that every analyst has. Search falls back on semantic, if it is not nil.
func (c *Code) Tools(semantic Finder) []Tool {
	return []Tool{
		tool("list_files", `Lists the files below a folder; "." is the repository.`, c.list, "path"),
		tool("read_file", "Shows a file's lines, about 200 at a time.", c.read, "path", "start_line", "end_line"),
		tool("search", "Finds the lines that hold a text, in any letter case. It is no regular expression. A path limits it to a folder or file.",
			func(ctx context.Context, args arguments) (Output, error) { return c.search(ctx, args, semantic) }, "text", "path"),
		tool("callers", "Finds where a function, class or Class.method is defined, and where it is called or named.", c.callers, "name"),
	}
}

// Semgrep returns the tool that runs a pattern of the model's own.
func (c *Code) Semgrep(find Finder) Tool {
	return tool("semgrep", "Finds the Python code that matches a semgrep pattern, such as $M.objects.get(pk=$ID).",
		func(ctx context.Context, args arguments) (Output, error) {
			places, err := find(ctx, args.Pattern)
			return c.hits(places), err
		}, "pattern")
}

// CleanPath reads a path as models write it. What leaves the repository still does, and so names no file.
func CleanPath(name string) string { return path.Clean(strings.TrimSpace(name)) }

func (c *Code) read(_ context.Context, args arguments) (Output, error) {
	first, _ := args.StartLine.Int64()
	last, _ := args.EndLine.Int64()
	if last <= 0 {
		last = max(first, 1) + 199
	}
	e, err := c.Excerpt(CleanPath(args.Path), int(first), int(last))
	return Output{e.Numbered(), []audit.Read{e.Read}}, err
}

func (c *Code) below(folder string) ([]string, error) {
	folder = CleanPath(folder)
	files := slices.DeleteFunc(slices.Clone(c.files), func(name string) bool {
		return folder != "." && name != folder && !strings.HasPrefix(name, folder+"/")
	})
	if len(files) == 0 {
		return nil, fmt.Errorf(`there are no files below %.200q: the repository is "."`, folder)
	}
	return files, nil
}

const maxListed = 150

// list shows only a folder's own entries when it has too many files below it.
func (c *Code) list(_ context.Context, args arguments) (Output, error) {
	entries, err := c.below(args.Path)
	if len(entries) > maxListed {
		prefix := strings.TrimPrefix(CleanPath(args.Path)+"/", "./")
		for i, name := range entries {
			if sub, _, deeper := strings.Cut(name[len(prefix):], "/"); deeper {
				entries[i] = prefix + sub + "/"
			}
		}
		entries = slices.Compact(entries)
	}
	var out strings.Builder
	for i, name := range entries {
		if i == maxListed || out.Len() > maxResultSize {
			fmt.Fprintf(&out, "and %d more\n", len(entries)-i)
			break
		}
		out.WriteString(inert.Line(name) + "\n")
	}
	return Output{Text: out.String()}, err
}
