package llm

import (
	"cmp"
	"fmt"
	"net/http"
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
}

const codeTimeout = "timeout"

func (e *ProviderError) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("the call to %s failed: %s", e.Model, e.Message)
	}
	text := fmt.Sprintf("%s answered %d: %s", e.Model, e.Status, e.Message)
	switch {
	case e.Status == http.StatusUnauthorized:
		return text + " (check the API key)"
	case e.Status == http.StatusNotFound || e.Status/100 == 3:
		return text + " (check the model's name and the base URL)"
	}
	return text
}

// temporary is false for an empty account, which OpenAI also reports as 429,
// and for our own time limit, since each further attempt could be billed in full.
func (e *ProviderError) temporary() bool {
	switch e.Status {
	case 0, http.StatusOK, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return e.Code != "insufficient_quota" && e.Code != codeTimeout
	}
	return e.Status >= 500
}

// TooLong reports whether the request did not fit the model's context.
func (e *ProviderError) TooLong() bool {
	text := strings.ToLower(e.Code + " " + e.Message)
	return e.Status == http.StatusRequestEntityTooLarge || e.Status == http.StatusBadRequest &&
		(strings.Contains(text, "context") || strings.Contains(text, "too long"))
}

func (x *exchange) failure(answer *http.Response, body []byte) *ProviderError {
	field := func(path string) string { return gjson.GetBytes(body, path).Str }
	return &ProviderError{
		Model: x.model.name, Status: answer.StatusCode, RetryAfter: retryAfter(answer.Header),
		Code: cmp.Or(field("error.code"), field("error.type")),
		Message: x.clean(cmp.Or(field("error.message"), field("0.error.message"), field("error"), field("message"),
			field("detail"), http.StatusText(answer.StatusCode))),
	}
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
