package policy

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// nemo finds the engine's server or folder.
func (r *reader) nemo(e *Engine) {
	n, folder := &e.NeMo, e.NeMo.Path
	if folder.empty() {
		folder = e.source()
	}
	if folder.is(yaml.ScalarNode) {
		n.Folder = relative(folder.file, folder.node.Value)
	}
	switch address, err := url.Parse(n.URL); {
	case n.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		r.fail(e.At, "nemo.url is not an http or https URL: write it as in http://127.0.0.1:8000")
	case n.URL != "":
	case n.Folder == "":
		r.fail(e.At, "the nemo engine needs `policy: ./folder` with a NeMo configuration, or nemo.url")
	default:
		r.nemoFolder(folder.at(), n)
	}
}

// nemoFolder only warns of a missing folder, which may be mounted where the guard is served.
func (r *reader) nemoFolder(at Place, n *NeMoSettings) {
	if name := filepath.Base(n.Folder); name == "config.yml" || name == "config.yaml" {
		n.Folder = filepath.Dir(n.Folder)
	}
	if _, err := os.ReadDir(n.Folder); err != nil {
		r.warn(at, "the folder %s cannot be read, so serve and eval will not start: put NeMo's config.yml and .co files there", n.Folder)
	}
	if slices.Contains(n.Rails, "input") && !slices.Contains(n.Rails, "dialog") && hasDialog(os.DirFS(n.Folder)) {
		n.Rails = slices.Concat(n.Rails, []string{"dialog"})
	}
}

// hasDialog reports whether Colang files define a user's intent, which is what turns NeMo's dialog rails on.
func hasDialog(folder fs.FS) (found bool) {
	intent := regexp.MustCompile(`(?m)^\x{feff}?define user `)
	_ = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(name) == ".co" {
			content, _ := fs.ReadFile(folder, name) // NeMo reports what cannot be read
			found = found || intent.Match(content)
		}
		return nil
	})
	return found
}
