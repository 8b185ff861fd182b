package analysts

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/python/index"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/routes"
	"sentinel/internal/repo"
)

const (
	maxPartSize     = 16 << 10
	maxSettingsSize = 8 << 10 // a longer file of settings is data
)

// part is the unit whose review is recorded: a file, or a run of a long file's definitions.
type part struct {
	audit.Read
	shown  []agent.Excerpt
	routes routes.Table
	lines  int // those shown
	size   int
	// risk orders the parts that no audit has reviewed, and edited marks those of a file that has changed since one did.
	risk   float64
	edited bool
}

func (p *part) holds(file string, line int) bool {
	return file == p.File && p.First <= line && line <= p.Last
}

// active matches a template's line in which a value is written out, a form or script handles one, or the user decides what is shown.
var active = regexp.MustCompile(`(?i)\{\{|\$\{|\{%-?\s*(?:autoescape|csrf_token|raw|module|set|filter)|\{%-?\s*if\b.*(?:user|admin|perm)|<form|type=["']?(?:hidden|password)|` +
	`(?:inner|outer)HTML|document\.(?:write|cookie)|\beval\(|\.html\(|localStorage`)

// perilous matches what tends to stand near a weakness. It only decides what is read first.
var perilous = regexp.MustCompile(`\b(?:request\.|subprocess\.|pickle\.|yaml\.load|torch\.load|os\.(?:system|popen|path\.join)|shell=True|innerHTML|` +
	`(?:open|eval|exec|execute|extract\w*|send_file|FileResponse|redirect|Template|from_string|Markup|mark_safe|urlopen|urljoin|import_module|fromstring)\()|\|\s*safe|(?i:password|token|login)`)

// parts cuts up all that a model may review: the application's Python, its templates and its settings.
func (a *analyst) parts(table routes.Table) (all []*part) {
	byFile := map[string]routes.Table{}
	for _, r := range table {
		byFile[r.Handler.Module.Path] = append(byFile[r.Handler.Module.Path], r)
	}
	for _, file := range a.Project.Files {
		keep := a.linesToShow(file)
		if keep == nil {
			continue
		}
		for _, p := range a.cut(file, keep) {
			p.routes = slices.DeleteFunc(slices.Clone(byFile[file]), func(r routes.Route) bool { return !p.holds(file, r.Handler.Node.Line()) })
			all = append(all, p)
		}
	}
	return all
}

// linesToShow picks the lines of a file that are worth a model's reading, and is nil for a file that has none.
func (a *analyst) linesToShow(file string) func(line string) bool {
	stat, _ := a.Project.Snapshot.Stat(file)
	base := strings.ToLower(path.Base(file))
	switch ext := path.Ext(base); {
	case a.Project.Index.IsTest(file) || a.Project.IsGenerated(file) || repo.IsNotebook(file) || manifest.KindOf(file) != "" || strings.Contains("/"+file, "/."):
	case stat.Python:
		return func(string) bool { return true }
	case strings.HasPrefix(file, "docs/"):
	case agent.IsTemplate(file):
		return active.MatchString
	case stat.Size <= maxSettingsSize && (strings.HasPrefix(base, "dockerfile") || slices.Contains([]string{".yml", ".yaml", ".ini", ".cfg", ".conf", ".toml"}, ext)):
		return func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), "#") }
	}
	return nil
}

// cut ends a part before a definition, once it is large enough, and anywhere once it is twice that.
func (a *analyst) cut(file string, keep func(string) bool) (parts []*part) {
	lines, err := a.agent.Code.Lines(file)
	if err != nil {
		return nil
	}
	starts := map[int]bool{}
	for _, chunk := range a.chunks(file) {
		starts[chunk.Line] = true
	}
	changed := a.changed(file, len(lines))
	p := &part{Read: audit.Read{File: file, First: 1}}
	for i, line := range lines {
		n := i + 1
		if p.size > maxPartSize/2 && starts[n] || p.size > maxPartSize {
			parts, p = append(parts, p), &part{Read: audit.Read{File: file, First: n}}
		}
		if p.Last = n; !changed(n) || !keep(line) {
			continue
		}
		if last := len(p.shown) - 1; last < 0 || p.shown[last].Last != n-1 {
			p.shown = append(p.shown, agent.Excerpt{Read: audit.Read{File: file, First: n}, Of: len(lines)})
		}
		e := &p.shown[len(p.shown)-1]
		e.Last, e.Lines = n, append(e.Lines, line)
		if strings.TrimSpace(line) != "" {
			p.lines, p.size = p.lines+1, p.size+len(line)+len("123| \n")
			p.risk += float64(min(len(perilous.FindAllStringIndex(line, 2)), 2))
		}
	}
	return slices.DeleteFunc(append(parts, p), func(p *part) bool { return p.lines == 0 })
}

func (a *analyst) chunks(file string) []index.Chunk {
	if m := a.Project.Index.Module(file); m != nil && m.Tree() != nil {
		return m.Chunks()
	}
	return nil
}

// changed tests a line of a file: whether its function, or outside Python its file, is new since the revision compared with.
func (a *analyst) changed(file string, lines int) func(line int) bool {
	if a.Unchanged == nil {
		return func(int) bool { return true }
	}
	chunks := a.chunks(file)
	if chunks == nil {
		chunks = []index.Chunk{{Line: 1, EndLine: lines}}
	}
	chunks = slices.DeleteFunc(chunks, func(c index.Chunk) bool { return a.Unchanged(audit.Read{File: file, First: c.Line, Last: c.EndLine}) })
	return func(line int) bool {
		return slices.ContainsFunc(chunks, func(c index.Chunk) bool { return c.Line <= line && line <= c.EndLine })
	}
}

// prioritise puts changed code first, and then that with most entry points, findings and perils for its size.
func prioritise(parts []*part, findings []audit.Finding) {
	hops := map[string][]int{}
	for _, f := range findings {
		for _, hop := range append([]audit.Hop{{File: f.File, Line: f.Line}}, f.Path...) {
			hops[hop.File] = append(hops[hop.File], hop.Line)
		}
	}
	for _, p := range parts {
		for _, r := range p.routes {
			p.risk += map[routes.Access]float64{routes.Open: 5, routes.Unclear: 4, routes.SignedIn: 3, routes.Permitted: 2}[r.Access()]
		}
		if slices.ContainsFunc(hops[p.File], func(line int) bool { return p.holds(p.File, line) }) {
			p.risk += 10
		}
		const overhead = 2 << 10 // so that a tiny file with one peril does not lead
		if p.risk /= float64(p.size + overhead); isAside(p.File) {
			p.risk /= 10
		}
	}
	slices.SortStableFunc(parts, func(a, b *part) int {
		if a.edited != b.edited {
			return map[bool]int{true: -1, false: 1}[a.edited]
		}
		return cmp.Compare(b.risk, a.risk)
	})
}

// isAside reports whether a file lies where code is seldom deployed.
func isAside(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains([]string{"docs", "examples", "migrations", "scripts", "benchmarks"}, folder)
	})
}
