package proxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// rawServer answers each request with its body, as raw bytes, and hangs up if they end in a NUL.
// It reports each connection that it accepts, and each that has ended.
func rawServer(t *testing.T) (url string, accepted, ended chan struct{}) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	accepted, ended = make(chan struct{}, 8), make(chan struct{}, 8)
	serve := func(conn net.Conn) {
		defer func() { conn.Close(); ended <- struct{}{} }()
		for source, last := bufio.NewReader(conn), false; !last; {
			r, err := http.ReadRequest(source)
			if err != nil {
				return
			}
			body, _ := io.ReadAll(r.Body)
			var answer string
			answer, last = strings.CutSuffix(string(body), "\x00")
			fmt.Fprint(conn, answer)
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accepted <- struct{}{}
			go serve(conn)
		}
	}()
	return "http://" + listener.Addr().String(), accepted, ended
}

// fetch reads no more than the first 8 bytes of an answer.
func fetch(ctx context.Context, via *transport, url, body string) (string, error) {
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	answer, err := via.RoundTrip(r)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(io.LimitReader(answer.Body, 8))
	return string(text), err
}

func TestAConnectionIsUsedAgainOnlyWhenNothingOfItsLastAnswerIsLeft(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	sized := func(text string) string { return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", ok, len(text), text) }
	for name, c := range map[string]struct {
		answer, want string
		connections  int
	}{
		"sized":           {sized("first"), "first", 1},
		"empty":           {sized(""), "", 1},
		"chunked":         {ok + "Transfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n0\r\n\r\n", "first", 1},
		"after a hint":    {"HTTP/1.1 103 Early Hints\r\n\r\n" + sized("first"), "first", 1},
		"half read":       {sized("first and more"), "first an", 2},
		"answered twice":  {sized("first") + sized("stale"), "first", 2},
		"said to close":   {ok + "Connection: close\r\nContent-Length: 5\r\n\r\nfirst", "first", 2},
		"ended by hangup": {ok + "\r\nfirst\x00", "first", 2},
		"hung up since":   {sized("first") + "\x00", "first", 2},
	} {
		url, accepted, ended := rawServer(t)
		via := newTransport()
		first, firstErr := fetch(t.Context(), via, url, c.answer)
		if strings.HasSuffix(c.answer, "\x00") {
			<-ended
		}
		second, err := fetch(t.Context(), via, url, sized("second"))
		if via.close(); first != c.want || second != "second" || firstErr != nil || err != nil || len(accepted) != c.connections {
			t.Errorf("%s: got %q (%v) and %q (%v) on %d connections", name, first, firstErr, second, err, len(accepted))
		}
	}
}

func TestACallerWhoLeavesEndsTheProvidersCall(t *testing.T) {
	for _, size := range []int{1, maxDirect + 1} {
		for _, started := range []bool{false, true} {
			ctx, leave := context.WithCancel(t.Context())
			upstream := httptest.NewServer(provider(func(w http.ResponseWriter, r *http.Request, _ []byte) {
				if started {
					w.(http.Flusher).Flush()
				}
				leave()
				<-r.Context().Done()
			}))
			if _, err := fetch(ctx, newTransport(), upstream.URL, strings.Repeat("x", size)); err == nil {
				t.Errorf("%d bytes, started %t: no error", size, started)
			}
			upstream.Close() // waits for the handler
		}
	}
}

func TestLargeAndSmallRequestsShareAConnection(t *testing.T) {
	url, accepted, _ := rawServer(t)
	via := newTransport()
	defer via.close()
	for _, size := range []int{1, maxDirect + 1} {
		answer := "HTTP/1.1 204 No Content\r\nPadding: " + strings.Repeat("x", size) + "\r\n\r\n"
		if _, err := fetch(t.Context(), via, url, answer); err != nil {
			t.Fatal(err)
		}
	}
	if len(accepted) != 1 {
		t.Errorf("%d connections were made", len(accepted))
	}
}

func TestARequestMayBeRefusedBeforeItIsRead(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
			<-t.Context().Done()
		}
	}()
	via, address := newTransport(), listener.Addr().String()
	defer via.close()
	if text, err := fetch(t.Context(), via, "http://"+address, strings.Repeat("x", 16<<20)); text != "no" || err != nil || via.take(address) != nil {
		t.Errorf("got %q and %v, or the connection was kept", text, err)
	}
}

func TestASweepKeepsOnlyLiveConnections(t *testing.T) {
	for ending, want := range map[string]bool{"": true, "\x00": false} {
		url, _, ended := rawServer(t)
		via := newTransport()
		if _, err := fetch(t.Context(), via, url, "HTTP/1.1 204 No Content\r\n\r\n"+ending); err != nil {
			t.Fatal(err)
		}
		if !want {
			<-ended
		}
		if via.sweep(); len(via.idle[strings.TrimPrefix(url, "http://")]) > 0 != want {
			t.Errorf("a connection was kept: %t", !want)
		}
		via.close()
	}
}
