// Package policy reads the guard's files: osentinel.yaml, workflows and rubrics.
// It touches only the files that it is given and those that they name.
package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"sentinel/internal/inert"
)

// The limits on one file. Nodes are counted with aliases expanded, and a long text as several.
const (
	maxFileSize = 1 << 20
	maxNodes    = 200_000
	maxPatterns = 2000
	maxDepth    = 32
	bytesANode  = 16
)

// Place is where something was written. Line is zero for a whole file or a variable.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Errorf returns an error that starts with the place.
func (p Place) Errorf(format string, args ...any) error {
	return errors.New(inert.Line(p.String() + ": " + fmt.Sprintf(format, args...)))
}

// Raw is YAML whose form depends on other settings.
type Raw struct {
	node *yaml.Node
	file string
}

// fromVariable is the Line of a node that a variable set. Its HeadComment names the variable.
const fromVariable = -1

func (r Raw) at() Place {
	if r.node.Line == fromVariable {
		return Place{File: r.node.HeadComment}
	}
	return Place{r.file, r.node.Line}
}

func (r Raw) child(node *yaml.Node) Raw {
	for node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Raw{node, r.file}
}

func (r Raw) is(kind yaml.Kind) bool { return !r.empty() && r.node.Kind == kind }

func (r Raw) empty() bool { return r.node == nil || r.node.ShortTag() == "!!null" }

// get returns a mapping's value for a key, or an empty Raw.
func (r Raw) get(key string) Raw {
	if r.is(yaml.MappingNode) {
		for k, value := range r.pairs() {
			if normalKey(k.node.Value) == key {
				return value
			}
		}
	}
	return Raw{file: r.file}
}

// pairs yields a mapping's keys and values, and then those merged in with "<<".
func (r Raw) pairs() func(yield func(key, value Raw) bool) {
	return func(yield func(key, value Raw) bool) {
		own := map[string]bool{}
		for queue := []Raw{r}; len(queue) > 0; queue = queue[1:] {
			for i, content := 0, queue[0].node.Content; i+1 < len(content); i += 2 {
				key, value := r.child(content[i]), r.child(content[i+1])
				if key.node.ShortTag() == "!!merge" {
					queue = append(queue, value.items()...)
				} else if (queue[0] == r || !own[key.node.Value]) && !yield(key, value) {
					return
				}
				own[key.node.Value] = true
			}
		}
	}
}

// items reads a lone value as a list of one, and skips empty entries.
func (r Raw) items() (items []Raw) {
	if !r.is(yaml.SequenceNode) {
		return []Raw{r}
	}
	for _, node := range r.node.Content {
		if item := r.child(node); !item.empty() {
			items = append(items, item)
		}
	}
	return items
}

func readFile(path string) (Raw, error) {
	file, err := os.Open(path)
	if err != nil {
		return Raw{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return Raw{}, err
	}
	return parse(path, content)
}

func parse(name string, content []byte) (Raw, error) {
	whole := Place{File: name}
	if len(content) > maxFileSize {
		return Raw{}, whole.Errorf("the file is larger than 1 MB: shorten it")
	}
	root := Raw{file: name}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root.empty():
			return Raw{}, whole.Errorf("the file is empty: write a policy in it")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return Raw{}, syntaxError(name, content)
		case document.Content[0].ShortTag() == "!!null":
		case !root.empty():
			return Raw{}, Place{name, document.Line}.Errorf("a second YAML document starts here: join the two, or give each a file")
		case size(document.Content[0], maxDepth, maxNodes) > maxNodes:
			return Raw{}, whole.Errorf("the file nests deeper than %d levels or expands to over %d values: simplify it", maxDepth, maxNodes)
		default:
			root.node = document.Content[0]
		}
	}
}

// size counts nodes, and gives up above limit. Nesting past depth counts as too many.
func size(node *yaml.Node, depth, limit int) int {
	if depth == 0 {
		return limit + 1
	}
	if node.Kind == yaml.AliasNode {
		return size(node.Alias, depth-1, limit)
	}
	count := 1 + len(node.Value)/bytesANode
	for _, child := range node.Content {
		if count += size(child, depth-1, limit-count); count > limit {
			break
		}
	}
	return count
}

// syntaxError finds the first line by which the content fails as the whole does.
// The library's own number is that of the enclosing block, or none.
func syntaxError(name string, content []byte) error {
	position := regexp.MustCompile(`^(yaml: )?(line \d+: )?`)
	fault := func(content []byte) string {
		for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return position.ReplaceAllString(err.Error(), "")
			}
		}
	}
	whole, lines := fault(content), bytes.SplitAfter(content, []byte("\n"))
	line := sort.Search(len(lines)-1, func(i int) bool { return fault(bytes.Join(lines[:i+1], nil)) == whole })
	switch near := string(bytes.Join(lines[max(0, line-1):line+1], nil)); {
	case strings.Contains(whole, "UTF-8"):
		whole += ": save the file as UTF-8"
	case strings.Contains(near, "\t"):
		whole += ": indent with spaces, not tabs"
	case strings.Contains(near, "\u00a0"):
		whole += ": replace the no-break space, here or on the line above, with a plain one"
	case strings.Contains(near, "```"):
		whole += ": remove the Markdown fence"
	}
	return Place{name, line + 1}.Errorf("this is not valid YAML: %s", whole)
}
