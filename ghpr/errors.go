package ghpr

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"

	"sentinel/internal/inert"
)

// ErrNoAccess marks a request that GitHub refuses for good: the repository or
// installation is gone, or the credentials do not reach it.
var ErrNoAccess = errors.New("no access")

// ErrUnavailable marks a request that got no answer, or a 5xx, on every attempt. A later one may work.
var ErrUnavailable = errors.New("GitHub is unavailable")

// errSearchCutShort stops a plan that might have missed a refusal.
var errSearchCutShort = fmt.Errorf("%w: its search for closed PRs was cut short", ErrUnavailable)

var errManifestCode = errors.New("GitHub does not know that code, which works once and for an hour: create the App again")

// RateLimitError says that GitHub wants no requests before a time that is too far off to wait for.
type RateLimitError struct{ Until time.Time }

func (e *RateLimitError) Error() string {
	return "GitHub's rate limit is reached: try again after " + e.Until.Format("15:04:05 MST")
}

// status is the HTTP status behind an error, or 0.
func status(err error) int {
	if answer, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return answer.Response.StatusCode
	}
	return 0
}

// rejected reports that GitHub will not have what a write holds, as when it breaks a rule of the repository.
func rejected(err error) bool {
	return status(err) == http.StatusUnprocessableEntity || status(err) == http.StatusConflict
}

// said is what GitHub answered, on one line.
func said(err error) string {
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	words := []string{answer.Message}
	for _, detail := range answer.Errors {
		words = append(words, detail.Message)
	}
	return inert.Clip(inert.Line(fmt.Sprint(answer.Response.StatusCode, " ", strings.Join(words, " "))), 300)
}

// explain words a failed request, without its URL, which may hold a one-time code.
func explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch status(err) {
	case 0:
		return fmt.Errorf("%s: %w", doing, err)
	case http.StatusUnauthorized:
		return fmt.Errorf("%s: %w (GitHub answered %s): the token or key is wrong or has expired", doing, ErrNoAccess, said(err))
	case http.StatusForbidden, http.StatusNotFound:
		return fmt.Errorf("%s: %w (GitHub answered %s): check the name, and that the token or App may write contents and pull requests there",
			doing, ErrNoAccess, said(err))
	case http.StatusUnavailableForLegalReasons:
		return fmt.Errorf("%s: %w (GitHub answered %s)", doing, ErrNoAccess, said(err))
	}
	return fmt.Errorf("%s: GitHub answered %s", doing, said(err))
}
