package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"sentinel/internal/config"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func dial(t *testing.T, c webtest.Client, path, origin string) (*websocket.Conn, error) {
	header := http.Header{"Origin": {origin}}
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	}
	conn, _, err := websocket.Dial(t.Context(), c.URL+path, &websocket.DialOptions{HTTPClient: c.Browser, HTTPHeader: header}) //nolint:bodyclose // Dial owns it
	if err == nil {
		t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return conn, err
}

func TestABrowsersSession(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	browser := s.NewBrowser()
	expect(t, browser.Do("GET", "/login?token=guess", ""), 401)
	if at := browser.Do("GET", "/login?token="+webtest.Token, "").Request.URL; at.RawQuery != "" {
		t.Errorf("the token stays in the address %s", at)
	}
	const on, elsewhere = `{"active": true}`, "http://127.0.0.1:1"
	expect(t, browser.Do("PUT", "/api/kill-switch", on, "Origin", elsewhere), 403)
	expect(t, browser.Do("PUT", "/api/kill-switch", on, "Origin", "", "Sec-Fetch-Site", "same-site"), 403)
	expect(t, browser.Do("PUT", "/api/kill-switch", on, "Origin", ""), 403)
	expect(t, s.Do("GET", "/api/status", "", "Host", "rebound.example"), 403)
	if _, err := dial(t, browser, "/api/kill-switch/events", elsewhere); err == nil {
		t.Error("another origin opened a socket")
	}

	conn, err := dial(t, browser, "/api/kill-switch/events", s.URL)
	if err != nil {
		t.Fatal(err)
	}
	var setting store.Switch
	for _, want := range []bool{false, true} {
		if err := wsjson.Read(t.Context(), conn, &setting); err != nil || setting.Active != want {
			t.Fatalf("the socket sent %+v, %v", setting, err)
		}
		if !want {
			expect(t, browser.Do("PUT", "/api/kill-switch", on), 200)
		}
	}
	expect(t, s.Do("POST", "/api/audits", `{"repo": "a/b"}`), 409)
	browser.Do("POST", "/logout", "")
	if _, _, err := conn.Read(t.Context()); websocket.CloseStatus(err) != websocket.StatusPolicyViolation {
		t.Errorf("after signing out the socket gave %v", err)
	}
	expect(t, browser.Do("GET", "/api/status", ""), 401)
}

func TestGuessingIsLimitedByAddress(t *testing.T) {
	t.Parallel()
	for _, proxies := range [][]string{nil, {"127.0.0.0/8"}} {
		s := webtest.Start(t, &pair, func(s *config.Settings) { s.TrustedProxies = proxies })
		limited := false
		for i := 0; i < 100 && !limited; i++ {
			limited = s.Do("GET", "/api/status", "", "Authorization", "Bearer guess", "X-Forwarded-For", fmt.Sprintf("192.0.2.%d, 192.0.2.200", i)).StatusCode == 429
		}
		if !limited {
			t.Errorf("with proxies %v, a hundred guesses were answered", proxies)
		}
		if proxies != nil {
			expect(t, s.Do("GET", "/api/status", "", "X-Forwarded-For", "192.0.2.201"), 200)
		}
	}
}

func TestReturnsFromGitHubNeedTheirState(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	s.GitHub.AddRepo("acme/shop", nil)
	s.CreateApp("acme")
	expect(t, s.Do("GET", "/github/created?code=x&state=y", ""), 400)
	expect(t, s.NewBrowser().Do("GET", "/login/github/callback?code=x&state=y", ""), 400)
	s.GitHub.AddUser("stranger")
	s.GitHub.BrowseAs("stranger")
	expect(t, s.NewBrowser().Do("GET", "/login/github", ""), 403)
	s.Do("GET", "/github/installed?installation_id=4242", "")
	if installations, err := s.Store.Installations(t.Context()); len(installations) != 0 || err != nil {
		t.Errorf("a forged ID made %v, %v", installations, err)
	}
	app, err := s.Server.App(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dump := pair.Dump(t, s.Server.Settings.DatabaseURL)
	for _, secret := range []string{app.Credentials.WebhookSecret, "PRIVATE KEY", webtest.Token} {
		if strings.Contains(dump, secret) || strings.Contains(dump, fmt.Sprintf("%x", secret)) {
			t.Errorf("the database holds %q", secret)
		}
	}
}

func TestEventsCatchUpAndGoOnLive(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	s.GitHub.AddRepo("other/lib", map[string]string{"a.py": "LIMIT = 1\n"}).SetPrivate(false)
	path := "/api/audits/" + s.Submit("other/lib") + "/events"
	read := func(query string, opened func()) (events []store.Event) {
		conn, err := dial(t, s.Client, path+query, s.URL)
		for opened(); err == nil; {
			var e store.Event
			if err = wsjson.Read(t.Context(), conn, &e); err == nil {
				events = append(events, e)
			}
		}
		if websocket.CloseStatus(err) != websocket.StatusNormalClosure {
			t.Fatal(err)
		}
		return events
	}
	live := read("", func() { s.Work() })
	late := read("?after=3", func() {})
	if last := live[len(live)-1]; len(live) < 19 || last.Seq != len(live) || last.Name != "done" || len(late) != len(live)-3 {
		t.Errorf("live: %+v\nlate: %d", live, len(late))
	}
	if metrics := s.Do("GET", "/metrics", "").Body; !strings.Contains(metrics, "sentinel_kill_switch 0") || strings.Contains(metrics, "other/lib") {
		t.Error(metrics)
	}
}
