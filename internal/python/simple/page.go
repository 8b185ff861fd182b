package simple

import (
	"cmp"
	"html"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"sentinel/internal/python/manifest"
)

// File is a wheel or a source distribution. Its name, version, hash and time
// have been checked against their grammars.
type File struct {
	Name, Version  string
	URL            *url.URL // it may hold the index's password
	SHA256         string
	RequiresPython string
	Uploaded       string // RFC 3339, or empty
	Size           int64  // 0 when unknown
	Yanked         bool
}

// IsWheel tells a wheel from a source distribution.
func (f File) IsWheel() bool { return strings.HasSuffix(f.Name, ".whl") }

type patterns struct{ anchor, attribute, file, hash, time *regexp.Regexp }

var grammar = sync.OnceValue(func() patterns {
	return patterns{
		anchor:    regexp.MustCompile(`(?i)<(?:a|base)\s(?:"[^"]*"|'[^']*'|[^>"'])*>`),
		attribute: regexp.MustCompile(`([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+)))?`),
		file:      regexp.MustCompile(`^([\w.]+)-([\w.!+]+)(?:-[\w.]+){3,4}\.whl$|^([\w.-]+)-(\d[\w.!+]*)\.(?:tar\.gz|tar\.bz2|zip)$`),
		hash:      regexp.MustCompile(`^[0-9a-f]{64}$`),
		time:      regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z$`),
	}
})

// ParsePage lists a package's files, by name, from a page in JSON (PEP 691) or HTML (PEP 503).
func ParsePage(name string, page []byte, base *url.URL) []File {
	var files []File
	add := func(link string, f File) {
		if f.complete(name, link, base) {
			files = append(files, f)
		}
	}
	if strings.HasPrefix(strings.TrimSpace(string(page[:min(len(page), 100)])), "{") {
		for _, entry := range gjson.GetBytes(page, "files").Array() {
			yanked := entry.Get("yanked")
			add(entry.Get("url").Str, File{
				SHA256: entry.Get("hashes.sha256").Str, RequiresPython: entry.Get("requires-python").Str,
				Uploaded: entry.Get("upload-time").Str, Size: entry.Get("size").Int(), Yanked: yanked.Bool() || yanked.Str != "",
			})
		}
	} else {
		for _, anchor := range grammar().anchor.FindAllString(string(page), -1) {
			has := attributes(anchor)
			if strings.EqualFold(anchor[:2], "<b") {
				base = cmp.Or(resolve(base, has["href"]), base)
				continue
			}
			_, yanked := has["data-yanked"]
			add(has["href"], File{RequiresPython: has["data-requires-python"], Uploaded: has["data-upload-time"], Yanked: yanked})
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	return files
}

func attributes(anchor string) map[string]string {
	all := map[string]string{}
	for _, match := range grammar().attribute.FindAllStringSubmatch(anchor, -1) {
		all[strings.ToLower(match[1])] = html.UnescapeString(match[2] + match[3] + match[4])
	}
	return all
}

// resolve gives a link's address, with the page's password if it is on the same server. It gives nil for a link that must not be followed.
func resolve(base *url.URL, link string) *url.URL {
	address, err := base.Parse(link)
	if err != nil || address.Scheme == "file" && base.Scheme != "file" {
		return nil
	}
	if address.Host == base.Host && address.Scheme == base.Scheme {
		address.User = base.User
	}
	return address
}

// complete fills in what the link says, and reports whether it is a file of the package.
func (f *File) complete(name, link string, base *url.URL) bool {
	address := resolve(base, link)
	if address == nil {
		return false
	}
	f.SHA256 = grammar().hash.FindString(cmp.Or(f.SHA256, strings.TrimPrefix(address.Fragment, "sha256=")))
	address.Fragment = ""
	f.URL, f.Name, f.Uploaded = address, path.Base(address.Path), grammar().time.FindString(f.Uploaded)
	f.RequiresPython = specifier(f.RequiresPython)
	parts := grammar().file.FindStringSubmatch(f.Name)
	if parts == nil {
		return false
	}
	f.Version = parts[2] + parts[4]
	return manifest.Normalise(parts[1]+parts[3]) == name && manifest.ValidVersion(f.Version)
}

// specifier gives "" for a Requires-Python that is not valid, which pip also ignores.
func specifier(text string) string {
	if text == "" {
		return ""
	}
	r, _ := manifest.ParseRequirement("python " + text)
	return r.Specifier
}
