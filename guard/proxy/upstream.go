package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"sentinel/guard/chat"
	"sentinel/internal/llm"
)

// route is a provider, with the key that this caller may use there.
type route struct {
	llm.Route
	lent bool
}

func (p *Proxy) route(w http.ResponseWriter, model string, c caller) (route, bool) {
	found, err := llm.Resolve(p.Settings.Models, cmp.Or(model, llm.DefaultModel(p.Settings.Models)))
	r := route{found, c.trusted && found.Key != ""}
	if !r.lent {
		r.Key = c.own
	}
	switch {
	case err != nil:
		problem{http.StatusBadRequest, "model_not_found", err.Error()}.write(w)
	case r.Key == "" && r.KeyVariable != "":
		problem{http.StatusUnauthorized, "invalid_api_key", "The guard has no key for this model: set " + r.KeyVariable + " where it runs."}.write(w)
	default:
		return r, true
	}
	return r, false
}

// withModel gives the body the model's name as its provider knows it.
func withModel(body []byte, asked string, r route) []byte {
	if asked != r.Model {
		body, _ = sjson.SetBytes(body, "model", r.Model)
	}
	return body
}

// pass forwards a request whose answer holds nothing that a model wrote.
func (p *Proxy) pass(w http.ResponseWriter, r *http.Request, c caller) {
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	model := gjson.GetBytes(body, "model").Str
	route, ok := p.route(w, cmp.Or(model, r.PathValue("model"), "any"), c)
	if !ok {
		return
	}
	path := strings.TrimPrefix(r.URL.Path, "/v1")
	switch {
	case r.PathValue("model") != "":
		path = "/models/" + url.PathEscape(route.Model)
		if strings.Contains(route.Model, "..") {
			problem{http.StatusNotFound, "model_not_found", "That is no model's name."}.write(w)
			return
		}
	case model != "":
		body = withModel(body, model, route)
	}
	if answer := p.send(w, r, route, path, body); answer != nil {
		defer answer.Body.Close()
		copyHeader(w.Header(), answer.Header)
		w.WriteHeader(answer.StatusCode)
		if _, err := io.Copy(w, answer.Body); err != nil {
			panic(http.ErrAbortHandler)
		}
	}
}

// send returns a provider's successful answer. Any other it passes on itself, and returns nil.
func (p *Proxy) send(w http.ResponseWriter, r *http.Request, to route, path string, body []byte) *http.Response {
	request, err := http.NewRequestWithContext(r.Context(), r.Method, to.BaseURL+path, bytes.NewReader(body))
	if err != nil {
		p.unreachable(r.Context(), err).write(w)
		return nil
	}
	request.URL.RawQuery = r.URL.RawQuery
	to.authorize(request.Header, r.Header, path)
	answer, err := p.transport.RoundTrip(request)
	if err == nil {
		err = decompress(answer)
	}
	if err == nil && answer.StatusCode/100 == 2 {
		return answer
	}
	if err == nil {
		defer answer.Body.Close()
		body, err = readAll(answer.Body, answer.ContentLength)
	}
	switch {
	case err != nil:
		p.unreachable(r.Context(), err).write(w)
	case answer.StatusCode < http.StatusBadRequest: // a client would follow it past the guard
		p.unreachable(r.Context(), errors.New("it redirects: correct the base URL")).write(w)
	case to.lent: // some providers repeat a key that they refuse
		respond(w, answer, bytes.ReplaceAll(body, []byte(to.Key), []byte("[the guard's key]")))
	default:
		respond(w, answer, body)
	}
	return nil
}

func (r route) authorize(to, from http.Header, path string) {
	copyHeader(to, from)
	to.Set("Content-Type", "application/json")
	if r.Key != "" {
		to.Set("Authorization", "Bearer "+r.Key)
	}
	// Anthropic's own API takes a key in its own header, and only a caller's own token as a bearer's.
	if r.Key != "" && strings.HasPrefix(path, chat.Messages{}.Path()) && (r.lent || from.Get("Authorization") == "") {
		if to.Set("X-Api-Key", r.Key); r.Provider == "anthropic" {
			to.Del("Authorization")
		}
	}
	if r.lent { // the account to bill goes with the key
		to.Del("Openai-Organization")
		to.Del("Openai-Project")
	}
}

// copyHeader leaves out what belongs to one connection, credentials, and the guard's own headers.
func copyHeader(to, from http.Header) {
	for name, values := range from {
		switch name {
		case "Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Alt-Svc", "Strict-Transport-Security",
			"Content-Length", "Accept-Encoding", "Content-Encoding",
			"Authorization", "Proxy-Authorization", "Api-Key", "X-Api-Key", "Cookie", "Set-Cookie", "X-Session-Id":
		default:
			if !strings.HasPrefix(name, "X-Sentinel-") && !strings.HasPrefix(name, "Access-Control-") {
				to[name] = values
			}
		}
	}
}

func respond(w http.ResponseWriter, answer *http.Response, body []byte) {
	copyHeader(w.Header(), answer.Header)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(answer.StatusCode)
	_, _ = w.Write(body)
}

func (p *Proxy) unreachable(ctx context.Context, err error) problem {
	if ctx.Err() == nil {
		p.Log.WarnContext(ctx, "the provider gave no usable answer", "error", err)
	}
	return problem{http.StatusBadGateway, "provider_unavailable", "The provider gave no usable answer. The guard's log has the cause."}
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	body, err := readAll(r.Body, r.ContentLength)
	if errors.Is(err, chat.ErrTooLarge) {
		problem{http.StatusRequestEntityTooLarge, "request_too_large", "The request is larger than 32 MB."}.write(w)
	} else if err != nil {
		problem{http.StatusBadRequest, "invalid_request", "The request's body could not be read."}.write(w)
	}
	return body, err == nil
}

// readAll trusts a declared length only as far as a small first buffer.
func readAll(r io.Reader, length int64) ([]byte, error) {
	if length > chat.MaxBody {
		return nil, chat.ErrTooLarge
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), 256<<10)+bytes.MinRead))
	n, err := body.ReadFrom(io.LimitReader(r, chat.MaxBody+1))
	if n > chat.MaxBody {
		return nil, chat.ErrTooLarge
	}
	return body.Bytes(), err
}

type readCloser struct {
	io.Reader
	io.Closer
}
