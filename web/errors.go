package web

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"sentinel/ghpr"
	"sentinel/internal/brakes"
	"sentinel/internal/store"
	"sentinel/service"
)

// refusal is an error with its status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

// The reasons why a request has no viewer.
var (
	ErrSignedOut  error = refusal{http.StatusUnauthorized, "sign in, or send the admin token as Authorization: Bearer"}
	ErrWrongToken error = refusal{http.StatusUnauthorized, "that is not the admin token"}
	ErrTooMany    error = refusal{http.StatusTooManyRequests, "too many failed sign-ins from this address: wait a minute"}
)

// Explain gives the status for an error of this package, the service or the store, and
// words that may be shown. It logs an unexpected error, and does not show it.
func Explain(err error) (status int, message string) {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status, r.message
	}
	_, bad := errors.AsType[service.BadRequest](err)
	_, large := errors.AsType[*http.MaxBytesError](err)
	switch {
	case bad:
		return http.StatusBadRequest, err.Error()
	case large:
		return http.StatusRequestEntityTooLarge, "the request is larger than 1 MB"
	case errors.Is(err, service.ErrForbidden):
		return http.StatusForbidden, err.Error()
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound, "there is no such thing, or it is not yours to see"
	case errors.Is(err, brakes.ErrHalted), errors.Is(err, store.ErrConflict), errors.Is(err, service.ErrNoApp):
		return http.StatusConflict, err.Error()
	case errors.Is(err, service.ErrBusy):
		return http.StatusTooManyRequests, err.Error()
	case errors.Is(err, ghpr.ErrNoAccess):
		return http.StatusBadGateway, err.Error()
	case errors.Is(err, context.Canceled):
		return http.StatusRequestTimeout, "the request was given up"
	}
	slog.Error("a request failed", "error", err)
	switch {
	case store.DiskFull(err):
		return http.StatusServiceUnavailable, "the database's disk is full: free some space there, and try again"
	case store.Unavailable(err):
		return http.StatusServiceUnavailable, "a server that Sentinel needs does not answer: try again in a moment"
	}
	return http.StatusInternalServerError, "something went wrong: the service's log says what"
}

func writeError(w http.ResponseWriter, err error) {
	status, message := Explain(err)
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "60")
	}
	writeJSON(w, status, map[string]string{"error": message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only when the client has gone
}

// page adapts a route that a browser visits.
func (s *Server) page(route func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := route(w, r); err != nil {
			status, message := Explain(err)
			s.ErrorPage(w, r, status, message)
		}
	})
}
