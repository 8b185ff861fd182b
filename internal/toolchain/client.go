package toolchain

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// Indexes lists the addresses of the operator's package indexes in the order
// that uv tries them, without a closing slash. They may hold passwords.
func (t *Tools) Indexes() []string { return t.indexes().addresses() }

func (x indexes) addresses() []string {
	if x.noIndex {
		return nil
	}
	all := slices.Concat(x.uvOthers, strings.Fields(x.pip["extra-index-url"]), []string{cmp.Or(x.uv, x.pip["index-url"], "https://pypi.org/simple")})
	for i, index := range all {
		if label, address, ok := strings.Cut(index, "="); ok && !strings.Contains(label, "/") {
			index = address
		}
		all[i] = strings.TrimRight(index, "/")
	}
	return all
}

// Client returns an HTTP client for the indexes, which trusts the operator's certificates and reads file URLs.
func (t *Tools) Client() *http.Client { return t.indexes().client() }

func (x indexes) client() *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}}
	transport.RegisterProtocol("file", http.NewFileTransport(http.Dir("/")))
	if pem, err := os.ReadFile(cmp.Or(x.pip["cert"], os.Getenv("REQUESTS_CA_BUNDLE"))); err == nil {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem)
	}
	sameKind := func(next *http.Request, via []*http.Request) error {
		if len(via) >= 10 || next.URL.Scheme == "file" && via[0].URL.Scheme != "file" {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &http.Client{Transport: transport, CheckRedirect: sameKind, Timeout: 5 * time.Minute}
}
