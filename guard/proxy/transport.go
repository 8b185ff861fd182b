package proxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"sentinel/internal/llm"
)

const (
	// maxDirect is a request that fits the socket's buffer, so that a server which answers without reading it cannot stall the write.
	maxDirect = 64 << 10
	// maxIdle bounds the kept connections to one server.
	maxIdle = 256
	// sweepInterval is how often kept connections are looked over.
	sweepInterval = 10 * time.Second
)

// transport reaches providers. A small request to a plain-HTTP server on this machine is written,
// and its answer read, by the caller's own goroutine: net/http's transport hands both to
// others, and beside so near a server their waking is a large part of the time that the guard adds.
// Large requests share those connections, since a simple server serves only one at a time.
type transport struct {
	general *http.Transport

	mu   sync.Mutex
	idle map[string][]*connection // by host and port
}

func newTransport() *transport {
	return &transport{general: llm.Transport(), idle: map[string][]*connection{}}
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "http" || r.URL.Port() == "" || !isLocalName(r.URL.Host) {
		return t.general.RoundTrip(r)
	}
	c, err := t.connect(r.Context(), r.URL.Host)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(r.Context(), func() { c.Close() })
	answer, err := c.exchange(r)
	if err != nil {
		stop()
		c.Close()
		return nil, errors.Join(r.Context().Err(), err)
	}
	answer.Body = &answerBody{Reader: answer.Body, ended: answer.Body == http.NoBody, release: func(ended bool) {
		if !stop() || !ended || answer.Close || c.writing.Load() || !t.keep(r.URL.Host, c) {
			c.Close()
		}
	}}
	return answer, nil
}

func (t *transport) connect(ctx context.Context, address string) (*connection, error) {
	for c := t.take(address); c != nil; c = t.take(address) {
		if c.silent() {
			return c, nil
		}
		c.Close()
	}
	conn, err := t.general.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &connection{TCPConn: conn.(*net.TCPConn), reader: bufio.NewReader(conn), writer: bufio.NewWriter(conn)}, nil
}

func (t *transport) take(address string) (c *connection) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if kept := t.idle[address]; len(kept) > 0 {
		c, t.idle[address] = kept[len(kept)-1], kept[:len(kept)-1]
	}
	return c
}

func (t *transport) keep(address string, c *connection) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	room := t.idle != nil && len(t.idle[address]) < maxIdle
	if room {
		t.idle[address] = append(t.idle[address], c)
	}
	return room
}

// sweep closes the kept connections that their servers have given up, which a quiet guard would otherwise hold for good.
func (t *transport) sweep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for address, kept := range t.idle {
		t.idle[address] = slices.DeleteFunc(kept, func(c *connection) bool {
			spent := !c.silent()
			if spent {
				c.Close()
			}
			return spent
		})
	}
}

func (t *transport) close() {
	t.general.CloseIdleConnections()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, kept := range t.idle {
		for _, c := range kept {
			c.Close()
		}
	}
	t.idle = nil
}

type connection struct {
	*net.TCPConn
	reader  *bufio.Reader
	writer  *bufio.Writer
	writing atomic.Bool // a large request is still going out
}

func (c *connection) exchange(r *http.Request) (*http.Response, error) {
	r.Header.Set("Accept-Encoding", "identity")
	var unsent error // a server may have refused the request, and said why
	if r.ContentLength <= maxDirect {
		unsent = c.send(r)
	} else {
		c.writing.Store(true)
		go func() { c.writing.Store(c.send(r) != nil) }()
	}
	for {
		answer, err := http.ReadResponse(c.reader, r)
		if err != nil {
			return nil, errors.Join(unsent, err)
		}
		if answer.StatusCode >= http.StatusOK {
			return answer, nil
		}
	}
}

func (c *connection) send(r *http.Request) error {
	return errors.Join(r.Write(c.writer), c.writer.Flush())
}

// silent reports whether the server has neither hung up nor said anything since its last answer.
func (c *connection) silent() (silent bool) {
	raw, err := c.SyscallConn()
	return err == nil && c.reader.Buffered() == 0 && raw.Control(func(socket uintptr) {
		_, err := syscall.Read(int(socket), make([]byte, 1))
		silent = errors.Is(err, syscall.EAGAIN)
	}) == nil && silent
}

// answerBody gives its connection up when it is closed, and says whether it was read to its end.
type answerBody struct {
	io.Reader
	ended   bool
	release func(ended bool)
}

func (b *answerBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.ended = errors.Is(err, io.EOF)
	return n, err
}

func (b *answerBody) Close() error {
	if b.release != nil {
		b.release(b.ended)
		b.release = nil
	}
	return nil
}
