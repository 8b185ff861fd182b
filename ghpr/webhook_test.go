package ghpr_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/npmtest"
)

// examples gives GitHub's real payloads by event.
var examples = sync.OnceValues(func() (map[string][]gjson.Result, error) {
	file, err := npmtest.File("@octokit/webhooks-examples@7.6.1", "api.github.com/index.json")
	if err != nil {
		return nil, err
	}
	byEvent := map[string][]gjson.Result{}
	for _, event := range gjson.ParseBytes(must(os.ReadFile(file))).Array() {
		byEvent[event.Get("name").String()] = event.Get("examples").Array()
	}
	return byEvent, nil
})

func TestOnlySignedDeliveriesPass(t *testing.T) {
	delivery := githubtest.Delivery{ID: "1", Event: "push", Payload: []byte("{}")}
	signed := func(d githubtest.Delivery, secret string, tamper func(*http.Request)) *http.Request {
		request := must(d.Request("/webhooks/github", secret))
		tamper(request)
		return request
	}
	keep := func(*http.Request) {}
	huge := githubtest.Delivery{ID: "1", Event: "push", Payload: make([]byte, ghpr.MaxWebhook+1)}
	for name, c := range map[string]struct {
		request *http.Request
		secret  string
		want    error
	}{
		"signed":          {signed(delivery, "s", keep), "s", nil},
		"another secret":  {signed(delivery, "t", keep), "s", ghpr.ErrUnsigned},
		"no secret set":   {signed(delivery, "", keep), "", ghpr.ErrUnsigned},
		"no signature":    {signed(delivery, "s", func(r *http.Request) { r.Header.Del("X-Hub-Signature-256") }), "s", ghpr.ErrUnsigned},
		"empty signature": {signed(delivery, "s", func(r *http.Request) { r.Header.Set("X-Hub-Signature-256", "sha256=") }), "s", ghpr.ErrUnsigned},
		"another body":    {signed(delivery, "s", func(r *http.Request) { r.Body = http.NoBody }), "s", ghpr.ErrUnsigned},
		"too large":       {signed(huge, "s", func(r *http.Request) { r.ContentLength = -1 }), "s", ghpr.ErrTooLarge},
	} {
		if got, err := ghpr.Verify(c.request, c.secret); !errors.Is(err, c.want) || bytes.Equal(got.Payload, delivery.Payload) != (err == nil) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestGitHubsOwnPayloads(t *testing.T) {
	var got []ghpr.EventKind
	for name, payloads := range must(examples()) {
		for _, payload := range payloads {
			// No example is about one of our branches, so each is read again as if it were.
			ours := strings.NewReplacer(`"changes"`, `"sentinel/x"`, `"name": "master"`, `"name": "sentinel/x"`).Replace(payload.Raw)
			for _, raw := range []string{payload.Raw, ours} {
				event, err := ghpr.Delivery{Event: name, Payload: []byte(raw)}.Parse()
				if got = append(got, event.Kind); err != nil {
					t.Errorf("%s: %v", name, err)
				} else if event.Kind != ghpr.Ignored {
					equal(t, name, []any{event.Installation.ID, event.Repository.ID, event.Repository.FullName},
						[]any{payload.Get("installation.id").Int(), payload.Get("repository.id").Int(), payload.Get("repository.full_name").String()})
				}
			}
		}
	}
	for _, kind := range []ghpr.EventKind{ghpr.Installed, ghpr.Uninstalled, ghpr.Suspended, ghpr.ReposChanged, ghpr.RepoChanged,
		ghpr.Pushed, ghpr.PRChanged, ghpr.CIEnded, ghpr.CheckRerequested, ghpr.SignInRevoked} {
		equal(t, "some example is "+string(kind), slices.Contains(got, kind), true)
	}
}

func FuzzParse(f *testing.F) {
	for _, payload := range []string{"null", "[]", `{"pull_request": {"user": {}, "head": {"ref": "sentinel/x"}}}`, `{"ref": "refs/heads/main", "action": "created"}`} {
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		for _, name := range []string{"installation", "push", "pull_request", "check_run", "status"} {
			if event, err := (ghpr.Delivery{Event: name, Payload: []byte(payload)}).Parse(); err != nil && event.Kind != ghpr.Ignored {
				t.Errorf("%s gave both %v and %v", name, event, err)
			}
		}
	})
}

// listen makes the App, and returns a function that gives the events since its last call.
func (w *world) listen() (*ghpr.App, func() []string) {
	credentials := w.server.CreateApp(w.server.URL)
	events := make(chan string, 1000)
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		e := must(must(ghpr.Verify(r, credentials.WebhookSecret)).Parse())
		if e.Kind != ghpr.Ignored {
			events <- strings.Join(strings.Fields(fmt.Sprintln(e.Kind, e.Repository.FullName, e.Branch, e.Commit)), " ")
		}
	}))
	w.t.Cleanup(listener.Close)
	w.server.SetWebhookURL(listener.URL)
	return must(ghpr.NewApp(credentials, w.server.Options())), func() (got []string) {
		for w.server.Flush(); len(events) > 0; {
			got = append(got, <-events)
		}
		return got
	}
}

