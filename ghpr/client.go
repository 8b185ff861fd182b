package ghpr

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"
)

// Options say which GitHub to talk to, and how patiently.
type Options struct {
	// URL is https://github.com, the default, or an Enterprise Server's address.
	URL string
	// Pace is the gap between writes, one second by default. The waits between
	// retries are multiples of it.
	Pace time.Duration
	// Timeout bounds one attempt at a request, 30 seconds by default.
	Timeout time.Duration
	// Attempts is how often a request is sent before its failure counts, five times by default.
	Attempts int
	// MaxWait is the longest that a request waits for a rate limit before it
	// fails with a *RateLimitError, two minutes by default.
	MaxWait time.Duration
}

// server is one GitHub, with Options' defaults filled in.
type server struct {
	Options
	api *url.URL // ends in a slash
}

func newServer(o Options) (server, error) {
	web, err := url.Parse(cmp.Or(o.URL, "https://github.com"))
	if err != nil || web.Host == "" || web.User != nil || (web.Scheme != "https" && web.Scheme != "http") {
		return server{}, errors.New("SENTINEL_GITHUB_URL must be an address such as https://github.com")
	}
	host := strings.ToLower(web.Host)
	api := &url.URL{Scheme: web.Scheme, Host: host, Path: "/api/v3/"}
	if host == "github.com" || host == "www.github.com" || strings.HasSuffix(host, ".ghe.com") {
		web.Scheme, host = "https", strings.TrimPrefix(host, "www.")
		api = &url.URL{Scheme: "https", Host: "api." + host, Path: "/"}
	}
	return server{api: api, Options: Options{
		URL:      web.Scheme + "://" + host,
		Pace:     cmp.Or(o.Pace, time.Second),
		Timeout:  cmp.Or(o.Timeout, 30*time.Second),
		Attempts: cmp.Or(o.Attempts, attempts),
		MaxWait:  cmp.Or(o.MaxWait, 2*time.Minute),
	}}, nil
}

// Reaches reports whether this GitHub can send webhooks to the address. GitHub's own
// hosts refuse one that is not on the internet; an Enterprise Server may share its network.
func (o Options) Reaches(address string) bool {
	s, err := newServer(o)
	to, malformed := url.Parse(address)
	if err != nil || malformed != nil || to.Host == "" {
		return false
	}
	return s.api.Path != "/" || onInternet(strings.ToLower(to.Hostname()))
}

func onInternet(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsGlobalUnicast() && !ip.IsPrivate()
	}
	return !slices.Contains([]string{"", ".localhost", ".local", ".internal", ".lan"}, path.Ext(host))
}

// credential gives the bearer token for a request, or "" for none. A token that
// GitHub has just rejected is passed back, so that it can be replaced.
type credential func(ctx context.Context, rejected string) (string, error)

func fixed(token string) credential {
	return func(context.Context, string) (string, error) { return token, nil }
}

func (s server) client(who *account, token credential) *github.Client {
	api := github.NewClient(&http.Client{Transport: &transport{server: s, account: who, token: token}})
	api.BaseURL, api.UserAgent = s.api, "sentinel"
	return api
}

// Client acts as the owner of one token. It is safe for concurrent use.
type Client struct {
	server  server
	account *account
	api     *github.Client
}

// NewClient makes a client without contacting GitHub. With an empty token it
// can only read public repositories.
func NewClient(token string, o Options) (*Client, error) {
	s, err := newServer(o)
	if err != nil {
		return nil, err
	}
	who := newAccount(s.Pace)
	return &Client{server: s, account: who, api: s.client(who, fixed(token))}, nil
}

// Repo returns a handle on the repository "owner/name".
func (c *Client) Repo(fullName string) *Repo {
	return newRepo(c.server, c.account, c.api, fullName, c.login)
}

func (c *Client) login(ctx context.Context) (string, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if status(err) == http.StatusForbidden {
		return "github-actions[bot]", nil // a workflow's token belongs to no user
	}
	return user.GetLogin(), err
}

// pageSize is the most that GitHub puts on a page.
const pageSize = 100

// pages follows a listing's Link headers to its end.
func pages[T any](list func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for page := (github.ListOptions{PerPage: pageSize}); ; {
		items, response, err := list(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if response.NextPage <= page.Page {
			return all, nil
		}
		page.Page = response.NextPage
	}
}
