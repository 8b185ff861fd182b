package ghpr

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/google/go-github/v60/github"
)

// MaxWebhook is the size of the largest payload that GitHub sends.
const MaxWebhook = 25 << 20

// The reasons to turn a delivery away.
var (
	ErrUnsigned = errors.New("the delivery is not signed with the App's webhook secret")
	ErrTooLarge = errors.New("the delivery is larger than 25 MB")
)

// Delivery is one verified webhook.
type Delivery struct {
	ID      string // the same when it is redelivered
	Event   string
	Payload []byte
}

// Verify reads a webhook request. With an empty secret it accepts nothing.
func Verify(r *http.Request, secret string) (Delivery, error) {
	if r.ContentLength > MaxWebhook {
		return Delivery{}, ErrTooLarge
	}
	signature := r.Header.Get(github.SHA256SignatureHeader)
	if secret == "" || !strings.HasPrefix(signature, "sha256=") {
		return Delivery{}, ErrUnsigned
	}
	payload, err := io.ReadAll(io.LimitReader(r.Body, MaxWebhook+1))
	d := Delivery{ID: github.DeliveryID(r), Event: github.WebHookType(r), Payload: payload}
	switch {
	case err != nil:
		return Delivery{}, fmt.Errorf("read the delivery: %w", err)
	case len(payload) > MaxWebhook:
		return Delivery{}, ErrTooLarge
	case github.ValidateSignature(signature, payload, []byte(secret)) != nil:
		return Delivery{}, ErrUnsigned
	case d.ID == "" || d.Event == "" || len(d.ID)+len(d.Event) > 200:
		return Delivery{}, errors.New("the delivery needs an X-GitHub-Delivery and an X-GitHub-Event header")
	}
	return d, nil
}
