package ghpr_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v60/github"
	"github.com/tidwall/gjson"

	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
)

// visit makes a browser's request, and gives the query that it is sent on with.
func visit(t *testing.T, method, address string, form url.Values) url.Values {
	t.Helper()
	request := must(http.NewRequest(method, address, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return must(response.Location()).Query()
}

func TestCreateInstallAndSignIn(t *testing.T) {
	w := newWorld(t, one())
	w.server.AddRepo("acme/secret", one())
	home := w.server.URL + "/sentinel"
	manifest := ghpr.Manifest{Name: "Acme Sentinel", Organisation: "acme", HomeURL: home, RedirectURL: home, CallbackURL: home, SetupURL: home}
	action, field, err := manifest.Form(w.server.Options(), "a&b")
	equal(t, "error", err, nil)
	equal(t, "permissions", gjson.Get(field, "default_permissions").Raw,
		`{"checks":"write","contents":"write","issues":"write","members":"read","metadata":"read","pull_requests":"write","statuses":"read"}`)
	back := visit(t, http.MethodPost, action, url.Values{"manifest": {field}, "confirm": {"yes"}})
	equal(t, "state", back.Get("state"), "a&b")
	credentials := must(ghpr.ConvertManifest(t.Context(), w.server.Options(), back.Get("code")))
	equal(t, "as printed", fmt.Sprintf("%+v of %s", credentials, credentials.Owner), "the credentials of the App acme-sentinel of acme")
	if _, err := ghpr.ConvertManifest(t.Context(), w.server.Options(), back.Get("code")); err == nil {
		t.Error("the code worked twice")
	}

	app := must(ghpr.NewApp(credentials, w.server.Options()))
	back = visit(t, http.MethodPost, app.InstallURL(), url.Values{"confirm": {"yes"}})
	installation := must(app.Installations(t.Context()))[0]
	equal(t, "installation", []string{fmt.Sprint(installation.ID), installation.Account}, []string{back.Get("installation_id"), "acme"})
	equal(t, "by ID", must(app.Installation(t.Context(), installation.ID)), installation)
	_, err = app.Installation(t.Context(), installation.ID+1)
	equal(t, "a forged ID is refused", errors.Is(err, ghpr.ErrNoAccess), true)

	w.AddCollaborator("colleague")
	w.server.BrowseAs("colleague")
	code := visit(t, http.MethodGet, app.SignInURL(home, "state"), nil).Get("code")
	user := must(app.SignIn(t.Context(), home, code))
	equal(t, "who, and how many repositories", []any{user.Login, len(user.Repositories)}, []any{"colleague", 1})
	equal(t, "rights", []any{user.Repositories[0].ID, user.Repositories[0].Push, user.Repositories[0].Admin}, []any{w.ID, true, false})
	_, err = app.SignIn(t.Context(), home, code)
	equal(t, "a used code is refused", errors.Is(err, ghpr.ErrNoAccess), true)

	w.server.FailNext(1, http.MethodGet, "/repositories", githubtest.Fault{Status: http.StatusForbidden, Message: "Your address is not allowed."})
	user = must(app.SignIn(t.Context(), home, visit(t, http.MethodGet, app.SignInURL(home, "state"), nil).Get("code")))
	equal(t, "in an organisation that refuses", []any{user.Login, len(user.Repositories)}, []any{"colleague", 0})
}

func TestTokensAreNarrowCachedAndRenewed(t *testing.T) {
	w := newWorld(t, one())
	other := w.server.AddRepo("acme/other", one())
	app := w.asApp()
	id := w.server.Install(other)
	minted := func() int {
		return len(slices.DeleteFunc(w.server.Requests(), func(r githubtest.Request) bool { return !strings.HasSuffix(r.Path, "/access_tokens") }))
	}
	w.audit()
	w.quietly()
	equal(t, "tokens", minted(), 1)
	w.server.ExpireTokens()
	w.quietly()
	equal(t, "tokens after they expired", minted(), 2)

	_, err := app.Repo(id, ghpr.Repository{ID: w.ID, FullName: "acme/other"}).Info(t.Context())
	equal(t, "another repository is out of reach", errors.Is(err, ghpr.ErrNoAccess), true)

	w.connect(must(app.CloneToken(t.Context(), id, w.ID)), w.server.Options())
	_, _, err = w.handle.API().Git.CreateBlob(t.Context(), "acme", "shop", &github.Blob{Content: new("text")})
	equal(t, "git's token cannot write", strings.Contains(fmt.Sprint(err), "403"), true)
}

func TestLostAccessIsPermanent(t *testing.T) {
	for name, lose := range map[string]func(*world, int64){
		"uninstalled": func(w *world, id int64) { w.server.Uninstall(id) },
		"suspended":   func(w *world, id int64) { w.server.Suspend(id, true); w.server.ExpireTokens() },
		"removed":     func(w *world, _ int64) { w.RemoveApp(); w.server.ExpireTokens() },
		"deleted":     func(w *world, _ int64) { w.Delete() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, one())
			w.asApp()
			equal(t, "head", must(w.handle.Head(t.Context(), "")), w.Head(main))
			lose(w, w.server.Install(w.Repo))
			if _, err := w.handle.Head(t.Context(), ""); !errors.Is(err, ghpr.ErrNoAccess) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestRepositoriesFollowsPages(t *testing.T) {
	w := newWorld(t, nil)
	app := w.asApp()
	var id int64
	for i := range 100 {
		id = w.server.Install(w.server.AddRepo(fmt.Sprint("acme/r", i), nil))
	}
	found := must(app.Repositories(t.Context(), id))
	equal(t, "repositories", []any{len(found), found[100].FullName, found[100].DefaultBranch}, []any{101, "acme/r99", main})
}

func TestWhichAddressesGetWebhooks(t *testing.T) {
	for address, want := range map[string]bool{
		"https://sentinel.example.com": true, "http://203.0.113.7:8080": true, "": false, "http://localhost:8080": false,
		"http://127.0.0.1": false, "http://[::1]": false, "http://192.168.1.5": false, "http://box": false, "https://ci.Internal": false,
	} {
		equal(t, "github.com reaches "+address, ghpr.Options{}.Reaches(address), want)
		equal(t, "an Enterprise Server reaches "+address, ghpr.Options{URL: "https://git.example.com"}.Reaches(address), address != "")
	}
}
