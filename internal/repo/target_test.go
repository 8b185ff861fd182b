package repo

import (
	"regexp"
	"strings"
	"testing"
)

const github = "https://github.com"

func TestTargetsAsPeoplePasteThem(t *testing.T) {
	for text, branch := range map[string]string{
		"acme/shop":                                    "",
		" https://github.com/acme/shop\n":              "",
		"https://GitHub.com/acme/shop.git":             "",
		"https://www.github.com/acme/shop/":            "",
		"http://github.com/acme/shop?tab=readme#usage": "",
		"github.com/acme/shop":                         "",
		"git@github.com:acme/shop.git":                 "",
		"ssh://git@github.com/acme/shop.git":           "",
		"https://github.com/acme/shop/tree/release/1":  "release/1",
		"https://github.com/acme/shop/tree/a%23b/":     "a#b",
	} {
		target, err := ParseTarget(text, "", github)
		if err != nil || target.URL() != "https://github.com/acme/shop.git" || target.Branch != branch {
			t.Errorf("%q gives %+v, %v", text, target, err)
		}
	}
}

func TestHostileTargetsAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "shop", "ext::sh -c id", "ext::a/b", "file:///etc/passwd", "file://github.com/a/b", "/acme/shop", "../shop",
		"https://gitlab.example/acme/shop", "gitlab.example/acme/shop", "https://github.com.evil.example/acme/shop",
		"https://github.com@evil.example/acme/shop", "https://user:hunter2@github.com/acme/shop", "https://github.com:444/acme/shop",
		"git@evil.example:acme/shop", "--upload-pack=id/x", "-acme/shop", "acme/..", "acme/sh op", "acme/shop;id", "acme/.git",
		"https://github.com/acme/shop/tree/--upload-pack=id", "https://github.com/acme/shop/pull/1", strings.Repeat("a", 5000) + "/b",
	} {
		if target, err := ParseTarget(text, "", github); err == nil {
			t.Errorf("%q gives %+v", text, target)
		} else if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error repeats a password: %v", err)
		}
	}
	for _, branch := range []string{"-b", "--force", "a..b", "a b", "a\nb", "a:b", "a.lock", "/a", "a//b", "a/.b", "@{1}", "a*"} {
		if _, err := ParseTarget("acme/shop", branch, github); err == nil {
			t.Errorf("branch %q is accepted", branch)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	f.Add("https://github.com/acme/shop/tree/main")
	f.Add("git@github.com:acme/shop.git")
	safe := regexp.MustCompile(`^https://github\.com/[\w.][\w.-]*/[\w.-]+\.git$`)
	f.Fuzz(func(t *testing.T, text string) {
		target, err := ParseTarget(text, "", github)
		if err == nil && (!safe.MatchString(target.URL()) || strings.HasPrefix(target.Branch, "-")) {
			t.Fatalf("%q gives %+v", text, target)
		}
	})
}
