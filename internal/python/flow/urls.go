package flow

import (
	"slices"
	"strings"
)

// FixesHost reports whether a URL that starts with this text stays on a host that the program chose.
func FixesHost(lead string) bool {
	if _, rest, absolute := strings.Cut(lead, "//"); absolute {
		return strings.IndexAny(rest, "/?#") > 0
	}
	return len(lead) > 1 && strings.ContainsAny(lead, "/?#")
}

func isChosenHost(v *Value) bool { return !v.Tainted() && v.constant != "" && v.constant != None{} }

// rehosted handles the methods that put another host into a URL, and returns nil for any other call.
func (f *frame) rehosted(name string, c *call) *Value {
	url := c.receiver.value
	givesHost := func(a argument) bool { return oneOf(a.keyword, "netloc host hostname") && isChosenHost(a.value) }
	switch with := c.arg(1); {
	case oneOf(name, "_replace replace copy_with set") && slices.ContainsFunc(c.args, givesHost), name == "with_host" && isChosenHost(c.arg(0)):
		return url.derived().safeFor(f.urls)
	case name != "replace" || len(c.args) < 2 || with.Tainted() || !oneOf(f.origin(c.receiver.node).Name(), "url base_url str build_absolute_uri"):
	case oneOf(f.origin(c.args[0].node).Name(), "host get_host netloc"):
		return url.derived().safeFor(f.urls)
	case oneOf(f.origin(c.args[0].node).Name(), "host_url url_root"): // always the start of a request's URL, with its slash
		if _, known := with.Literal(); !known {
			return url.derived().safeFor(f.urls)
		}
		return f.concat(c.args[1].piece, piece{url.derived(), c.receiver.node})
	}
	return nil
}

// assembled is a URL that is put together from a sequence of its parts, of which the second is the host.
func (f *frame) assembled(url, parts *Value) *Value {
	if len(parts.items) > 1 && isChosenHost(parts.items[1]) {
		return url.safeFor(f.urls)
	}
	return url
}

// rootedPaths are the members of a request that start with a slash, and so end any host that stands before them.
const rootedPaths = "full_path get_full_path path_qs raw_path rel_url"
