package dashboard

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// wire passes connections on to a test's service, and can be cut.
type wire struct {
	url string

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func relay(t *testing.T, url string) *wire {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	w := &wire{url: "http://" + listener.Addr().String()}
	t.Cleanup(func() { listener.Close(); w.cut() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			w.join(near, strings.TrimPrefix(url, "http://"))
		}
	}()
	return w
}

func (w *wire) join(near net.Conn, address string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.down {
		near.Close()
		return
	}
	far := must(net.Dial("tcp", address))
	w.conns = append(w.conns, near, far)
	go func() { _, _ = io.Copy(near, far); near.Close() }()
	go func() { _, _ = io.Copy(far, near); far.Close() }()
}

func (w *wire) cut() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.down = true
	for _, conn := range w.conns {
		conn.Close()
	}
}

func (w *wire) mend() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.down = false
}
