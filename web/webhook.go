package web

import (
	"errors"
	"net/http"
	"time"

	"sentinel/ghpr"
	"sentinel/service"
)

// webhook answers as soon as the delivery is verified and stored.
func (s *Server) webhook(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength < 0 || r.ContentLength > maxBody {
		select { // anyone can send one, and it is in memory before its signature is known
		case s.largeWebhooks <- struct{}{}:
			defer func() { <-s.largeWebhooks }()
		case <-time.After(5 * time.Second):
			writeError(w, refusal{http.StatusTooManyRequests, "too many large deliveries at once: send it again"})
			return
		}
	}
	status, err := s.receive(r)
	if err != nil {
		writeError(w, err)
		return
	}
	w.WriteHeader(status)
}

func (s *Server) receive(r *http.Request) (status int, err error) {
	secret := "" // without an App, nothing is signed
	if app, err := s.App(r.Context()); err == nil {
		secret = app.Credentials.WebhookSecret
	} else if !errors.Is(err, service.ErrNoApp) {
		return 0, err
	}
	delivery, err := ghpr.Verify(r, secret)
	switch {
	case errors.Is(err, ghpr.ErrUnsigned):
		return 0, refusal{http.StatusUnauthorized, err.Error()}
	case errors.Is(err, ghpr.ErrTooLarge):
		return 0, refusal{http.StatusRequestEntityTooLarge, err.Error()}
	case err != nil:
		return 0, refusal{http.StatusBadRequest, err.Error()}
	}
	fresh, err := s.Deliver(r.Context(), delivery)
	if !fresh {
		return http.StatusOK, err
	}
	return http.StatusAccepted, err
}
