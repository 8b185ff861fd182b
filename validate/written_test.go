package validate

import (
	"strings"
	"testing"

	"sentinel/internal/repo"
)

func TestAModelsTestReachesNoProcessNetworkOrEnvironment(t *testing.T) {
	f := load(t, repo.FromFiles(archive(t, "shop")))
	const harmless = "import json\nfrom unittest import mock\n\nimport pytest\n\nfrom shop import sums\n\n\n" +
		"def test_ordinary_sum(monkeypatch):\n    with mock.patch('os.system') as run, pytest.raises(ValueError):\n        assert sums.total(json.dumps([1])) or run.call_args\n"
	if why := f.unsafeTest(t.Context(), "test_a.py", harmless); why != "" {
		t.Errorf("a harmless test %s", why)
	}
	for _, line := range []string{
		"import subprocess", "import os", "import socket", "import urllib.request", "import simpleeval", "from shop.sums import os as go", "from shop.sums import *",
		"x = sums.os", "x = sums.os.environ", "x = eval", "__import__('o' + 's')", "getattr(sums, 'o' + 's')", "x = sums.total.__globals__",
		"x = mock.patch.dict('o' + 's.envi' + 'ron')", "x = mock.patch('os.system').get_original()", "mock.patch('os.system').getter()", "from django.core.mail import send_mail", "pytest.importorskip('o' + 's')", "pytest.main([])",
		"open('/pr' + 'oc/self/envi' + 'ron')", "x = '{0.__class__}'.format(1)", "x = (i for i in []).gi_frame", "x = \uff45val", "x = f'{eval(x)}'", "def (",
		strings.Repeat("\n", maxTestLines),
	} {
		if f.unsafeTest(t.Context(), "test_a.py", harmless+line+"\n") == "" {
			t.Errorf("%.60q is allowed", line)
		}
	}
}

func TestAModelsTestMayLoadAScriptWithAHyphenAndNothingElse(t *testing.T) {
	f := load(t, repo.FromFiles(map[string]string{"app.py": "", "add-user.py": "", "tools/__init__.py": "", "tools/set-up.py": ""}))
	for line, allowed := range map[string]bool{
		`importlib.import_module("add-user")`: true, `importlib.import_module("tools.set-up").main()`: true,
		`importlib.import_module("os")`: false, `importlib.import_module("no-such")`: false, `importlib.import_module(name)`: false,
		`importlib.import_module("add-user" and "os")`: false, `importlib.import_module(f"add-user{x}")`: false, `importlib.import_module(*names)`: false,
		`importlib.import_module("add-user", "os")`: false, `importlib.import_module("add-user").os`: false,
		`load = importlib.import_module`: false, `x = importlib`: false, `import importlib as lib`: false, `import importlib, os`: false,
	} {
		if why := f.unsafeTest(t.Context(), "test_a.py", "import importlib\n"+line+"\n"); (why == "") != allowed {
			t.Errorf("%s: %q", line, why)
		}
	}
}

func TestAModelsFormMayPostOnlyToItsOwnSite(t *testing.T) {
	for address, want := range map[string]int{
		"/": 0, "/account/leave": 0, "{{ url_for('account.leave') }}": 0, "{% url 'account:leave' %}": 0,
		"//example.com": 1, `/\example.com`: 1, "https://example.com/": 1, "/{{ next }}": 1, "{{ next }}": 1, `/" formaction="//example.com`: 1,
	} {
		if got := reaches(`<form method="post" action="` + address + `">`); got != want {
			t.Errorf("%s counts %d times, want %d", address, got, want)
		}
	}
}
