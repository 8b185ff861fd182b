package bump

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

// downloads writes the source distribution's line, and the wheels that the lock's Pythons can use.
func (e entry) downloads(write func(f simple.File, address string) string) (sdist string, wheels []string, err error) {
	pythons := manifest.Pythons(e.lock.RequiresPython)
	for _, f := range e.files {
		address, err := e.address(f)
		switch {
		case err != nil:
			return "", nil, err
		case !f.IsWheel() && (sdist == "" || strings.HasSuffix(f.Name, ".tar.gz")):
			sdist = "sdist = " + write(f, address)
		case f.IsWheel() && slices.ContainsFunc(pythons, func(p manifest.Python) bool { return suits(f.Name, p) }):
			wheels = append(wheels, write(f, address))
		}
	}
	return sdist, wheels, nil
}

// address gives a file's URL on the host that the lock already uses. The
// operator's mirror and its password must never end up in a repository.
func (e entry) address(f simple.File) (string, error) {
	for _, old := range slices.Concat(e.old.List("sdist"), e.old.List("wheels")) {
		locked, err := url.Parse(old.Text("url"))
		if err != nil || locked.Host == "" {
			break
		}
		address := url.URL{Scheme: locked.Scheme, Host: locked.Host, Path: f.URL.Path}
		if f.URL.Host == locked.Host {
			return address.String(), nil
		}
		// Mirrors of the public index keep its layout: packages/ab/cd/<60 digits>/file.
		parts := strings.Split(f.URL.Path, "/")
		if tail := parts[max(0, len(parts)-4):]; len(tail) == 4 && len(tail[2]) == 60 && strings.HasPrefix(locked.Path, "/packages/") {
			address.Path = "/packages/" + strings.Join(tail, "/")
			return address.String(), nil
		}
	}
	return "", errors.New("it downloads from another host than the operator's index does: lock it again with the project's own tool")
}

// suits reports whether a wheel's tags allow a Python.
func suits(wheel string, python manifest.Python) bool {
	tags := strings.Split(wheel, "-")
	interpreters, abi := tags[len(tags)-3], tags[len(tags)-2]
	return slices.ContainsFunc(strings.Split(interpreters, "."), func(tag string) bool {
		digits := strings.TrimLeft(tag, "abcdefghijklmnopqrstuvwxyz_")
		rest, sameMajor := strings.CutPrefix(digits, strconv.Itoa(python.Major))
		minor, err := strconv.Atoi(rest)
		return sameMajor && (err != nil || minor == python.Minor || minor < python.Minor && (abi == "abi3" || strings.HasPrefix(tag, "py")))
	})
}

func size(f simple.File) string {
	if f.Size <= 0 {
		return ""
	}
	return "size = " + strconv.FormatInt(f.Size, 10)
}

func (e entry) pylockTable() ([]string, error) {
	if e.lock.root.Get("tool", "pdm") != nil { // it keeps a hash of the project, and each package's dependencies and groups
		return nil, errors.New("it holds PDM's own records: run `pdm update` for the package")
	}
	sdist, wheels, err := e.downloads(func(f simple.File, address string) string {
		uploaded := ""
		if f.Uploaded != "" && strings.Contains(e.lock.at(e.old.span), "upload-time") {
			uploaded = "upload-time = " + f.Uploaded[:len("2006-01-02T15:04:05")] + "Z"
		}
		return inlineTable(" ", pair("url", address), uploaded, size(f), "hashes = "+inlineTable(" ", pair("sha256", f.SHA256)))
	})
	list, python := array("wheels", wheels), ""
	if len(wheels) == 1 {
		list = "wheels = [" + wheels[0] + "]"
	}
	if e.old.Get("requires-python") != nil {
		python = pair("requires-python", e.metadata.RequiresPython)
	}
	return []string{"[[packages]]", e.name(), pair("version", e.version), e.marker("marker"), python, e.kept("index"), sdist, list}, err
}
