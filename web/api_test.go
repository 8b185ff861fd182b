package web_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func description(t *testing.T, s *webtest.Service) *openapi3.T {
	document, err := openapi3.NewLoader().LoadFromData([]byte(s.Do("GET", "/api/openapi.json", "").Body))
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// subjects are things in one repository for routes to act on.
type subjects struct {
	name, audit                 string
	repository, finding, review int64
}

func subjectsIn(c webtest.Client, name string) subjects {
	f := webtest.List[store.Finding](c, "/api/findings?repo="+name)[0]
	review := webtest.List[store.Review](c, "/api/reviews?repo="+name)[0]
	return subjects{name, webtest.List[store.Audit](c, "/api/audits?repo="+name)[0].ID, f.RepositoryID, f.ID, review.ID}
}

// request makes a well-formed request for a route's pattern.
func (s subjects) request(pattern string) (method, path, body string) {
	method, path, _ = strings.Cut(pattern, " ")
	path = strings.NewReplacer("audits/{id}", "audits/"+s.audit, "unproven/{name}", "unproven/all.patch", "{name}", "unproven%2Fall.patch",
		"repositories/{id}", fmt.Sprint("repositories/", s.repository), "reviews/{id}", fmt.Sprint("reviews/", s.review), "findings/{id}", fmt.Sprint("findings/", s.finding)).Replace(path)
	numbers := fmt.Sprintf(`{"numbers": [%d]`, s.finding)
	return method, path + "?q=e&repo=" + s.name, map[string]string{
		"POST /api/audits": `{"repo": "` + s.name + `"}`, "PUT /api/kill-switch": `{"active": false}`, "POST /api/app/form": "{}",
		"PATCH /api/repositories/{id}": `{"report_only": true}`, "POST /api/findings/dismiss": numbers + `, "reason": "test data"}`,
		"POST /api/findings/reopen": numbers + "}", "POST /api/findings/release": numbers + "}",
	}[pattern]
}

func TestEveryRoute(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair, webtest.WithReviews)
	stop := s.Work()
	theirs := s.GitHub.AddRepo("acme/theirs", map[string]string{"db.py": webtest.Injection("users")}).SetPrivate(false)
	mine := s.GitHub.AddRepo("acme/mine", map[string]string{"limits.py": webtest.UnusedImport})
	s.CreateApp("acme")
	s.GitHub.Install(theirs, mine)
	s.AwaitCommit("acme/theirs", theirs.Head("main"))
	s.AwaitCommit("acme/mine", mine.Head("main"))
	s.AwaitReview("acme/theirs", theirs.Offer(githubtest.PR{}, map[string]string{"more.py": webtest.Injection("more")}))
	s.AwaitReview("acme/mine", 1)
	stop()
	document, foreign, own := description(t, s), subjectsIn(s.Client, "acme/theirs"), subjectsIn(s.Client, "acme/mine")

	s.GitHub.AddUser("dev")
	mine.AddCollaborator("dev")
	s.GitHub.BrowseAs("dev")
	user := s.NewBrowser()
	user.Do("GET", "/login/github", "")

	t.Run("needs a viewer", func(t *testing.T) {
		for _, pattern := range s.Server.Routes() {
			expect(t, s.NewBrowser().Do(foreign.request(pattern)), 401)
		}
	})
	t.Run("hides other repositories", func(t *testing.T) {
		for _, pattern := range s.Server.Routes() {
			method, path, body := foreign.request(pattern)
			general := slices.Contains([]string{"GET /api/openapi.json", "GET /api/kill-switch", "GET /api/kill-switch/events", "GET /api/repositories"}, pattern)
			if reply := user.Do(method, path, body); !general && reply.StatusCode != 404 && reply.StatusCode != 403 {
				t.Errorf("%s = %d %s", pattern, reply.StatusCode, reply.Body)
			}
			if reply := user.Do(method, strings.TrimSuffix(path, "acme/theirs"), body); strings.Contains(reply.Body, "acme/theirs") {
				t.Errorf("%s shows %s", pattern, reply.Body)
			}
		}
		expect(t, user.Do(own.request("GET /api/findings/{id}")), 200)
	})
	t.Run("answers as described", func(t *testing.T) {
		var described []string
		for path, item := range document.Paths.Map() {
			for method, operation := range item.Operations() {
				if !strings.HasPrefix(path, "/api/") {
					continue
				}
				described = append(described, method+" "+path)
				reply := s.Do(own.request(method + " " + path))
				if reply.StatusCode >= 400 && reply.StatusCode != 409 && reply.StatusCode != 426 {
					t.Errorf("%s %s = %d %s", method, path, reply.StatusCode, reply.Body)
				}
				err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
					RequestValidationInput: &openapi3filter.RequestValidationInput{Request: reply.Request, Route: &routers.Route{Spec: document, Operation: operation}},
					Status:                 reply.StatusCode, Header: reply.Header, Body: io.NopCloser(strings.NewReader(reply.Body)),
					Options: &openapi3filter.Options{ExcludeResponseBody: reply.Header.Get("Content-Disposition") != ""},
				})
				if err != nil {
					t.Errorf("%s %s: %v", method, path, err)
				}
			}
		}
		if diff := cmp.Diff(s.Server.Routes(), slices.Sorted(slices.Values(described))); diff != "" {
			t.Error(diff)
		}
	})
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	s := webtest.Start(t, &pair, func(s *config.Settings) { s.LocalRoot = root })
	for _, body := range []string{
		``, `[]`, `{}`, `{"repo": 1}`, `{"repo": "a/b"} {}`, `{"repo": "a/b", "brnach": "x"}`, `{"repo": "a/b", "branch": "--upload-pack=x"}`,
		`{"repo": "http://127.0.0.1:1/a/b"}`, `{"repo": "file:///a/b"}`, `{"repo": "a/b\u0000"}`, strings.Repeat("[", 100000),
		`{"repo": "` + root + `/.."}`, `{"repo": "` + root + `/link"}`, `{"repo": "` + root + `/absent"}`, `{"repo": "` + root + `", "branch": "main"}`,
	} {
		expect(t, s.Do("POST", "/api/audits", body), 400)
	}
	expect(t, s.Do("POST", "/api/audits", "\ufeff{\"repo\": \" A/b \"}\r\n"), 202)
	expect(t, s.Do("POST", "/api/audits", strings.Repeat(" ", 2<<20)), 413)
	expect(t, s.Do("PUT", "/api/kill-switch", `{}`), 400)
	expect(t, s.Do("POST", "/api/findings/dismiss", `{"numbers": [1], "reason": " "}`), 400)
	expect(t, s.Do("DELETE", "/api/kill-switch", ""), 405)
	for path, status := range map[string]int{
		"/api/findings?page=0": 400, "/api/findings?per_page=201": 400, "/api/findings?severity=dire": 400, "/api/search": 400,
		"/api/findings?q=%00%ff'&rule=%00": 200, "/api/findings?severity=HIGH&page=1000000": 200, "/api/search?q=%00%25": 200, "/api/audits?repo=a/B": 200,
		"/api/audits/%00": 404, "/api/findings/x": 404, "/api/findings/99999999999999999999": 404, "/api/nothing": 404,
	} {
		expect(t, s.Do("GET", path, ""), status)
	}
}

