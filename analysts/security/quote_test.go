package security

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheCacheHoldsNoLineOfCode(t *testing.T) {
	const secret = "q7Vd2mZx9LkP4tRw8NcB5hYs"
	files := map[string]string{"app.py": "from flask import request\nSECRET_KEY = '" + secret + "'\ndef show():\n    eval(request.args['a'])  # " + secret + "\n"}
	cache := t.TempDir()
	for _, run := range []string{"cold", "warm"} {
		found := Flow().Detect(t.Context(), open(t, files, cache)).Findings
		if len(found) != 2 || !strings.Contains(found[0].Evidence, secret) || !strings.HasPrefix(found[0].Evidence, "eval(") {
			t.Fatalf("%s: found %+v", run, found)
		}
	}
	_ = filepath.WalkDir(cache, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), secret) {
			t.Errorf("the secret is in %s", path)
		}
		return nil
	})
}
