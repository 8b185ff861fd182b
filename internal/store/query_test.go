package store_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"sentinel/internal/store"
)

func TestOnlyAServersFailureIsWorthAnotherTry(t *testing.T) {
	_, missing := os.Open(filepath.Join(t.TempDir(), "gone"))
	for err, want := range map[error]bool{
		missing:                                           false,
		&pgconn.PgError{Code: "23505"}:                    false,
		&pgconn.PgError{Code: "57P01"}:                    true,
		context.DeadlineExceeded:                          true,
		&net.OpError{Op: "read", Err: syscall.ECONNRESET}: true,
	} {
		if got := store.Unavailable(fmt.Errorf("audit: %w", err)); got != want {
			t.Errorf("Unavailable(%v) = %t", err, got)
		}
	}
}
