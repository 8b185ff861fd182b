package ghpr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	// attempts is how often a request is sent before its failure counts, unless Options say otherwise.
	attempts = 5
	// maxAnswer bounds an answer's size; a full page of PRs is a few megabytes.
	maxAnswer = 64 << 20
)

// Gate is asked before every attempt at a write, after any waiting. An error
// from it stops the write, and is returned wrapped.
type Gate func(context.Context) error

type gateKey struct{}

func withGate(ctx context.Context, gate Gate) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

// transport is the one way out to GitHub's API. It holds requests to the
// allow-list, adds the token, paces and gates writes, and retries.
type transport struct {
	server  server
	account *account
	token   credential
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	kind, err := allowed(t.server.api, request.Method, request.URL, body)
	if err != nil {
		return nil, err
	}
	c := &call{transport: t, request: request, body: body, effect: kind}
	for try := 1; ; try++ {
		response, again, err := c.attempt()
		if !again || try == t.server.Attempts {
			return response, err
		}
		if err := t.server.backOff(request.Context(), try); err != nil {
			return nil, err
		}
	}
}

func (s server) backOff(ctx context.Context, try int) error { return sleep(ctx, s.Pace<<try/4) }

// call is one request over all its attempts.
type call struct {
	*transport
	request  *http.Request
	body     []byte
	effect   effect
	rejected string // the token that got a 401
}

func (c *call) attempt() (response *http.Response, again bool, err error) {
	ctx := c.request.Context()
	if c.effect != reads {
		release, err := c.account.takeTurn(ctx)
		if err != nil {
			return nil, false, err
		}
		defer release()
	}
	token, err := c.clear(ctx)
	if err != nil {
		return nil, false, err
	}
	response, content, err := c.send(ctx, token)
	switch {
	case err != nil:
		return nil, c.effect != single, fmt.Errorf("%w (%s): try again later", ErrUnavailable, err.Error())
	case response.StatusCode >= http.StatusInternalServerError:
		return nil, c.effect != single, fmt.Errorf("%w (%s): try again later", ErrUnavailable, response.Status)
	case c.account.noteLimit(response, content):
		return nil, true, &RateLimitError{Until: c.account.limitedUntil()}
	case response.StatusCode == http.StatusUnauthorized && c.rejected == "" && token != "":
		c.rejected = token
		return response, true, nil
	}
	// go-github would refuse later requests by this header, which are ours to time.
	response.Header.Del("X-RateLimit-Reset")
	return response, false, nil
}

// clear does all that must come before an attempt, the gate last, and gives the token.
func (c *call) clear(ctx context.Context) (string, error) {
	if err := c.account.waitOutLimit(ctx, c.server.MaxWait); err != nil {
		return "", err
	}
	token, err := c.token(ctx, c.rejected)
	if gate, _ := ctx.Value(gateKey{}).(Gate); err == nil && gate != nil && c.effect != reads {
		err = gate(ctx)
	}
	return token, err
}

func (c *call) send(ctx context.Context, token string) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.server.Timeout)
	defer cancel()
	request := c.request.Clone(ctx)
	request.Body, request.GetBody = nil, nil
	if len(c.body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(c.body))
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	if response.StatusCode < http.StatusMultipleChoices && !strings.Contains(request.Header.Get("Accept"), "raw") {
		content = pruned(content)
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(content)), int64(len(content))
	return response, content, err
}

// once makes a write that must not be doubled. After an attempt that got no
// answer, or that GitHub turned down as invalid, it asks done whether the
// effect is there after all.
func (s server) once(ctx context.Context, write func() error, done func() (bool, error)) error {
	for try := 1; ; try++ {
		err := write()
		unanswered := errors.Is(err, ErrUnavailable)
		if !unanswered && !rejected(err) {
			return err
		}
		if err := s.backOff(ctx, try); err != nil {
			return err
		}
		if there, err := done(); there || err != nil {
			return err
		}
		if !unanswered || try == attempts {
			return err
		}
	}
}
