package serverstest

import (
	"fmt"
	"net"
	"testing"
)

func TestAReservedPortGoesOnlyToTheServerThatAsksForIt(t *testing.T) {
	reserved := map[int]bool{}
	for range 100 {
		reserved[Port(t)] = true
	}
	listen := func(port int) int {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		return listener.Addr().(*net.TCPAddr).Port
	}
	for range 2000 {
		if port := listen(0); reserved[port] {
			t.Fatalf("port %d was handed out", port)
		}
	}
	for port := range reserved {
		listen(port)
		listen(port) // as after a restart
	}
}
