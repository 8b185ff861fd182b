package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"sentinel/audit"
)

const (
	maxAttempts     = 4
	longestWait     = 90 * time.Second // a provider that asks for more is not waited for
	maxResponseSize = 64 << 20
)

// exchange is the HTTP client of one call: it retries, and around each attempt
// it checks the switch, reserves and settles.
type exchange struct {
	client  *Client
	model   *model
	request Request

	usage    audit.Usage
	response []byte
	err      error
}

// Do sends langchaingo's chat request.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err == nil {
		body, err = x.send(request, func(quirks uint32) (string, []byte) {
			if x.model.usesResponses(quirks) {
				return x.model.route.BaseURL + "/responses", x.adapt(body, quirks)
			}
			return request.URL.String(), x.adapt(body, quirks)
		})
	}
	if used, reported := x.model.price.used(body); err == nil && reported {
		err = x.cutPrompt(used.InputTokens)
	}
	body = asCompletion(body)
	if x.err = err; err != nil {
		return nil, err
	}
	x.response = body
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(readable(body)))}, nil
}

// send retries with backoff, and at once when the server has named a parameter that it refuses.
func (x *exchange) send(request *http.Request, build func(quirks uint32) (url string, body []byte)) ([]byte, error) {
	ctx := request.Context()
	for attempt := 1; ; attempt++ {
		quirks := x.model.refused.Load()
		url, body := build(quirks)
		response, err := x.attempt(request, url, body)
		failure, ok := errors.AsType[*ProviderError](err)
		if !ok {
			x.model.declines.Store(0)
			return response, err
		}
		if x.model.learn(failure, quirks) != quirks {
			continue
		}
		if !failure.temporary() || attempt >= maxAttempts || failure.RetryAfter > longestWait {
			return nil, err
		}
		wait := x.client.Backoff << (attempt - 1)
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(max(failure.RetryAfter, wait+rand.N(wait))):
		}
	}
}

func (x *exchange) attempt(request *http.Request, url string, body []byte) ([]byte, error) {
	ctx, c := request.Context(), x.client
	most := x.model.price.most(len(body), x.request.MaxTokens)
	reservation, err := c.Budget.Reserve(ctx, most)
	if err != nil {
		return nil, err
	}
	var response []byte
	var used audit.Usage
	if err = c.Halted(ctx); err == nil { // after Reserve, which may have waited
		start := time.Now()
		var billed bool
		response, billed, err = x.post(request, url, body)
		if reported, ok := x.model.price.used(response); ok {
			used = reported
		} else if billed {
			used = audit.Usage{Calls: 1, CostUSD: most}
		}
		x.record(ctx, used, time.Since(start), err)
	}
	after, cancel := afterwards(ctx)
	defer cancel()
	_ = reservation.Settle(after, used) // on failure the whole reservation stays spent
	return response, err
}

func (x *exchange) record(ctx context.Context, used audit.Usage, took time.Duration, err error) {
	x.usage = x.usage.Plus(used)
	event := audit.Event{Kind: audit.ModelCalled, Name: x.model.name, Usage: used, Status: audit.OK, Took: took}
	if err != nil {
		event.Status, event.Text = audit.Failed, err.Error()
	}
	audit.Emit(ctx, event)
}

// post makes one attempt. It may have been billed if the request was sent and not refused.
func (x *exchange) post(request *http.Request, url string, body []byte) (response []byte, billed bool, err error) {
	var sent atomic.Bool
	ctx, cancel := context.WithTimeout(request.Context(), x.client.Settings.ModelTimeout)
	defer cancel()
	fresh, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}),
		http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	fresh.Header = request.Header
	answer, err := x.client.transport.RoundTrip(fresh)
	if err == nil {
		defer answer.Body.Close()
		response, err = io.ReadAll(io.LimitReader(answer.Body, maxResponseSize))
	}
	switch {
	case err != nil && request.Context().Err() != nil:
		return nil, sent.Load(), context.Cause(request.Context())
	case err != nil && ctx.Err() != nil:
		message := fmt.Sprintf("no answer in %s (raise SENTINEL_MODEL_TIMEOUT)", x.client.Settings.ModelTimeout)
		return nil, sent.Load(), &ProviderError{Model: x.model.name, Code: codeTimeout, Message: message}
	case err != nil:
		return nil, sent.Load(), &ProviderError{Model: x.model.name, Message: x.clean(err.Error())}
	case answer.StatusCode != http.StatusOK || gjson.GetBytes(response, "error").IsObject():
		return response, answer.StatusCode == http.StatusGatewayTimeout, x.failure(answer, response)
	}
	return response, true, nil
}
