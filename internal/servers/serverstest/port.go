package serverstest

import (
	"syscall"
	"testing"
)

// Port reserves a port, until the test ends, for a server that another process starts on 127.0.0.1.
// A port that is only found free can go to any other socket first. This one stays bound and never listens:
// the system then hands it to nobody, and a server that sets SO_REUSEADDR, as all of ours do, can still take it.
func Port(t testing.TB) int {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("reserve a port: %v", err)
		}
	}
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	check(err)
	syscall.CloseOnExec(socket)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	check(syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	check(syscall.Bind(socket, &syscall.SockaddrInet4{})) // on every address, since BSD shares no single one
	bound, err := syscall.Getsockname(socket)
	check(err)
	return bound.(*syscall.SockaddrInet4).Port
}
