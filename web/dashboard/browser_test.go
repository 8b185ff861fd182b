package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"sentinel/web/webtest"
)

// patience is generous, since nothing waits longer than its condition takes.
const patience = 2 * time.Minute

// chromium is the one browser of the test binary.
var chromium browser

type browser struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

func (b *browser) start() {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, b.err = exec.LookPath(name); b.err == nil {
			break
		}
	}
	if b.err != nil {
		b.err = fmt.Errorf("these tests need Chromium on PATH: %w", b.err)
		return
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	b.ctx, b.stop, b.err = ctx, func() { _ = chromedp.Cancel(ctx); cancel(); free() }, chromedp.Do(ctx)
}

func (b *browser) close() {
	if b.stop != nil {
		b.stop()
	}
}

// tab is a page in the browser. A script's exception or a breach of the content security policy fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

// newTab has cookies of its own.
func newTab(t *testing.T, s *webtest.Service) tab {
	t.Helper()
	if chromium.once.Do(chromium.start); chromium.err != nil {
		t.Fatal(chromium.err)
	}
	return tab{t, chromium.ctx, s.URL}.another(chromedp.WithNewBrowserContext())
}

func signedInTab(t *testing.T, s *webtest.Service) tab {
	t.Helper()
	b := newTab(t, s)
	b.open("/login?token=" + webtest.Token)
	return b
}

// another shares the tab's cookies.
func (b tab) another(options ...chromedp.ContextOption) tab {
	b.t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx, options...)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1360, 860)); err != nil {
		b.t.Fatal(err)
	}
	var watching sync.WaitGroup
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			} else if m.IsException() || m.Source == "security" {
				b.t.Errorf("the browser reports: %s (%s:%d)", m.Text, m.URL, m.Line+1)
			}
		}
	})
	b.t.Cleanup(func() { cancel(); watching.Wait() })
	b.ctx = ctx
	return b
}

func run[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func eval[T any](b tab, script string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func (b tab) open(path string) {
	b.t.Helper()
	run(b, chromedp.Navigate(b.url+path))
}

// until waits for a condition in a loaded page, through any navigation. Each %s in it is one of the texts, quoted.
func (b tab) until(condition string, texts ...string) {
	b.t.Helper()
	var quoted []any
	for _, text := range texts {
		quoted = append(quoted, must(json.Marshal(text)))
	}
	condition = fmt.Sprintf(condition, quoted...)
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	for {
		met, err := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+condition+`)`))
		if met {
			return
		} else if ctx.Err() != nil {
			b.t.Fatalf("gave up waiting for %s (%v) at %s", condition, err, eval[string](b, `location.href + "\n" + document.body.innerText`))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// sees waits until a visible element that matches has the text.
func (b tab) sees(selector, text string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.innerText.includes(%s))`, selector, text)
}

// click finds and clicks in one step, since a live page can replace or move the element between two.
func (b tab) click(selector, text string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.innerText.includes(%s) && !e.click())`, selector, text)
}

func (b tab) fill(selector, text string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && !e.focus() && !e.select())`, selector)
	b.press(text)
}

func (b tab) press(keys string) {
	b.t.Helper()
	run(b, chromedp.KeyEvent(keys))
}
