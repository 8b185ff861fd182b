package web

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// failuresAMinute is how often one address may fail to sign in.
const failuresAMinute = 20

// attempts limits failed sign-ins by address.
type attempts struct {
	mu       sync.Mutex
	failures *simplelru.LRU[netip.Addr, *rate.Limiter]
}

func newAttempts() *attempts {
	failures, _ := simplelru.NewLRU[netip.Addr, *rate.Limiter](1<<16, nil) // it fails only for a size below one
	return &attempts{failures: failures}
}

// admit counts an attempt if it was wrong, and reports whether its result may be told.
// Past the limit a right one is refused too, or guessing could go on.
func (a *attempts) admit(client netip.Addr, right bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	limiter, failed := a.failures.Get(client)
	if right {
		return !failed || limiter.Tokens() >= 1
	}
	if !failed {
		limiter = rate.NewLimiter(rate.Every(time.Minute/failuresAMinute), failuresAMinute)
		a.failures.Add(client, limiter)
	}
	return limiter.Allow()
}

// client is the request's address, behind any trusted proxies. An IPv6 network counts as one address.
func (s *Server) client(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap()
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		earlier, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(s.proxies, func(network netip.Prefix) bool { return network.Contains(address) }) {
			break
		}
		address = earlier.Unmap()
	}
	if network, err := address.Prefix(64); err == nil {
		return network.Addr()
	}
	return address
}
