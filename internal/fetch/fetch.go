// Package fetch reads from the services that describe packages, with a time
// limit, a size limit and retries. Its errors never hold a URL's credentials.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// MaxSize is the size of the largest answer that is read.
const MaxSize = 128 << 20

const (
	timeout = time.Minute
	tries   = 3
)

// ErrNotFound reports that the server has nothing at the address.
var ErrNotFound = errors.New("not found")

// Request is a GET, or with a body a POST.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte
	Client *http.Client // nil for the default one
}

// Response is a successful answer.
type Response struct {
	URL    *url.URL // after redirects
	Header http.Header
	Body   []byte
}

// Do sends a request that is safe to repeat.
func Do(ctx context.Context, r Request) (Response, error) {
	address, err := url.Parse(r.URL)
	if err != nil || address.Scheme == "" {
		return Response{}, errors.New("its address is not a URL")
	}
	wait := backoff.NewExponentialBackOff()
	wait.InitialInterval = 200 * time.Millisecond
	response, err := backoff.Retry(ctx, func() (Response, error) { return try(ctx, r) }, backoff.WithBackOff(wait), backoff.WithMaxTries(tries))
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if err != nil {
		return Response{}, fmt.Errorf("%s: %w", address.Host, err)
	}
	return response, nil
}

func try(ctx context.Context, r Request) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	method := http.MethodGet
	if r.Body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return Response{}, backoff.Permanent(err)
	}
	if r.Header != nil {
		request.Header = r.Header
	}
	response, err := cmp.Or(r.Client, http.DefaultClient).Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	if err := refusal(response.StatusCode); err != nil {
		return Response{}, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxSize+1))
	if len(body) > MaxSize {
		return Response{}, backoff.Permanent(fmt.Errorf("the answer is larger than %d MB", MaxSize>>20))
	}
	return Response{cmp.Or(response.Request, request).URL, response.Header, body}, err
}

func refusal(status int) error {
	switch {
	case status == http.StatusOK:
		return nil
	case status == http.StatusNotFound:
		return backoff.Permanent(ErrNotFound)
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fmt.Errorf("it answered %d %s", status, http.StatusText(status))
	}
	return backoff.Permanent(fmt.Errorf("it answered %d %s", status, http.StatusText(status)))
}
