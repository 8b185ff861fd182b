package repo

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// Target is a repository on the operator's GitHub. Its parts have been checked,
// and git only ever sees a URL that is rebuilt from them.
type Target struct {
	Server string // such as "https://github.com"
	Owner  string
	Name   string
	Branch string // empty for the default branch
	// Pasted is set when Branch came from a /tree/ URL, where a folder may follow it.
	Pasted bool
}

// FullName is "owner/name".
func (t Target) FullName() string { return t.Owner + "/" + t.Name }

// URL is where git fetches from.
func (t Target) URL() string { return t.Server + "/" + t.FullName() + ".git" }

// maxTargetLength is far above GitHub's own limits on owner, name and branch together.
const maxTargetLength = 1000

// ParseTarget reads a repository in the forms that people paste, on the GitHub
// at server. A branch, if given, outranks one in the URL.
func ParseTarget(text, branch, server string) (Target, error) {
	base, err := url.Parse(strings.TrimRight(server, "/"))
	if err != nil || base.Host == "" || base.User != nil || (base.Scheme != "https" && base.Scheme != "http") {
		return Target{}, errors.New("SENTINEL_GITHUB_URL must be an address such as https://github.com")
	}
	target := Target{Server: base.Scheme + "://" + base.Host, Branch: branch}
	parts, ok := pathOn(base, strings.TrimSpace(text))
	if ok {
		target.Owner, target.Name = parts[0], strings.TrimSuffix(parts[1], ".git")
	}
	inTree := len(parts) > 3 && parts[2] == "tree"
	if !ok || !validName(target.Owner) || !validName(target.Name) || target.Owner[0] == '-' || (len(parts) > 2 && !inTree) {
		// The text is not repeated, since a pasted URL may hold a token.
		return Target{}, fmt.Errorf("that is not a repository on %s: give owner/name, or %s/owner/name with at most /tree/branch after it", base.Host, target.Server)
	}
	if inTree && branch == "" {
		target.Branch, target.Pasted = strings.Join(parts[3:], "/"), true
	}
	if target.Branch != "" {
		if err := CheckBranch(target.Branch); err != nil {
			return Target{}, err
		}
	}
	return target, nil
}

// pathOn returns the path's parts, at least two, if text names no other server than base.
func pathOn(base *url.URL, text string) ([]string, bool) {
	if len(text) > maxTargetLength {
		return nil, false
	}
	if host, rest, ok := strings.Cut(text, ":"); ok && strings.HasPrefix(host, "git@") {
		text = "ssh://" + host + "/" + rest
	} else if host, _, _ := strings.Cut(text, "/"); sameHost(host, base.Host) {
		text = base.Scheme + "://" + text
	}
	if strings.Contains(text, ":") {
		u, err := url.Parse(text)
		if err != nil {
			return nil, false
		}
		web := (u.Scheme == "https" || u.Scheme == "http") && u.User == nil && sameHost(u.Host, base.Host)
		ssh := u.Scheme == "ssh" && u.User.String() == "git" && sameHost(u.Host, base.Hostname())
		if !web && !ssh {
			return nil, false
		}
		text = strings.TrimPrefix(u.Path, "/")
	}
	parts := strings.Split(strings.TrimRight(text, "/"), "/")
	return parts, len(parts) >= 2
}

func sameHost(given, server string) bool {
	return strings.EqualFold(given, server) || strings.EqualFold(given, "www."+server)
}

func validName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return name != "" && name != "." && name != ".." && len(name) <= 100 && strings.Trim(name, allowed) == ""
}

// CheckBranch refuses a name that git would not accept for a branch, or would read as a flag.
func CheckBranch(name string) error {
	bad := strings.HasPrefix(name, "-") || name == "@" || len(name) > 255 || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") ||
		strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) })
	for part := range strings.SplitSeq(name, "/") {
		bad = bad || part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	}
	if bad {
		return fmt.Errorf("%.80q is not a branch name: give one such as main or release/1.2", name)
	}
	return nil
}
