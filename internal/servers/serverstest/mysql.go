package serverstest

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sentinel/internal/config"
	"sentinel/internal/servers"
	"sentinel/internal/toolchain"
)

// MySQL starts MariaDB, or MySQL where only that can be had, with an empty database, and stops it
// when the test ends. It takes seconds, so share one among subtests.
func MySQL(t testing.TB) config.TestService {
	t.Helper()
	program, err := servers.Find(t.Context(), toolchain.New(config.Default().Tools, false), config.MySQL)
	if err != nil {
		t.Fatal(err)
	}
	service := config.TestService{Kind: config.MySQL, Host: "127.0.0.1", Port: Port(t), User: "root", Password: rand.Text(), Database: "test"}
	dir, err := os.MkdirTemp("", "sentinel-mysql-") // a test's own folder may be too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	server, log := program.Throwaway(dir, service.Port, []config.TestService{service}), filepath.Join(dir, "log")
	cmd := toolchain.Command(t.Context(), "/bin/sh", "-c", "exec >\"$0\" 2>&1\n"+server.Script, log)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() { <-exited })
	for {
		said, _ := os.ReadFile(log)
		if strings.Contains(string(said), server.Ready) {
			return service
		}
		select {
		case <-exited:
			said, _ = os.ReadFile(log)
			t.Fatalf("the server stopped:\n%s", said)
		case <-time.After(25 * time.Millisecond):
		}
	}
}
