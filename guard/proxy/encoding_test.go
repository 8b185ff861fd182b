package proxy

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAnAnswerCompressedUnaskedIsStillChecked(t *testing.T) {
	r := newRig(t, support, func(w http.ResponseWriter, request *http.Request, body []byte) {
		plain, encoding := httptest.NewRecorder(), request.Header.Get("X-Encoding")
		provide(plain, request, body)
		w.Header().Set("Content-Encoding", encoding)
		var packed io.WriteCloser = gzip.NewWriter(w)
		if encoding == "deflate" {
			packed = zlib.NewWriter(w)
		}
		_, _ = plain.Body.WriteTo(packed)
		packed.Close()
	})
	for _, c := range []struct{ encoding, text, want string }{
		{"gzip", "Hello", `"Hello"`},
		{"gzip", "CALL process_refund", "policy_violation"},
		{"deflate", "CALL process_refund", "policy_violation"},
		{"br", "Hello", "provider_unavailable"},
	} {
		for _, stream := range []bool{false, true} {
			if w := r.chat(c.text, stream, "X-Encoding", c.encoding); !strings.Contains(w.Body.String(), c.want) {
				t.Errorf("%+v, stream %t: got %d %q", c, stream, w.Code, w.Body)
			}
		}
	}
}