func TestAFolderGetsPatchesAndNoSecretIsStored(t *testing.T) {
	t.Parallel()
	folder, secret := t.TempDir(), "ghp_"+"Zq81xWv3Kd72LmNp04RsTu65AbCdEfGh9Jk2"
	module := strings.Replace(webtest.Injection("users"), "    return", `    token = "`+secret+"\"\n    print(token)\n    return", 1)
	if err := os.WriteFile(filepath.Join(folder, "db.py"), []byte(module), 0o600); err != nil {
		t.Fatal(err)
	}
	s := webtest.Start(t, &pair, func(s *config.Settings) { s.LocalRoot, s.WitnessTime = folder, 0 })
	s.Work()
	a := s.Await(s.Submit(folder))
	patch := expect(t, s.Do("GET", "/api/audits/"+a.ID+"/patches/unproven/all.patch", ""), 200).Body
	expect(t, s.Do("GET", "/api/audits/"+a.ID+"/patches/all.patch", ""), 404) // no test has run them
	if !a.Complete || !strings.Contains(patch, secret) {
		t.Errorf("the audit %+v has the patch %s", a, patch)
	}
	if dump := pair.Dump(t, s.Server.Settings.DatabaseURL); strings.Contains(dump, secret) || !strings.Contains(dump, "print(token)") {
		t.Error("the database holds the secret, or lacks the code around it")
	}
	apply := exec.Command("git", "apply")
	apply.Dir, apply.Stdin = folder, strings.NewReader(patch)
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	expect(t, s.Do("GET", "/api/audits/"+a.ID+"/patches/unproven/all.patch", ""), 409)
}

func TestAValueOfTheWrongTypeIsNamed(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	for body, want := range map[string]string{`{"repo": 1}`: "repo cannot be this number", "[]": "it cannot be this array"} {
		if reply := s.Do("POST", "/api/audits", body); reply.StatusCode != 400 || !strings.Contains(reply.Body, want) {
			t.Errorf("%s = %d %s", body, reply.StatusCode, reply.Body)
		}
	}
}

func TestAFullDiskIsNamedAndLeavesTheSwitchWorking(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	db, err := pgx.Connect(t.Context(), s.Server.Settings.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close(t.Context())
	if _, err := db.Exec(t.Context(), `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER no_room BEFORE INSERT ON audits EXECUTE FUNCTION refuse();
		CREATE TRIGGER no_room BEFORE INSERT ON actions EXECUTE FUNCTION refuse()`); err != nil {
		t.Fatal(err)
	}
	if reply := s.Do("POST", "/api/audits", `{"repo": "other/lib"}`); reply.StatusCode != 503 || !strings.Contains(reply.Body, "disk is full") {
		t.Errorf("%d %s", reply.StatusCode, reply.Body)
	}
	if expect(t, s.Do("PUT", "/api/kill-switch", `{"active": true}`), 200); s.Server.Check(t.Context()) == nil {
		t.Error("the switch is off")
	}
}
