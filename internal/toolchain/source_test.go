package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
)

func TestSourceIsTheNewestThatFitsAndMatchesItsHash(t *testing.T) {
	links := t.TempDir()
	for _, name := range []string{"My_Pkg-1.9.tar.gz", "my-pkg-1.10.zip", "my-pkg-2.0rc1.tar.gz", "my-pkg-extra-9.tar.gz", "my_pkg-3-py3-none-any.whl"} {
		if err := os.WriteFile(filepath.Join(links, name), []byte(name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("UV_FIND_LINKS", links)
	t.Setenv("PIP_NO_INDEX", "yes")
	tools := New(t.TempDir(), false)
	for text, want := range map[string]string{"my-pkg": "my-pkg-1.10.zip", "my-pkg<1.10": "My_Pkg-1.9.tar.gz", "my-pkg==2.0rc1": "my-pkg-2.0rc1.tar.gz", "my-pkg>5": ""} {
		r, _ := manifest.ParseRequirement(text)
		if got, err := tools.Source(t.Context(), r, Interpreter{Minor: 11}); string(got.Archive) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", text, got.Archive, err)
		}
	}
	r := manifest.Requirement{Name: "my-pkg", Hashes: []string{"sha256:" + audit.Hash(nil)}}
	if _, err := tools.Source(t.Context(), r, Interpreter{Minor: 11}); err == nil || !strings.Contains(err.Error(), "does not match its hash") {
		t.Errorf("got %v", err)
	}
}

func TestEachInstallerGetsTheOthersIndex(t *testing.T) {
	t.Setenv("SSL_CERT_FILE", "")
	t.Setenv("UV_DEFAULT_INDEX", "")
	env := indexes{pip: map[string]string{"index-url": "https://pip.test", "cert": "/ca.pem"}}.forUV()
	if !slices.Contains(env, "UV_DEFAULT_INDEX=https://pip.test") || !slices.Contains(env, "SSL_CERT_FILE=/ca.pem") {
		t.Errorf("uv gets %v", env)
	}
	if env := (indexes{uv: "https://uv.test"}).forPip(); !slices.Equal(env, []string{"PIP_INDEX_URL=https://uv.test"}) {
		t.Errorf("pip gets %v", env)
	}
}
