package llm

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sentinel/internal/inert"
)

// ProviderError reports a provider that refused a call or could not be reached.
type ProviderError struct {
	Model      string
	Status     int // zero when there was no usable answer
	Code       string
	Message    string
	RetryAfter time.Duration

	final bool // the server says that another attempt would fail too
}

const (
	codeTimeout  = "timeout"
	codeDeclined = "content_filter"
	codeMisuse   = "cyber_policy" // OpenAI sends it for one request, and also when it has withdrawn access

	// mostDeclines in a row mean that access is gone, whatever the message says.
	mostDeclines = 3
)

func (e *ProviderError) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("the call to %s failed: %s", e.Model, e.Message)
	}
	text := fmt.Sprintf("%s answered %d: %s", e.Model, e.Status, e.Message)
	switch {
	case e.Status == http.StatusUnauthorized:
		return text + " (check the API key)"
	case e.Code == codeMisuse && e.final:
		return text + " (its provider has limited security work on this account: ask it for access, or name another model)"
	case e.unpaid():
		return text + " (check the account's credit and spending limits)"
	case e.Status == http.StatusNotFound || e.Status/100 == 3:
		return text + " (check the model's name and the base URL)"
	}
	return text
}

// unpaid reports an account that is out of money, which both providers may answer with 429, as they do a rate limit.
func (e *ProviderError) unpaid() bool {
	return e.Status == http.StatusPaymentRequired || holdsAny(e.Code, "insufficient_quota", "credit_balance", "spend_limit", "usage_limit")
}

// temporary is false for our own time limit, since each further attempt could be billed in full.
func (e *ProviderError) temporary() bool {
	if e.final || e.Code == codeTimeout || e.unpaid() || e.OfRequest() {
		return false
	}
	return e.Status >= 500 || slices.Contains([]int{0, http.StatusOK, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, e.Status)
}

// OfRequest reports whether the fault is of this request alone, so that others
// may succeed: it was too long, or the model declined it.
func (e *ProviderError) OfRequest() bool {
	return e.TooLong() || e.Code == codeDeclined || e.Code == codeMisuse && !e.final ||
		e.Status == http.StatusBadRequest && holdsAny(strings.ToLower(e.Message), codeDeclined, "content filtering policy")
}

// TooLong reports whether a shorter request may succeed.
func (e *ProviderError) TooLong() bool {
	text := strings.ToLower(e.Code + " " + e.Message)
	switch {
	case e.Code == codeMisuse:
		return false
	case e.Status == http.StatusBadRequest:
		return holdsAny(text, "context", "too long", "token count")
	case e.Status == http.StatusTooManyRequests: // it alone is over the account's tokens a minute
		return strings.Contains(text, "request too large")
	}
	return e.Status == http.StatusRequestEntityTooLarge || e.Code == codeCutPrompt
}

func holdsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func (x *exchange) failure(answer *http.Response, body []byte) *ProviderError {
	field := func(path string) string { return gjson.GetBytes(body, path).Str }
	e := &ProviderError{
		Model: x.model.name, Status: answer.StatusCode, RetryAfter: retryAfter(answer.Header),
		Code:  cmp.Or(field("error.details.error_code"), field("error.code"), field("error.type")),
		final: answer.Header.Get("X-Should-Retry") == "false" || field("error.type") == "insufficient_quota",
		Message: x.clean(cmp.Or(field("error.message"), field("0.error.message"), field("error"), field("message"),
			field("detail"), http.StatusText(answer.StatusCode))),
	}
	if e.Code == codeMisuse {
		e.final = x.model.declines.Add(1) >= mostDeclines || holdsAny(strings.ToLower(e.Message), "revoked", "suspended", "temporarily limited")
	}
	return e
}

// clean makes a server's words fit for a report: some repeat the key that they refuse.
func (x *exchange) clean(text string) string {
	if key := x.model.route.Key; key != "" {
		text = strings.ReplaceAll(text, key, "the key")
	}
	return inert.Clip(inert.Line(x.client.Mask(text)), 300)
}

func retryAfter(h http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(min(ms, 1e9) * float64(time.Millisecond))
	}
	if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return 0
}
