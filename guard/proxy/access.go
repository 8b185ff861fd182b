package proxy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"sentinel/guard/session"
)

// caller is who sent a request.
type caller struct {
	client   string // owns sessions: a digest of the key, or "local" for none
	rateKey  string
	trusted  bool   // is lent the provider keys
	operator bool   // sees every client's sessions
	own      string // a key that may be a provider's, which the guard's own never are
}

// keyring holds digests, so that a lookup's time says nothing about a key. The admin token's is true.
type keyring struct {
	digests  map[[sha256.Size]byte]bool
	required bool
}

func newKeyring(keys []string, admin string) keyring {
	k := keyring{digests: map[[sha256.Size]byte]bool{}, required: len(keys) > 0}
	for key := range strings.SplitSeq(strings.Join(keys, ","), ",") {
		k.digests[sha256.Sum256([]byte(strings.TrimSpace(key)))] = false
	}
	k.digests[sha256.Sum256([]byte(admin))] = true
	delete(k.digests, sha256.Sum256(nil))
	return k
}

func (k keyring) identify(r *http.Request, key string) caller {
	digest := sha256.Sum256([]byte(key))
	c := caller{client: hex.EncodeToString(digest[:12])}
	if key == "" {
		c.client = "local"
	}
	c.rateKey = c.client
	if c.operator, c.trusted = k.digests[digest]; c.trusted {
		return c
	}
	c.own, c.trusted = key, !k.required && isLocal(r)
	if c.operator = c.trusted && key == ""; !c.trusted { // a stranger can make up keys, but not addresses
		c.rateKey, _, _ = net.SplitHostPort(r.RemoteAddr)
	}
	return c
}

// isLocal reports whether a program on this machine made the request for itself.
// A browser acting for a web page names another host or origin, and a reverse
// proxy acting for a stranger says so in a header.
func isLocal(r *http.Request) bool {
	relayed := slices.ContainsFunc([]string{"Origin", "Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Via"},
		func(name string) bool { return len(r.Header[name]) > 0 })
	site := r.Header.Get("Sec-Fetch-Site")
	return isLocalName(r.RemoteAddr) && isLocalName(r.Host) && !relayed && (site == "" || site == "none" || site == "same-origin")
}

// bearer finds the key where OpenAI's clients put it, or else Anthropic's.
func bearer(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return strings.TrimSpace(r.Header.Get("X-Api-Key"))
}

func unauthorized() problem {
	return problem{http.StatusUnauthorized, "invalid_api_key", "Use one of the guard's auth.keys as the API key. " +
		"While it has none, it serves only programs on its own machine that call it as localhost."}
}

// api admits a call to a provider. It takes no Basic credentials, which a browser would send for any page.
func (p *Proxy) api(serve func(http.ResponseWriter, *http.Request, caller)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := p.keys.identify(r, bearer(r))
		if !c.trusted && (!p.Config.Auth.Passthrough || c.own == "") {
			unauthorized().write(w)
		} else if p.admit(w, r, c) {
			serve(w, r, c)
		}
	}
}

// admit applies the rate limit. When the store cannot be asked, fail_open decides.
func (p *Proxy) admit(w http.ResponseWriter, r *http.Request, c caller) bool {
	limit := p.Config.RateLimit
	if limit.PerMinute == 0 {
		return true
	}
	wait, err := p.Store.Admit(r.Context(), c.rateKey, limit)
	if err != nil {
		return p.report(w, p.unchecked(r.Context(), err))
	}
	if wait > 0 {
		p.metrics.limited.Inc()
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		problem{http.StatusTooManyRequests, "rate_limit_exceeded", fmt.Sprintf("The guard allows each client %d requests a minute.", limit.PerMinute)}.write(w)
	}
	return wait <= 0
}

// private admits a look at what the guard knows, and says whose sessions may be shown.
// A browser gives its key as the password.
func (p *Proxy) private(serve func(w http.ResponseWriter, r *http.Request, client string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, key, basic := r.BasicAuth()
		if !basic {
			key = bearer(r)
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch c := p.keys.identify(r, key); {
		case c.operator:
			serve(w, r, session.Everyone)
		case c.trusted:
			serve(w, r, c.client)
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="Sentinel guard", charset="UTF-8"`)
			unauthorized().write(w)
		}
	}
}
