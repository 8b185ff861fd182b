package toolchain

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
)

// maxDownload bounds an index's page and a source archive.
const maxDownload = 200 << 20

// Source is a source distribution.
type Source struct {
	File, Version string
	Archive       []byte
}

// Source fetches the newest source distribution that meets a requirement from
// the operator's indexes. Neither pip nor uv can do so without running its code.
func (t *Tools) Source(ctx context.Context, r manifest.Requirement) (Source, error) {
	if t.offline {
		return Source{}, fmt.Errorf("the source of %s is %w", r.Name, ErrNotInstalled)
	}
	client := t.Client()
	defer client.CloseIdleConnections()
	for _, page := range t.indexes().pages(r.Name) {
		listing, base, err := get(ctx, client, page)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return Source{}, err
		}
		if link, version := newestSource(string(listing), base, r); link != nil {
			archive, err := download(ctx, client, link, r.Hashes)
			return Source{File: path.Base(link.Path), Version: version, Archive: archive}, err
		}
		if strings.HasSuffix(page, "/"+r.Name+"/") {
			break // as in uv, the first index that has the name is the only one for it
		}
	}
	return Source{}, fmt.Errorf("no source distribution of %s: %w", r, fs.ErrNotExist)
}

// pages lists where a package's files may be listed, most trusted first.
func (x indexes) pages(name string) []string {
	var pages []string
	for _, link := range x.links() {
		if path.IsAbs(link) {
			link = "file://" + link + "/"
		}
		pages = append(pages, link)
	}
	for _, index := range x.addresses() {
		pages = append(pages, index+"/"+name+"/")
	}
	return pages
}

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

// get returns a body and the address that it came from.
func get(ctx context.Context, client *http.Client, address string) ([]byte, *url.URL, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, nil, errors.New("a package index's address is not a URL: check the settings of pip and uv")
	}
	request.Header.Set("Accept", "text/html")
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, nil, fmt.Errorf("reach %s: %w", request.URL.Host, failure.Err) // the URL may hold a token
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxDownload))
		return body, cmp.Or(response.Request, request).URL, err
	case http.StatusNotFound:
		return nil, nil, fs.ErrNotExist
	}
	return nil, nil, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
}

// newestSource picks from a page of PEP 503.
func newestSource(page string, base *url.URL, r manifest.Requirement) (best *url.URL, version string) {
	archive := regexp.MustCompile(`^(.+)-(\d[^-]*)\.(?:tar\.gz|tar\.bz2|zip)$`)
	for _, anchor := range regexp.MustCompile(`(?i)<a\s[^>]*?href=["']([^"']+)["']([^>]*)>`).FindAllStringSubmatch(page, -1) {
		link, err := base.Parse(html.UnescapeString(anchor[1]))
		if err != nil || link.Scheme == "file" && base.Scheme != "file" {
			continue
		}
		name := archive.FindStringSubmatch(path.Base(link.Path))
		if name == nil || manifest.Normalise(name[1]) != r.Name || !manifest.ValidVersion(name[2]) || !manifest.Allows(r.Specifier, name[2]) {
			continue
		}
		unwanted := r.Version == "" && (manifest.IsPrerelease(name[2]) || strings.Contains(anchor[0], "data-yanked"))
		if !unwanted && (best == nil || manifest.Compare(name[2], version) > 0) {
			best, version = link, name[2]
		}
	}
	if best != nil && best.Host == base.Host {
		best.User = base.User
	}
	return best, version
}

// download checks an archive against the index's hash and the repository's.
func download(ctx context.Context, client *http.Client, link *url.URL, hashes []string) ([]byte, error) {
	archive, _, err := get(ctx, client, link.String())
	if err != nil {
		return nil, err
	}
	sum := audit.Hash(archive)
	listed, ok := strings.CutPrefix(link.Fragment, "sha256=")
	if ok && listed != sum || len(hashes) > 0 && !slices.Contains(hashes, "sha256:"+sum) {
		return nil, fmt.Errorf("%s does not match its hash", path.Base(link.Path))
	}
	return archive, nil
}
