package secrets_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/analysts/security/secrets"
	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/project/projecttest"
)

func TestFindsWhatIsRealAndHidesIt(t *testing.T) {
	for _, saved := range [][2]string{{"", "\n"}, {"\ufeff", "\r\n"}} {
		files := map[string]string{}
		var want, got []string
		for name, content := range projecttest.Files(t, "testdata/secrets.txtar") {
			files[name] = saved[0] + strings.NewReplacer("§", "", "\n", saved[1]).Replace(content)
			for i, line := range strings.Split(files[name], "\n") {
				if strings.Contains(line, "# want") {
					want = append(want, fmt.Sprint(name, ":", i+1, " ", strings.Contains(line, "# want?")))
				}
			}
		}
		p := projecttest.Open(t, files)
		masker := mask.New()
		detection := secrets.New(masker).Detect(t.Context(), p)
		for _, f := range detection.Findings {
			got = append(got, fmt.Sprint(f.File, ":", f.Line, " ", f.Confidence == audit.LowConfidence))
			value := files[f.File][f.Facts.Operand.Start:f.Facts.Operand.End]
			if shown := masker.Mask(f.Evidence) + f.Subject + f.Explanation; strings.Contains(shown, value) || !strings.Contains(shown, mask.Mark) {
				t.Errorf("%s:%d shows its secret: %s", f.File, f.Line, shown)
			}
		}
		slices.Sort(want)
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" || detection.Check.Status != audit.OK {
			t.Errorf("%+v\n%s", detection.Check, diff)
		}
	}
}

func TestAFixClearsTheFinding(t *testing.T) {
	p := projecttest.Cached(t, map[string]string{"a.py": `TOKEN = "q7Vd2mZx9LkP4tRw8NcB5hYs"`})
	detector := secrets.New(mask.New())
	found := detector.Detect(t.Context(), p).Findings
	if len(found) != 1 || found[0].Subject != "TOKEN" {
		t.Fatalf("found %+v", found)
	}
	patched, _ := p.With(t.Context(), []audit.Edit{p.Snapshot.Edit("a.py", found[0].Facts.Site, `TOKEN = os.environ["TOKEN"]`)})
	if left := detector.Detect(t.Context(), patched).Findings; len(left) > 0 {
		t.Errorf("left %+v", left)
	}
}
