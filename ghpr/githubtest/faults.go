package githubtest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Request is one API request that the server got.
type Request struct {
	Method string
	Path   string // below /api/v3
	Route  string // as in Routes; empty for a path that the server does not have
	Body   string
	// Status is what handling it gave, even if that answer was then lost; or the fault's, if it was never handled.
	Status int
	Time   time.Time
}

// IsWrite reports whether the request would change a repository.
func (r Request) IsWrite() bool {
	return r.Method != http.MethodGet && strings.HasPrefix(r.Path, "/repos")
}

func (r Request) String() string { return fmt.Sprintf("%s %s: %d", r.Method, r.Path, r.Status) }

// Requests lists every API request so far.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

// Writes lists the requests so far that tried to change a repository, whatever came of them.
func (s *Server) Writes() []Request { return filter(s.Requests(), Request.IsWrite) }

// Exchange is a request that was handled, with its answer.
type Exchange struct {
	Request Request
	HTTP    *http.Request // its body has been read
	Status  int
	Header  http.Header
	Answer  []byte
}

// Watch has every later exchange shown to watch, before the client sees the answer.
func (s *Server) Watch(watch func(Exchange)) {
	defer s.lock()()
	s.watch = watch
}

func (s *Server) log(r Request, status int) func(Exchange) {
	defer s.lock()()
	r.Status, r.Time = status, time.Now()
	s.requests = append(s.requests, r)
	return s.watch
}

// Fault is a way for a request to go wrong. The zero Fault lets it through.
type Fault struct {
	Status  int // an HTTP status, Hang or Cut
	Header  http.Header
	Message string
	// AfterEffect has the request take effect first, so that only its answer is lost.
	AfterEffect bool
}

// The statuses of faults that give no answer.
const (
	Hang = -1 // until the client gives up
	Cut  = -2 // the connection is closed at once
)

// RateLimited is GitHub's secondary rate limit, which names a wait.
func RateLimited(seconds int) Fault {
	return Fault{Status: http.StatusForbidden, Message: "You have exceeded a secondary rate limit.",
		Header: http.Header{"Retry-After": {strconv.Itoa(seconds)}}}
}

// TooQuickly is GitHub's limit on new PRs, which reads like a fault of the request.
func TooQuickly() Fault {
	return Fault{Status: http.StatusUnprocessableEntity, Message: "Validation Failed: was submitted too quickly"}
}

// Exhausted is GitHub's primary rate limit, which names the time that it ends.
func Exhausted(reset time.Time) Fault {
	return Fault{Status: http.StatusForbidden, Message: "API rate limit exceeded.",
		Header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {strconv.FormatInt(reset.Unix(), 10)}}}
}

// Fail has decide pick each later request's fault, or ends all faults if it is
// nil. It runs before the request is handled, on the request's goroutine, and
// may call the server's methods, to act as a person at just that moment.
func (s *Server) Fail(decide func(Request) Fault) {
	defer s.lock()()
	s.fault = decide
}

// FailNext is Fail for the next n requests with this method whose path ends in suffix.
func (s *Server) FailNext(n int, method, suffix string, fault Fault) {
	var seen atomic.Int64
	s.Fail(func(r Request) Fault {
		if r.Method == method && strings.HasSuffix(r.Path, suffix) && seen.Add(1) <= int64(n) {
			return fault
		}
		return Fault{}
	})
}

func (s *Server) faultFor(r Request) Fault {
	s.mu.Lock()
	decide := s.fault
	s.mu.Unlock()
	if decide == nil {
		return Fault{}
	}
	return decide(r)
}

func (f Fault) answer(w http.ResponseWriter, request *http.Request, closing <-chan struct{}) {
	if f.Status == Hang {
		select {
		case <-request.Context().Done():
		case <-closing:
		}
	}
	if f.Status < 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), f.Header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.Status)
	fmt.Fprintf(w, `{"message":%q}`, f.Message)
}
