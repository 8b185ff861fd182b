package validate

import (
	"fmt"
	"os"
	"testing"

	"sentinel/audit"
)

func TestComputedRequirementsConflictingPinsAndABrokenPlugin(t *testing.T) {
	outside := t.TempDir()
	online := privateIndex(t, map[string][]byte{
		"webby-1.0-py3-none-any.whl": wheel("webby", "1.0", map[string]string{"webby.py": "", "requires": "Requires-Dist: basey>=2\n"}),
		"basey-1.0-py3-none-any.whl": wheel("basey", "1.0", nil),
		"basey-2.0-py3-none-any.whl": wheel("basey", "2.0", map[string]string{"basey.py": ""}),
		"basey-3.0-py3-none-any.whl": wheel("basey", "3.0", nil),
		"plugs-1.0-py3-none-any.whl": wheel("plugs", "1.0", map[string]string{
			"plugs-1.0.dist-info/entry_points.txt": "[pytest11]\nabsent = gone\nodd = odd\nsound = sound\n",
			"odd.py":                               "def pytest_configure(no_such_argument): pass\n", "sound.py": "import pytest\n@pytest.fixture\ndef answer(): return 42\n",
		}),
	})
	f := load(t, small(map[string]string{
		"setup.py": fmt.Sprintf("import contextlib, setuptools\nwith contextlib.suppress(OSError): open(%q, 'w')\n", outside+"/setup") +
			"names = {name + '==1.0' for name in ('webby', 'basey')} | {'--index-url http://127.0.0.1:9'}\n" +
			"setuptools.setup(name='app', install_requires=names, extras_require={n: 'plugs' for n in ['test']})\n",
		"test_deps.py": "import basey, webby\ndef test_answer(answer): assert answer == 42\n",
	}), online)
	got := f.mend()
	for _, says := range []string{"basey is not at its pinned version, which conflicts, but at 2.0", "plug-in absent failed: ModuleNotFoundError", "plug-in odd failed"} {
		expect(t, got, audit.Passed, says)
	}
	if passing := f.baseline(t.Context(), f.suites()["."]).Passing(); len(passing) != 2 {
		t.Errorf("passing: %v", passing)
	}
	if escaped, _ := os.ReadDir(outside); len(escaped) > 0 {
		t.Errorf("written outside: %v", escaped)
	}
}

func TestAnOldProjectGetsTheReleasesOfItsTime(t *testing.T) {
	f := load(t, small(map[string]string{
		"requirements.txt": "itsdangerous>=1.1.0\n", "CHANGES.md": "## 1.0 (2020-06-01)\n",
		"conftest.py": "from itsdangerous import json\n",
	}), func(o *Options) { o.Tools = tools(t, false) })
	expect(t, f.mend(), audit.Passed, "the packages are those of 2020-08-30")
}
