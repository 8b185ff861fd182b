package semantic_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sentinel/internal/project/projecttest"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// ask checks each `ask(expression, "answer")` of a module.
func ask(t *testing.T, source string, answer func(semantic.Reader, *index.Module, syntax.Node) any) {
	t.Helper()
	p := projecttest.Open(t, map[string]string{
		"app.py":        source,
		"extensions.py": "import flask_sqlalchemy, os as system\ndb = flask_sqlalchemy.SQLAlchemy()\nPREFIX = '/api'\nclass Base:\n  SIZE = 2 * 512\n",
	})
	m, asked := p.Index.Module("app.py"), 0
	for call := range m.Root().Find(syntax.Call) {
		if call.Name() != "ask" {
			continue
		}
		asked++
		want, _ := call.Argument(1, "").StringValue()
		if got := fmt.Sprint(answer(semantic.NewReader(p.Index), m, call.Argument(0, ""))); got != want {
			t.Errorf("line %d: %s gives %q, want %q", call.Line(), call.Argument(0, "").Text(), got, want)
		}
	}
	if asked != strings.Count(source, "ask(") {
		t.Fatalf("only %d questions were asked: %v", asked, m.Err())
	}
}

func TestName(t *testing.T) {
	ask(t, `
import requests as r, extensions
from extensions import db, system, Base
from hashlib import md5 as digest
alias = digest
a = b
b = a
async def f(parameter):
    with r.Session() as s:
        ask(s.get, "requests.Session().get")
    client = await r.make()
    ask(client.x, "requests.make().x")
    ask(parameter.x, "")
ask(alias, "hashlib.md5")
ask(open, "builtins.open")
ask(f, "app.f")
ask(a, "")
ask(db.session, "flask_sqlalchemy.SQLAlchemy().session")
ask(extensions.db, "flask_sqlalchemy.SQLAlchemy()")
ask(system.popen, "os.popen")
ask(Base, "extensions.Base")
`, func(r semantic.Reader, m *index.Module, n syntax.Node) any { return r.Name(m, n) })
}

func TestNamesFollowScopes(t *testing.T) {
	m := projecttest.Open(t, map[string]string{"src/shop/__init__.py": "", "src/shop/a.py": `
import os.path, subprocess as sp
from . import db
from .db import query as q
run = sp.run
def own(os, x=os.getcwd()):
    os.system()
    [q() for q in q()]
class A:
    eval = 1
    def f(self): eval()
os.path.join(); run(); db.get(); own()
`}).Index.Module("src/shop/a.py")
	var got []string
	for call := range m.Root().Find(syntax.Call) {
		got = append(got, semantic.StaticName(m, call.First()))
	}
	want := []string{"os.getcwd", "", "", "shop.db.query", "builtins.eval", "os.path.join", "subprocess.run", "shop.db.get", "shop.a.own"}
	if !slices.Equal(want, got) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReaching(t *testing.T) {
	ask(t, `
def f(c, p):
    x = 1
    if c:
        x = 2
        ask(x, "2")
    else:
        ask(x, "1")
    ask(x, "1 2")
    if p:
        x = 3
        return
    x += 4
    ask(x, "1 2 4")
    y, x = 5, 6
    y, x = ask(x, "6"), y
    x = 7
    while c:
        ask(x, "")
        x = 8
`, func(_ semantic.Reader, m *index.Module, n syntax.Node) any {
		var values []string
		for _, b := range semantic.Reaching(m, n) {
			values = append(values, b.Value.Text())
		}
		return strings.Join(values, " ")
	})
}

func TestConstant(t *testing.T) {
	ask(t, `
import stat
from extensions import *
VERSION = 2
a = b + "x"
b = a + a
class C(Base):
    def f(self, p):
        ask(self.SIZE, "1024")
        ask(p or 1, "<nil>")
        flag = False
        if p:
            flag = True
        ask(flag, "<nil>")
ask(f"{PREFIX}/v{VERSION}" + "/", "/api/v2/")
ask(stat.S_IRWXU | stat.S_IWOTH, "450")
ask("a" if not VERSION > 1 else "" or -3, "-3")
ask(True == 1, "<nil>")
ask(None is not None, "false")
ask(a, "<nil>")
`, func(r semantic.Reader, m *index.Module, n syntax.Node) any { return r.Constant(m, n) })
}

func TestIsFixed(t *testing.T) {
	ask(t, `
from extensions import PREFIX
def f(p):
    order = "ASC"
    if p:
        order = "DESC"
    ask(f"{PREFIX} {order:>4}", "true")
    ask(f"{order:{p}}", "false")
    ask([1.5, "a" if p else "b"], "true")
    order += p
    ask(order, "false")
`, func(r semantic.Reader, m *index.Module, n syntax.Node) any { return r.IsFixed(m, n) })
}

func TestFallback(t *testing.T) {
	ask(t, `
from os import getenv as read, environ
from decouple import config as c
ask(read("A", 1), "1")
ask(environ.get("A") or 2, "2")
ask(c("A", default=3), "3")
ask(d.get(4, 5), "d.get(4, 5)")
`, func(_ semantic.Reader, m *index.Module, n syntax.Node) any { return semantic.Fallback(m, n).Text() })
}

func TestStage(t *testing.T) {
	ask(t, `
class DevConfig:
    ask(1, "true")
class LocalStorage:
    ask(1, "false")
if settings.DEBUG and x:
    ask(1, "true")
if (x or  # debug
        y):
    ask(1, "false")
if not DEBUG:
    ask(1, "false")
if stage == "production":
    ask(1, "false")
else:
    ask(1, "true")
`, func(_ semantic.Reader, m *index.Module, n syntax.Node) any {
		return semantic.StageOf(m, n) == semantic.Development
	})
	for file, want := range map[string]semantic.Stage{
		"settings/dev.py": semantic.Development, "local_settings.py": semantic.Development, "docker-compose.test.yml": semantic.Development,
		"local_storage.py": semantic.Deployed, "kit/storage/local.py": semantic.Deployed, "site/settings/local.py": semantic.Development,
		"global_client.py": semantic.Deployed, "app/docs/views.py": semantic.Deployed,
		"api/test_aid/obj.py": semantic.Development, "devel_data.py": semantic.Development, "web/mock_sso/views.py": semantic.Development, "data.py": semantic.Deployed,
		"a/examples/b.py": semantic.Example, "scripts/release.py": semantic.Tooling, "settings.py": semantic.Deployed,
	} {
		if got := semantic.StageOfFile(file); got != want {
			t.Errorf("StageOfFile(%s) = %d, want %d", file, got, want)
		}
	}
}
