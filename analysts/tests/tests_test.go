package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/project/projecttest"
)

func detect(t *testing.T, files map[string]string) ([]string, audit.Check) {
	t.Helper()
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, "...", "a = 1; return a")
	}
	p := projecttest.Open(t, files)
	result := Detector{}.Detect(t.Context(), p)
	var names []string
	for _, f := range result.Findings {
		names = append(names, f.Symbol)
	}
	return names, result.Check
}

func TestWhatTestsReachIsLeftOut(t *testing.T) {
	got, check := detect(t, map[string]string{
		"src/shop/__init__.py": "",
		"src/shop/cart.py": `
import json
from flask import Flask
app = Flask(__name__)
def total(cart):
    cart.weigh(); return _round(1)
def _round(n): ...
def mocked(): ...
def forgotten(): ...
def trivial(): return 1
def refund(n):
    if n: return 1
    elif n is None: return 2
class Cart:
    def __len__(self): ...
    def weigh(self): ...
    def empty(self): ...
class Encoder(json.JSONEncoder):
    def default(self, o): ...
@app.get("/carts/<id>")
def show(id): ...
@app.get("/admin")
def admin(): ...
if __name__ == "__main__":
    forgotten()
`,
		"scripts/release.py": "def release(): ...\n",
		"tests/test_cart.py": `
from shop import cart as c
def test_total(client, patch):
    patch("shop.cart.mocked"); client.get(f"/carts/{1}")
    assert c.total(c.Cart()) and c.Encoder
`,
	})
	if diff := cmp.Diff([]string{"refund", "forgotten", "Cart.empty", "admin"}, got); diff != "" {
		t.Error(diff)
	}
	if check.Reason != "tests may reach 7 of 11 functions, going by names; this is not coverage" {
		t.Errorf("check is %+v", check)
	}
}

func TestARepositoryWithNoTestsIsSummarised(t *testing.T) {
	var source strings.Builder
	for i := range 50 {
		fmt.Fprintf(&source, "def f%d(): ...\n", i)
	}
	got, check := detect(t, map[string]string{"a.py": source.String()})
	if len(got) != reported || check.Reason != "the repository has no tests" {
		t.Errorf("got %v and %+v", got, check)
	}
}

func TestWhatIsCalledWithoutBeingNamedIsLeftOut(t *testing.T) {
	got, _ := detect(t, map[string]string{
		"dav/__init__.py": "def __getattr__(name): ...\n",
		"dav/app.py": `
class Get:
    def do_GET(self): ...
class App(Get):
    def serve(self, verb): return getattr(self, "do_" + verb)()
class Finder:
    def find_spec(self, name): ...
def shown(): ...
def forgotten(): ...
`,
		"dav/templates/page.html": "forgotten {{ helpers.shown(1) }}",
		"contrib/dump.py":         "def main(): ...\n",
		"runtests.py":             "def run(): ...\n",
		"tests/test_app.py":       "from dav.app import App, Finder\nApp().serve('GET'); Finder()\n",
	})
	if diff := cmp.Diff([]string{"forgotten"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsNamedInTextIsLeftOut(t *testing.T) {
	got, _ := detect(t, map[string]string{
		"bottle.py":        "def static_file(): ...\ndef cookie_decode(): ...\n",
		"shop/settings.py": "CSRF_FAILURE_VIEW = 'shop.views.csrf_failure'\n",
		"shop/cli.py":      "def main(): ...\n",
		"shop/views.py": `
__all__ = ["not_named"]
def csrf_failure(): ...
def generate():
    "not_named() is only mentioned."
    return "x = joined(y)"
def joined(): ...
def shown():
    ">>> shown()"
    ...
def in_template(): ...
def not_named(): ...
@router.get("/feed", name="articles:mine")
def feed(): ...
if WINDOWS:
    def colour(): ...
`,
		"tasks.py": "def release(): ...\n",
		"tests/test_all.py": `
import bottle
from bottle import static_file
from shop.views import generate
bottle.cookie_decode(); generate(); url_for("articles:mine"); render("{{ in_template() }}"); run(["shop", "-h"])
`,
	})
	if diff := cmp.Diff([]string{"not_named"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyBrokenFilesThatWouldRunMakeTheCheckPartial(t *testing.T) {
	for file, want := range map[string]audit.Status{"tests/hooks/pre.py": audit.OK, "tests/test_a.py": audit.Partial, "a.py": audit.Partial} {
		if _, check := detect(t, map[string]string{file: "{% if x %}\nexit(\n"}); check.Status != want {
			t.Errorf("%s: %+v", file, check)
		}
	}
}
