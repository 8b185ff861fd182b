package proxy

import (
	"bufio"
	"cmp"
	"net/http"
	"strings"
	"unicode"

	"sentinel/guard"
	"sentinel/guard/chat"
)

// complete serves a model call.
func (p *Proxy) complete(api chat.API, w http.ResponseWriter, r *http.Request, c caller) {
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	request, err := chat.ReadRequest(api, body)
	if err != nil {
		problem{http.StatusBadRequest, "invalid_request", "The request cannot be checked: " + err.Error() + "."}.write(w)
		return
	}
	route, ok := p.route(w, request.Model, c)
	if !ok {
		return
	}
	r, end := p.tracing.begin(r, route)
	defer end()
	p.metrics.requests.Inc()
	id := cmp.Or(r.Header.Get("X-Sentinel-Session-Id"), r.Header.Get("X-Session-Id"), request.Session)
	call, outcome := p.Begin(r.Context(), c.client, id, request)
	if !p.report(w, outcome) {
		return
	}
	answer := p.send(w, r, route, api.Path(), withModel(request.Body(), request.Model, route))
	if answer == nil {
		return
	}
	defer answer.Body.Close()
	if request.Stream || strings.HasPrefix(answer.Header.Get("Content-Type"), "text/event-stream") {
		source := bufio.NewReader(answer.Body)
		if start, _ := source.Peek(len(chat.ByteOrderMark)); string(start) == chat.ByteOrderMark {
			_, _ = source.Discard(len(start))
		}
		if !startsObject(source) {
			(&relay{proxy: p, w: w, answer: answer, call: call, watch: call.Watch(), stream: chat.Stream{API: api}}).run(r.Context(), source)
			return
		}
		answer.Body = readCloser{source, answer.Body} // some servers answer a request for a stream all at once
	}
	p.deliver(api, w, r, answer, call)
}

func (p *Proxy) deliver(api chat.API, w http.ResponseWriter, r *http.Request, answer *http.Response, call *guard.Call) {
	body, err := readAll(answer.Body, answer.ContentLength)
	if err != nil {
		p.unreachable(r.Context(), err).write(w)
		return
	}
	replies, unread := chat.ReadResponse(api, body)
	if outcome := call.Finish(r.Context(), replies, unread); p.report(w, outcome) {
		p.tracing.usage(r.Context(), body)
		respond(w, answer, chat.RewriteResponse(api, body, outcome.Rewrites))
	}
}

func startsObject(source *bufio.Reader) bool {
	for n := 1; ; n++ {
		start, err := source.Peek(n)
		if err != nil || !unicode.IsSpace(rune(start[n-1])) {
			return err == nil && start[n-1] == '{'
		}
	}
}
