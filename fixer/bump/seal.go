package bump

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/pelletier/go-toml/v2"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

type object = map[string]any

// refresh renews the hash of its manifest that a lock of Poetry, PDM or Pipenv
// holds. The recipes have changed over the years, so it uses whichever gives the old hash.
func (w *writer) refresh(d *document, earlier []audit.Edit) error {
	name, recipes := "pyproject.toml", poetryRecipes
	switch d.Kind {
	case manifest.PoetryLock:
	case manifest.PDMLock:
		recipes = pdmRecipes
	case manifest.PipfileLock:
		name, recipes = "Pipfile", pipenvRecipes
	default:
		return nil
	}
	name = path.Join(path.Dir(d.Path), name)
	edits := audit.ByPath(earlier)[name]
	seal := regexp.MustCompile(`(?:content[-_]hash\s*=\s*["'](?:sha256:)?|"sha256"\s*:\s*")([0-9a-f]{64})`).FindStringSubmatchIndex(d.source.Text)
	if len(edits) == 0 || seal == nil {
		return nil
	}
	before, after, err := w.versionsOf(name, edits)
	if err != nil {
		return err
	}
	span := audit.Span{Start: seal[2], End: seal[3]}
	i := slices.IndexFunc(recipes(before), func(content string) bool { return audit.Hash([]byte(content)) == d.at(span) })
	if i < 0 {
		return fmt.Errorf("it is out of date with %s already: lock the project first", name)
	}
	d.replace(span, audit.Hash([]byte(recipes(after)[i])))
	return nil
}

func (w *writer) versionsOf(name string, edits []audit.Edit) (before, after object, err error) {
	content, err := w.project.Snapshot.Read(name)
	if err != nil {
		return nil, nil, err
	}
	patched, err := audit.Apply(content, edits)
	if errors.Join(err, toml.Unmarshal([]byte(repo.Text(content)), &before), toml.Unmarshal([]byte(repo.Text(patched)), &after)) != nil {
		return nil, nil, fmt.Errorf("%s is not valid TOML", name)
	}
	return before, after, nil
}

func poetryRecipes(pyproject object) []string {
	var recipes []string
	for _, groups := range []object{sub(pyproject, "dependency-groups"), nil} {
		content := object{}
		if project := pick(sub(pyproject, "project"), "requires-python", "dependencies", "optional-dependencies"); len(project) > 0 {
			content["project"] = project
		}
		if len(groups) > 0 {
			content["dependency-groups"] = groups
		}
		poetry := pick(sub(pyproject, "tool", "poetry"), "dependencies", "source", "extras", "dev-dependencies", "group")
		content["tool"] = object{"poetry": poetry}
		recipes = append(recipes, dumps(content, " "))
	}
	legacy := object{"dependencies": nil, "source": nil, "extras": nil, "dev-dependencies": nil}
	maps.Copy(legacy, pick(sub(pyproject, "tool", "poetry"), "dependencies", "source", "extras", "dev-dependencies", "group"))
	return append(recipes, dumps(legacy, " "))
}

func pdmRecipes(pyproject object) []string {
	pdm, groups := sub(pyproject, "tool", "pdm"), object{}
	for _, table := range []object{sub(pyproject, "dependency-groups"), sub(pdm, "dev-dependencies")} {
		for name, members := range table {
			known, _ := groups[manifest.Normalise(name)].([]any)
			more, _ := members.([]any)
			groups[manifest.Normalise(name)] = slices.Concat(known, more)
		}
	}
	sources, _ := pdm["source"].([]any)
	content := object{"sources": sources, "dependencies": []any{}, "dev-dependencies": groups, "optional-dependencies": object{}, "requires-python": ""}
	maps.Copy(content, pick(sub(pyproject, "project"), "dependencies", "optional-dependencies", "requires-python"))
	older := maps.Clone(content)
	content["resolution"], older["overrides"] = sub(pdm, "resolution"), sub(pdm, "resolution", "overrides")
	return []string{dumps(content, " "), dumps(older, " ")}
}

func pipenvRecipes(pipfile object) []string {
	var recipes []string
	for _, spell := range []func(string) string{manifest.Normalise, strings.Clone} {
		content := object{"_meta": object{"sources": pipfile["source"], "requires": sub(pipfile, "requires")}, "default": object{}, "develop": object{}}
		for category := range pipfile {
			if manifest.IsPipfileCategory(category) {
				packages := object{}
				for name, constraint := range sub(pipfile, category) {
					packages[spell(name)] = constraint
				}
				switch category {
				case "packages":
					category = "default"
				case "dev-packages":
					category = "develop"
				}
				content[category] = packages
			}
		}
		recipes = append(recipes, dumps(content, ""))
	}
	return recipes
}

func sub(table object, keys ...string) object {
	for _, key := range keys {
		table, _ = table[key].(object)
	}
	return table
}

func pick(table object, keys ...string) object {
	picked := object{}
	maps.Copy(picked, table)
	maps.DeleteFunc(picked, func(key string, _ any) bool { return !slices.Contains(keys, key) })
	return picked
}

// dumps is Python's json.dumps with sorted keys, and gap after each comma and colon.
func dumps(value any, gap string) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		return asciiString(v)
	case []any:
		for _, item := range v {
			parts = append(parts, dumps(item, gap))
		}
		return "[" + strings.Join(parts, ","+gap) + "]"
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, asciiString(key)+":"+gap+dumps(v[key], gap))
		}
		return "{" + strings.Join(parts, ","+gap) + "}"
	}
	return fmt.Sprint(value)
}

func asciiString(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(quote(text))) {
		if unit < 0x80 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
