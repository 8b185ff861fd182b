package proxy

import (
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// decompress unpacks an answer that a server compressed unasked. If it cannot, it closes the body.
func decompress(answer *http.Response) (err error) {
	var plain io.Reader
	switch encoding := strings.ToLower(answer.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		plain, err = gzip.NewReader(answer.Body)
	case "deflate":
		plain, err = zlib.NewReader(answer.Body)
	case "br", "zstd", "compress":
		err = fmt.Errorf("it is compressed with %s, which the guard did not ask for: turn that off at the server", encoding)
	default: // some servers name a character set here
		return nil
	}
	if err != nil {
		answer.Body.Close()
		return err
	}
	answer.Body, answer.ContentLength = readCloser{plain, answer.Body}, -1
	return nil
}
