package webtest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/internal/store"
	"sentinel/web"
)

// Client calls a service's API, with a token or as a browser. It fails the test if it gets no answer.
type Client struct {
	T       testing.TB
	URL     string
	Token   string
	Browser *http.Client
}

// Reply is an answer, read to its end.
type Reply struct {
	Request    *http.Request
	StatusCode int
	Header     http.Header
	Body       string
}

// NewBrowser gives a client that keeps cookies and sends an Origin, and is not signed in.
func (c Client) NewBrowser() Client {
	jar, err := cookiejar.New(nil)
	must(c.T, err)
	return Client{T: c.T, URL: c.URL, Browser: &http.Client{Jar: jar}}
}

// Do sends a request. Headers are names and values in turn; an empty value removes one.
func (c Client) Do(method, path, body string, headers ...string) Reply {
	c.T.Helper()
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	must(c.T, err)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	} else if c.Browser != nil {
		request.Header.Set("Origin", c.URL)
	}
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Del(headers[i]); headers[i+1] != "" {
			request.Header.Set(headers[i], headers[i+1])
		}
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return c.Send(request)
}

// Send sends a request as it is.
func (c Client) Send(request *http.Request) Reply {
	c.T.Helper()
	response, err := cmp.Or(c.Browser, http.DefaultClient).Do(request)
	must(c.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(c.T, err)
	return Reply{response.Request, response.StatusCode, response.Header, string(body)}
}

// Call is Do for a request that must succeed. It decodes the answer, if there is one.
func Call[T any](c Client, method, path, body string) (answer T) {
	c.T.Helper()
	reply := c.Do(method, path, body)
	if reply.StatusCode/100 != 2 {
		c.T.Fatalf("%s %s: %d %s", method, path, reply.StatusCode, reply.Body)
	}
	if reply.Body != "" {
		must(c.T, json.Unmarshal([]byte(reply.Body), &answer))
	}
	return answer
}

// List reads a page of a list.
func List[T any](c Client, path string) []T {
	c.T.Helper()
	return Call[store.List[T]](c, http.MethodGet, path, "").Items
}

// Audit is the API's form of an audit.
type Audit struct {
	audit.Report
	ID     string
	State  store.State
	Reason string
	Runs   int
}

// Submit queues an audit, and gives its ID.
func (c Client) Submit(repository string) string {
	c.T.Helper()
	body, _ := json.Marshal(map[string]string{"repo": repository})
	return Call[Audit](c, http.MethodPost, "/api/audits", string(body)).ID
}

// Await waits for an audit to end.
func (c Client) Await(id string) (a Audit) {
	c.T.Helper()
	c.Until("the end of audit "+id, func() bool {
		a = Call[Audit](c, http.MethodGet, "/api/audits/"+id, "")
		return a.State.Ended()
	})
	return a
}

// AwaitCommit waits until the repository's newest audit is of the commit, and has ended.
func (c Client) AwaitCommit(repository, commit string) Audit {
	c.T.Helper()
	var audits store.List[store.Audit]
	c.Until("an audit of "+repository+" at "+commit, func() bool {
		_ = json.Unmarshal([]byte(c.Do(http.MethodGet, "/api/audits?repo="+repository, "").Body), &audits) // 404 until it is known
		return len(audits.Items) > 0 && audits.Items[0].Commit == commit && audits.Items[0].State.Ended()
	})
	return c.Await(audits.Items[0].ID)
}

// Until waits for something that another process does and gives no signal of.
func (c Client) Until(what string, done func() bool) {
	c.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.T.Fatalf("gave up waiting for %s", what)
		}
	}
}

// CreateApp goes through the manifest flow as an admin's browser does, for the organisation.
func (c Client) CreateApp(organisation string) {
	c.T.Helper()
	browser := c.NewBrowser()
	browser.Do(http.MethodGet, "/login?token="+c.Token, "")
	form := Call[web.AppForm](browser, http.MethodPost, "/api/app/form", `{"organisation": "`+organisation+`"}`)
	response, err := browser.Browser.PostForm(form.Action, url.Values{"manifest": {form.Manifest}, "confirm": {"yes"}})
	must(c.T, err)
	defer response.Body.Close()
	if !strings.HasSuffix(response.Request.URL.Path, "/installations/new") {
		body, _ := io.ReadAll(response.Body)
		c.T.Fatalf("creating the App ended at %s: %s", response.Request.URL.Path, body)
	}
}
