package notebook

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func saved(language string, sources ...string) []byte {
	cells := []any{map[string]any{"cell_type": "markdown", "source": []string{"hidden()\n"}}}
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "source": slices.Collect(strings.Lines(source))})
	}
	content, _ := json.MarshalIndent(map[string]any{"cells": cells, "metadata": map[string]any{"kernelspec": map[string]string{"language": language}}}, "", " ")
	return content
}

func TestCodeKeepsItsLines(t *testing.T) {
	content := saved("python", "%pip install \\\n  hidden\nfirst()", "%%bash\nhidden", "for x in y:\n    out = !hidden\n    second()\n",
		"hidden(", "%%time\nthird(a\n  % b)", "hidden?", "pip install hidden")
	for _, file := range []string{string(content), "\ufeff" + strings.ReplaceAll(string(content), "\n", "\r\n")} {
		code, err := Code([]byte(file))
		if err != nil || strings.Contains(string(code), "hidden") || !parses(string(code)) {
			t.Fatalf("%v\n%s", err, code)
		}
		for _, call := range []string{"first(", "second(", "third("} {
			inFile, _, _ := strings.Cut(file, call)
			if inCode, _, found := strings.Cut(string(code), call); !found || strings.Count(inCode, "\n") != strings.Count(inFile, "\n") {
				t.Errorf("%s has moved:\n%s", call, code)
			}
		}
	}
}

func TestOtherFiles(t *testing.T) {
	if code, err := Code(saved("R", "x")); len(code) > 0 || err != nil {
		t.Errorf("an R notebook gives %q, %v", code, err)
	}
	if _, err := Code([]byte(`{"cells": [`)); err == nil {
		t.Error("a cut-off notebook gives no error")
	}
}

func FuzzCode(f *testing.F) {
	f.Add(saved("python", "%%time\nx = !ls \\\n a\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if code, _ := Code(content); len(code) > 8*len(content) {
			t.Errorf("%d bytes of code", len(code))
		}
	})
}
