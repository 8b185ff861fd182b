package environment

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/fetch"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
	"sentinel/internal/repo"
)

// Elsewhere is a package that a project takes from a URL, which is never fetched.
type Elsewhere struct {
	Name       string
	Extras     []string
	Repository string // as "github.com/owner/name", or "" if the URL is no forge's
	Version    string // that of the URL's tag, or ""
}

var (
	forge = regexp.MustCompile(`(?i)(?://|@)(?:www\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)[/:]([\w.-]+/[\w.-]+)`)
	tag   = regexp.MustCompile(`(?:@|/archive/(?:refs/tags/)?|tag *= *"|rev *= *")v?(\d+(?:\.\d+)+)(?:\.tar\.gz|\.zip|["#\s]|$)`)
	egg   = regexp.MustCompile(`[#&]egg=([\w.-]*\w)|/([\w.]+)-\d[^/\s]*\.whl`)
)

// FromURL reports whether the project takes a package from a URL.
func (p Plan) FromURL(name string) bool {
	return slices.ContainsFunc(p.Elsewhere, func(e Elsewhere) bool { return e.Name == name })
}

func repositoryIn(text string) string {
	match := forge.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(match[1]+"/"+match[2]), ".git")
}

// addElsewhere takes what a line of a manifest says of a package's URL. Without a name the URL gives one.
func (p *planner) addElsewhere(r manifest.Requirement, line string) {
	e := Elsewhere{Name: r.Name, Extras: r.Extras, Repository: repositoryIn(line)}
	if match := egg.FindStringSubmatch(line); match != nil {
		e.Name = cmp.Or(e.Name, match[1]+match[2])
	}
	if match := tag.FindStringSubmatch(line); match != nil {
		e.Version = match[1]
	}
	named, ok := manifest.ParseRequirement(cmp.Or(e.Name, path.Base(e.Repository)))
	if e.Name = named.Name; ok && len(p.Elsewhere) < maxRetreats && !p.FromURL(e.Name) {
		p.Elsewhere = append(p.Elsewhere, e)
	}
}

// addDirect finds the URL of a named requirement: in its own entry, or else in that of uv's table of sources.
func (p *planner) addDirect(r manifest.Requirement) {
	if len(p.Elsewhere) >= maxRetreats || p.FromURL(r.Name) {
		return
	}
	content, _ := p.snapshot.Read(r.File)
	text := repo.Text(content)
	entry := text[min(r.Span.Start, len(text)):min(r.Span.End, len(text))]
	source := regexp.MustCompile(`(?im)^"?` + strings.ReplaceAll(r.Name, "-", "[-_.]") + `"? *= *\{.*`)
	if repositoryIn(entry) == "" {
		entry = source.FindString(text)
	}
	p.addElsewhere(r, entry)
}

// addArchives takes the lines of some requirements files that are only a URL.
func (p *planner) addArchives(files []string) {
	address := regexp.MustCompile(`(?m)^(?:-e +|--editable[ =]+)?(?:git\+\w+|git|https?)://\S+`)
	for _, name := range files {
		for _, file := range p.set.Closure(name) {
			content, _ := p.snapshot.Read(file.Path)
			for _, line := range address.FindAllString(repo.Text(content), maxRetreats) {
				p.addElsewhere(manifest.Requirement{}, line)
			}
		}
	}
}

// standIn asks for the indexes' release of each package that comes from a URL, if that release names the
// same repository as its own. Anyone could have registered the name, so otherwise the package is left out.
func (n *installation) standIn(ctx context.Context) error {
	if len(n.Elsewhere) > 0 && n.Tools.Offline() {
		return errOffline
	}
	client := n.Tools.Client()
	defer client.CloseIdleConnections()
	index := simple.New(client, n.Tools.Indexes(), "")
	for _, e := range n.Elsewhere {
		version, err := e.release(ctx, index)
		if err != nil && !errors.Is(err, fetch.ErrNotFound) {
			return err
		}
		if version == "" {
			n.without = append(n.without, e.Name)
			n.note(e.Name + " is left out, since it comes from a URL, and no release in the operator's indexes names that as its source")
			continue
		}
		r := manifest.Requirement{Name: e.Name, Extras: e.Extras}
		if version == e.Version {
			r.Version, r.Specifier = version, "=="+version
		}
		n.Needed = append(slices.Clip(n.Needed), r)
		n.note(e.Name + " is a release from the operator's indexes that names " + e.Repository + " as its source, and not what the repository's URL holds")
	}
	return nil
}

// release gives the tag's release, or else the newest, if it says that it is of the same repository.
func (e Elsewhere) release(ctx context.Context, index *simple.Client) (string, error) {
	if e.Repository == "" {
		return "", nil
	}
	releases, err := index.Releases(ctx, e.Name)
	if len(releases) == 0 {
		return "", err
	}
	version := releases[len(releases)-1].Version
	if slices.ContainsFunc(releases, func(r simple.Release) bool { return r.Version == e.Version }) {
		version = e.Version
	}
	metadata, err := index.Metadata(ctx, e.Name, version)
	if !slices.ContainsFunc(metadata.Links, func(link string) bool { return repositoryIn(link) == e.Repository }) {
		return "", err
	}
	return version, nil
}
