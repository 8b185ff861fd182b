package dashboard

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/chromedp/chromedp"

	"sentinel/internal/npmtest"
)

var axeSource = sync.OnceValues(func() ([]byte, error) {
	path, err := npmtest.File("axe-core@4.14.1", "axe.min.js")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// inspect holds the page as it stands to axe in both themes, and to the width of a phone.
// If SENTINEL_SCREENSHOTS names a folder, it saves a picture of each there.
func (b tab) inspect(name string) {
	b.t.Helper()
	if !eval[bool](b, `"axe" in window`) {
		eval[bool](b, string(must(axeSource()))+";true")
	}
	for _, view := range []struct{ theme, rules string }{{"dark", `runOnly: ["color-contrast", "link-in-text-block"]`}, {"light", ""}} {
		eval[bool](b, `document.documentElement.dataset.theme = "`+view.theme+`"; document.dispatchEvent(new Event("theme"))`)
		violations := eval[[]string](b, `axe.run({resultTypes: ["violations"], preload: false, `+view.rules+`}).then(result =>
			result.violations.map(v => v.impact + " " + v.id + ": " + v.nodes.slice(0, 3).map(n => n.target + " " + n.failureSummary)))`)
		for _, violation := range violations {
			b.t.Errorf("%s, %s: axe finds %s", name, view.theme, violation)
		}
		b.photograph(name + "-" + view.theme)
	}
	run(b, chromedp.EmulateViewport(375, 740))
	if width := eval[int](b, `document.documentElement.scrollWidth`); width > 375 {
		b.t.Errorf("%s is %d pixels wide on a phone", name, width)
	}
	b.photograph(name + "-phone")
	run(b, chromedp.EmulateViewport(1360, 860))
}

func (b tab) photograph(name string) {
	b.t.Helper()
	if dir := os.Getenv("SENTINEL_SCREENSHOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+".png"), run(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}
