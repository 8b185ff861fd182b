package security

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/repo"
	"sentinel/internal/saved"
)

// apiDocuments lists the files that may be OpenAPI documents, from which Connexion takes its routes.
func apiDocuments(snapshot *repo.Snapshot) (files []repo.File) {
	for _, file := range snapshot.Files() {
		if naming.Among(path.Ext(file.Path), ".yml .yaml .json") && file.Size <= repo.MaxSourceSize && !repo.IsTest(file.Path) {
			if content, _ := snapshot.Read(file.Path); strings.Contains(saved.Open(content).Text, "operationId") {
				files = append(files, file)
			}
		}
	}
	return files
}

var namesFunction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`operationId["']?\s*:\s*["']?\w+\.`)
})

type (
	apiOperation struct {
		ID                string `yaml:"operationId"`
		Controller        string `yaml:"x-openapi-router-controller"`
		SwaggerController string `yaml:"x-swagger-router-controller"`
		Parameters        []apiParameter
		Body              struct {
			Name string `yaml:"x-body-name"`
		} `yaml:"requestBody"`
	}
	apiParameter struct {
		Name, In string
		Inline   apiSchema `yaml:",inline"`
		Schema   apiSchema
	}
	apiSchema struct {
		Type any
		Enum []any
	}
)

// operations reads the routes of the OpenAPI documents. One that cannot be read has none, as it would for the application.
func operations(snapshot *repo.Snapshot) (all []flow.Operation) {
	for _, file := range apiDocuments(snapshot) {
		content, _ := snapshot.Read(file.Path)
		text := repo.Text(content)
		if !strings.Contains(text, "-router-controller") && !namesFunction().MatchString(text) {
			continue
		}
		var document struct {
			Paths map[string]map[string]yaml.Node
		}
		_ = yaml.Unmarshal([]byte(text), &document)
		for _, route := range slices.Sorted(maps.Keys(document.Paths)) {
			all = append(all, operationsAt(route, document.Paths[route])...)
		}
	}
	return all
}

func operationsAt(route string, item map[string]yaml.Node) (all []flow.Operation) {
	var shared []apiParameter
	parameters := item["parameters"]
	_ = parameters.Decode(&shared)
	for _, method := range []string{"get", "post", "put", "patch", "delete"} {
		var o apiOperation
		node := item[method]
		_ = node.Decode(&o)
		dotted := strings.TrimPrefix(cmp.Or(o.Controller, o.SwaggerController)+"."+o.ID, ".")
		dot := strings.LastIndex(dotted, ".")
		if dot < 0 {
			continue
		}
		found := flow.Operation{
			Module: dotted[:dot], Function: dotted[dot+1:], Path: route,
			Harmless: []string{"user", "token_info"}, Bodies: []string{cmp.Or(o.Body.Name, "body")},
		}
		for _, p := range slices.Concat(shared, o.Parameters) {
			found.Harmless = slices.DeleteFunc(found.Harmless, func(name string) bool { return name == p.Name })
			if p.In == "body" {
				found.Bodies = append(found.Bodies, p.Name)
			} else if p.Inline.isHarmless() || p.Schema.isHarmless() {
				found.Harmless = append(found.Harmless, p.Name)
			}
		}
		all = append(all, found)
	}
	return all
}

func (s apiSchema) isHarmless() bool {
	name, _ := s.Type.(string)
	return s.Enum != nil || naming.Among(name, "integer number boolean")
}
