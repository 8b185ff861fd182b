package security

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/internal/config"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/flow/model"
)

//go:embed models/*.yml
var modelFiles embed.FS

var builtIn = sync.OnceValues(func() ([]model.Library, error) {
	paths, _ := fs.Glob(modelFiles, "models/*.yml")
	libraries := make([]model.Library, len(paths))
	for i, path := range paths {
		content, _ := modelFiles.ReadFile(path)
		var err error
		if libraries[i], err = model.Parse(content); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return libraries, nil
})

var builtInModel = sync.OnceValues(func() (*flow.Model, error) { return compile(rules.All(), config.Libraries{}) })

// modelFor returns the model for a repository with these libraries of its own.
func modelFor(own config.Libraries) (*flow.Model, error) {
	if len(own.Sources)+len(own.Sinks)+len(own.Sanitisers) == 0 {
		return builtInModel()
	}
	return compile(rules.All(), own)
}

// compile joins the built-in models of libraries and a repository's own.
func compile(all []*rule.Rule, own config.Libraries) (*flow.Model, error) {
	libraries, err := builtIn()
	if err != nil {
		return nil, err
	}
	var following []flow.Rule
	for _, r := range all {
		if r.Reaches != "" {
			following = append(following, r.Flow)
		}
	}
	if err := own.Check(); err != nil {
		return nil, fmt.Errorf("libraries in %s: %w", config.RepoFile, err)
	}
	compiled, err := flow.Compile(following, append(libraries[:len(libraries):len(libraries)], ownLibrary(own))...)
	if err != nil {
		return nil, fmt.Errorf("libraries in %s: %w", config.RepoFile, err)
	}
	return compiled, nil
}

func ownLibrary(own config.Libraries) model.Library {
	var l model.Library
	for _, s := range own.Sources {
		l.Sources = append(l.Sources, model.Source{Name: modelName(s.Name)})
	}
	for _, s := range own.Sinks {
		l.Sinks = append(l.Sinks, model.Sink{Name: modelName(s.Name), Rule: strings.ToLower(s.Rule), Args: strings.Join(s.Args, " ")})
	}
	for _, s := range own.Sanitisers {
		l.Sanitisers = append(l.Sanitisers, model.Sanitiser{Name: modelName(s.Name), Rules: strings.ToLower(strings.Join(s.Rules, " "))})
	}
	return l
}

// modelName drops the brackets that people write after a call, and knows a lone name for a builtin.
func modelName(name string) string {
	if name = strings.ReplaceAll(strings.TrimSpace(name), "()", ""); !strings.Contains(name, ".") {
		return "builtins." + name
	}
	return name
}
