package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"sentinel/guard"
	"sentinel/guard/chat"
)

// problem is an error in a shape that suits both OpenAI's clients and Anthropic's.
type problem struct {
	status        int
	code, message string
}

const (
	codeBlocked   = "policy_violation"
	codeUnchecked = "policy_unchecked"
)

func (p problem) body() []byte {
	kind := "invalid_request_error"
	switch {
	case p.code == codeBlocked:
		kind = codeBlocked
	case p.status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case p.status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	body, _ := json.Marshal(map[string]any{"type": "error", "error": map[string]any{"message": p.message, "type": kind, "param": nil, "code": p.code}})
	return body
}

func (p problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if p.code == codeBlocked || p.code == codeUnchecked {
		w.Header().Set("X-Should-Retry", "false")
	}
	w.WriteHeader(p.status)
	_, _ = w.Write(p.body())
}

// refused keeps a failure's cause for the log, since it may tell of the operator's servers.
func refused(refusal error) problem {
	if blocked, ok := errors.AsType[*guard.Blocked](refusal); ok {
		return problem{http.StatusBadRequest, codeBlocked, "Blocked by policy (" + blocked.Rule + "): " + blocked.Message}
	}
	if errors.Is(refusal, chat.ErrUnreadable) {
		return problem{http.StatusBadGateway, codeUnchecked, "The provider's answer could not be read, so it was not checked and is withheld."}
	}
	return problem{http.StatusServiceUnavailable, codeUnchecked, "The policy could not be checked, and the guard fails closed. Its log has the cause."}
}

// unchecked is the outcome of a failure outside the engines.
func (p *Proxy) unchecked(ctx context.Context, err error) guard.Outcome {
	o := guard.Outcome{Failure: err}
	if !p.Config.FailOpen {
		o.Refusal = &guard.Unchecked{Cause: err}
	}
	p.Log.WarnContext(ctx, "a check failed", "error", err)
	p.observe(ctx, o)
	return o
}

// report puts an outcome in the headers. If the call is refused it says so, and returns false.
func (p *Proxy) report(w http.ResponseWriter, o guard.Outcome) bool {
	h := w.Header()
	if o.Failure != nil {
		h.Set("X-Sentinel-Unchecked", "true")
	} else if o.Missed {
		h.Set("X-Sentinel-Unchecked", "earlier")
	}
	set := func(name, value string) {
		if value != "" && p.Config.Intervention.Headers {
			h.Set(name, headerText(value))
		}
	}
	set("X-Sentinel-Workflow-State", o.State)
	set("X-Sentinel-Intervention", strings.Join(o.Guided, ","))
	set("X-Sentinel-Violations", strings.Trim(h.Get("X-Sentinel-Violations")+","+o.Rules(), ","))
	if o.Refusal != nil {
		refused(o.Refusal).write(w)
	}
	return o.Refusal == nil
}

// headerText percent-encodes what is not printable ASCII.
func headerText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if ' ' <= r && r <= '~' {
			out.WriteRune(r)
		} else {
			out.WriteString(url.QueryEscape(string(r)))
		}
	}
	return out.String()
}
