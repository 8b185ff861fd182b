package bump

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

func (w *writer) uvTable(e entry) ([]string, error) {
	edges := map[string][]string{} // by extra
	for _, n := range filter(e.needs, func(n need) bool { return len(named(w.pins(e.lock.scope), n.Name)) > 0 }) {
		extras := filter(extrasIn(n.Marker), func(extra string) bool { return slices.Contains(e.lock.scope.extras[e.pin.Name], extra) })
		if len(extras) == 0 {
			extras = []string{""}
		}
		for _, extra := range extras {
			lines, err := w.uvEdges(e, n, extra)
			if err != nil {
				return nil, err
			}
			edges[extra] = append(edges[extra], filter(lines, func(line string) bool { return !slices.Contains(edges[extra], line) })...)
		}
	}
	var optional []string
	for _, extra := range filter(slices.Sorted(maps.Keys(edges)), func(extra string) bool { return extra != "" }) {
		if !e.added && e.old.Get("optional-dependencies", extra) == nil {
			return nil, e.beyondUs("its extra " + extra)
		}
		optional = append(optional, array(key(extra), edges[extra]))
	}
	sdist, wheels, err := e.downloads(func(f simple.File, address string) string {
		uploaded := ""
		if strings.Contains(e.lock.at(e.old.span), "upload-time") {
			uploaded = milliseconds(f.Uploaded)
		}
		return inlineTable(" ", pair("url", address), pair("hash", "sha256:"+f.SHA256), size(f), pair("upload-time", uploaded))
	})
	forks := e.kept("resolution-markers")
	if e.added {
		forks = ""
	}
	return []string{
		"[[package]]", e.name(), pair("version", e.version), e.kept("source"), forks,
		array("dependencies", edges[""]), sdist, array("wheels", wheels), section("package.optional-dependencies", optional),
	}, err
}

// uvEdges writes a dependency. Where the lock has several versions of it, the old table says which goes where.
func (w *writer) uvEdges(e entry, n need, extra string) ([]string, error) {
	recorded := e.old.List("dependencies")
	if extra != "" {
		recorded = e.old.List("optional-dependencies", extra)
	}
	recorded = filter(recorded, func(v *manifest.Value) bool { return v.Text("name") == n.Name && !e.added })
	marker, plain := withoutExtra(n.Marker)
	same := slices.ContainsFunc(e.before.Requires, func(d simple.Dependency) bool {
		old, _ := withoutExtra(d.Marker)
		return d.Name == n.Name && uvMarker(old) == uvMarker(marker) && slices.Equal(d.Extras, n.Extras)
	})
	if same && len(recorded) > 0 {
		var lines []string
		for _, v := range recorded {
			version := w.version(manifest.Requirement{Name: n.Name, Version: v.Text("version")})
			line, _, _ := strings.Cut(e.lock.source.Text[e.lock.lineStart(v.Get("name").Span.Start):], "\n")
			lines = append(lines, strings.Replace(strings.Trim(line, " ,\r"), quote(v.Text("version")), quote(version), 1))
		}
		return lines, nil
	}
	if !plain || len(named(e.lock.scope.installed, n.Name)) > 1 || len(n.Extras) > 0 && !e.lock.hasExtras(w, n) {
		return nil, e.beyondUs(n.Name)
	}
	if len(n.where) == len(e.lock.scope.environments) && !strings.Contains(marker, "platform") {
		marker = ""
	}
	return []string{inlineTable(" ", pair("name", n.Name), listPair("extra", n.Extras), pair("marker", uvMarker(marker)))}, nil
}

func (e entry) beyondUs(what string) error {
	return fmt.Errorf("%s %s uses %s in a new way: run `uv lock --upgrade-package %[1]s==%[2]s`", e.pin.Name, e.version, what)
}

// hasExtras reports whether the dependency's own table lists the extras that are asked of it, or is being written anew.
func (l *lock) hasExtras(w *writer, n need) bool {
	return !slices.ContainsFunc(l.tables, func(t table) bool {
		return t.name == n.Name && !w.changed(t.pin) &&
			slices.ContainsFunc(n.Extras, func(extra string) bool { return t.Get("optional-dependencies", extra) == nil })
	})
}

// uvMarker spells the common markers as uv does.
func uvMarker(marker string) string {
	marker = regexp.MustCompile(`\s*([<>=!~]+)\s*`).ReplaceAllString(strings.ReplaceAll(marker, `"`, "'"), " $1 ")
	return strings.NewReplacer(
		"python_version < ", "python_full_version < ", "python_version >= ", "python_full_version >= ",
		"platform_system == 'Windows'", "sys_platform == 'win32'", "platform_system != 'Windows'", "sys_platform != 'win32'",
	).Replace(marker)
}

// milliseconds cuts a time to the precision that uv keeps.
func milliseconds(time string) string {
	whole, fraction, ok := strings.Cut(strings.TrimSuffix(time, "Z"), ".")
	if !ok {
		return time
	}
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction[:min(3, len(fraction))], "0"), ".") + "Z"
}
