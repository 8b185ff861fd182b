package repo_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sentinel/internal/repo"
)

func TestAFailingServerIsNamed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer server.Close()
	target, err := repo.ParseTarget("acme/shop", "", server.URL)
	if err == nil {
		_, _, err = repo.Remote{Target: target, Dir: t.TempDir()}.Open(t.Context(), repo.Pin{})
	}
	if !errors.Is(err, repo.ErrUnavailable) || !strings.HasSuffix(err.Error(), "is unavailable (it answered 503): try again later") {
		t.Errorf("Open = %v", err)
	}
}