func TestWhatPeopleDoArrivesAsEvents(t *testing.T) {
	w := newWorld(t, shop())
	app, events := w.listen()
	id := w.server.Install(w.Repo)
	w.handle = app.Repo(id, ghpr.Repository{ID: w.ID, FullName: w.FullName()})
	w.audit()
	w.RunCI(w.PRs()[0].Branch, "tests", "success")
	w.SetStatus(w.PRs()[0].Branch, "coverage", "success")
	w.Close(1)
	w.Merge(2)
	w.OpenPR(githubtest.PR{Title: "Theirs", Branch: "sentinel/theirs", Fork: true})
	w.Rename("acme/store")
	w.RemoveApp()
	w.server.Suspend(id, true)
	w.server.Uninstall(id)
	equal(t, "events", events(), []string{
		"installed", "pr-changed acme/shop", "pr-changed acme/shop", "ci-ended acme/shop " + w.PRs()[0].Head, "ci-ended acme/shop " + w.PRs()[0].Head,
		"pr-changed acme/shop", "pr-changed acme/shop", "pushed acme/shop main", "pr-offered acme/shop",
		"repository-changed acme/store", "repositories-changed", "suspended", "uninstalled",
	})
	for _, d := range w.server.Deliveries() {
		sameShape(t, d.Event, gjson.ParseBytes(d.Payload), must(examples())[d.Event])
	}
}

// sameShape fails for a field of the test server's payload that no real one has with that type.
func sameShape(t *testing.T, path string, ours gjson.Result, theirs []gjson.Result) {
	t.Helper()
	kind := func(r gjson.Result) string {
		return fmt.Sprint(r.IsBool(), r.IsArray(), r.IsObject(), r.Type == gjson.Number)
	}
	if !slices.ContainsFunc(theirs, func(r gjson.Result) bool {
		return kind(r) == kind(ours) || r.Type == gjson.Null || ours.Type == gjson.Null
	}) {
		t.Errorf("no real payload has %s like %.60s", path, ours.Raw)
		return
	}
	ours.ForEach(func(key, value gjson.Result) bool {
		if !ours.IsObject() && !ours.IsArray() {
			return false
		}
		var inner []gjson.Result
		for _, example := range theirs {
			if example.IsArray() {
				inner = append(inner, example.Array()...)
			} else if field := example.Get(key.Str); field.Exists() {
				inner = append(inner, field)
			}
		}
		// The API's description asks for these, and some examples are older than it.
		newer := strings.Fields("has_discussions network_count subscribers_count slug app_slug created_at updated_at archived_at archived_by custom_properties members")
		if !slices.Contains(newer, key.Str) && !strings.HasSuffix(path+"."+key.Str, "account.name") {
			sameShape(t, path+"."+key.String(), value, inner)
		}
		return true
	})
}
