package ci

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxCombinations bounds the runs of one matrix that are followed.
const maxCombinations = 48

// combinations lists a matrix's runs, each by dotted name. There is always one.
func combinations(matrix *yaml.Node) []map[string]string {
	runs, axes := []map[string]string{{}}, map[string]bool{}
	extra := map[string][]*yaml.Node{}
	for pair := range slices.Chunk(matrix.Content, 2) {
		name := pair[0].Value
		if len(pair) < 2 || len(pair[1].Content) == 0 {
			continue
		} else if name == "include" || name == "exclude" {
			extra[name] = pair[1].Content[:min(len(pair[1].Content), maxCombinations)]
			continue
		}
		var wider []map[string]string
		for _, run := range runs {
			for _, value := range pair[1].Content[:min(len(pair[1].Content), maxCombinations-len(wider))] {
				wider = append(wider, flatten(maps.Clone(run), name, value))
			}
		}
		if runs, axes[name] = wider, true; len(axes) == 8 {
			break
		}
	}
	agrees := func(run, entry map[string]string) bool {
		for name, value := range entry {
			if axis, _, _ := strings.Cut(name, "."); axes[axis] && run[name] != value {
				return false
			}
		}
		return len(axes) > 0
	}
	for _, node := range extra["exclude"] {
		entry := flatten(map[string]string{}, "", node)
		runs = slices.DeleteFunc(runs, func(run map[string]string) bool { return agrees(run, entry) })
	}
	var added []map[string]string
	for _, node := range extra["include"] {
		entry, joined := flatten(map[string]string{}, "", node), false
		for _, run := range runs {
			if agrees(run, entry) {
				maps.Copy(run, entry)
				joined = true
			}
		}
		if !joined {
			added = append(added, entry)
		}
	}
	if len(axes) == 0 && len(added) > 0 {
		return added
	}
	return append(runs, added...)
}

func flatten(into map[string]string, name string, node *yaml.Node) map[string]string {
	if node.Kind != yaml.MappingNode {
		into[name] = node.Value
		return into
	}
	for pair := range slices.Chunk(node.Content[:min(len(node.Content), 64)], 2) {
		flatten(into, strings.TrimPrefix(name+"."+pair[0].Value, "."), pair[1])
	}
	return into
}
