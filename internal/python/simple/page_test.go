package simple_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"sentinel/internal/python/simple"
)

func pages() []string {
	hash := strings.Repeat("ab", 32)
	return []string{
		`<A HREF='../f/My.Pkg-1.0.tar.gz#sha256=` + hash + `' data-requires-python=">= 3.8,&lt;4" data-yanked>x</a>
		<a href="other-1.0.tar.gz"></a><a href="file:///my_pkg-2.0.tar.gz"></a><a href="my_pkg-1.0-py2.7.egg"></a>`,
		`<base href=/simple/f/><a href=My.Pkg-1.0.tar.gz#sha256=` + hash + ` data-requires-python=&gt;=3.8,&lt;4 data-yanked>x</a>`,
		`{"files": [{"url": "../f/My.Pkg-1.0.tar.gz", "hashes": {"sha256": "` + hash + `"}, "requires-python": ">=3.8, <4", "yanked": "why"}]}`,
	}
}

func base() *url.URL {
	return &url.URL{Scheme: "https", User: url.User("token"), Host: "index.example", Path: "/simple/my-pkg/"}
}

func TestBothFormsOfPage(t *testing.T) {
	for _, page := range pages() {
		files := simple.ParsePage("my-pkg", []byte(page), base())
		want := "[{My.Pkg-1.0.tar.gz 1.0 https://token@index.example/simple/f/My.Pkg-1.0.tar.gz " + strings.Repeat("ab", 32) + " >=3.8,<4  0 true}]"
		if got := fmt.Sprint(files); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func FuzzParsePage(f *testing.F) {
	for _, page := range pages() {
		f.Add(page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		for _, file := range simple.ParsePage("my-pkg", []byte(page), base()) {
			if strings.ContainsAny(file.Name+file.Version+file.SHA256+file.Uploaded+file.RequiresPython, "\"\n\\ ") {
				t.Errorf("%+v is not safe to write into a lock", file)
			}
		}
	})
}
