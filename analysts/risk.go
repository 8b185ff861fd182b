package analysts

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/python/index"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/templates"
)

// What is in this file only decides which code is read first, and what is on its checklist.

// perils weighs the names that tend to stand near a weakness, by their last one or two parts.
func perils() map[string]float64 {
	weights := map[string]float64{}
	for weight, names := range map[float64]string{
		8: `eval exec execfile os.system os.popen getoutput getstatusoutput create_subprocess_shell shell pickle.load pickle.loads dill.load dill.loads
			cloudpickle.load cloudpickle.loads marshal.loads jsonpickle.decode yaml.load yaml.load_all unsafe_load torch.load joblib.load read_pickle allow_pickle
			extractall unpack_archive render_template_string from_string send_file FileResponse static_file serve_file`,
		4: `Popen subprocess.run subprocess.call check_output check_call Template mark_safe Markup HTMLResponse urlopen urlretrieve send_from_directory
			import_module __import__ XMLParser fromstring xpath extract tarfile.open ZipFile rmtree filename RawSQL executescript UploadFile unquote`,
		2: `redirect RedirectResponse HttpResponseRedirect HttpResponse requests.get requests.post requests.request httpx.get urljoin urlparse execute raw
			os.remove unlink shutil.copy shutil.move copyfile normpath abspath realpath commonprefix setattr jwt.decode set_cookie md5 sha1 request.files`,
		1: `open path.join joinpath Path makedirs write_text write_bytes read_text getattr startswith password token session request`,
	} {
		for name := range strings.FieldsSeq(names) {
			weights[name] = weight
		}
	}
	return weights
}

var (
	// builtQuery is SQL with a value put into its text.
	builtQuery = regexp.MustCompile(`(?i)\b(?:select .* from|insert into|update .* set|delete from|(?:drop|create|alter) table|order by|where)\b.*(?:\{\w|["'] *(?:%|\+|\.format))`)
	// checker is the definition of a check, in which a slip opens all that relies on it.
	checker = regexp.MustCompile(`^\s*(?:async )?def \w*(?:safe|saniti[sz]|secure|escape|quote|allowed|permi|authent|authori|login|(?:valid|check|clean|verify)\w*(?:path|url|name|file|token))`)
	page    = regexp.MustCompile(`["']([\w./-]+\.(?:html?|jinja2?|j2|mako|tmpl))["']`)
)

// peril adds up what a part's lines hold. A name counts twice at most.
func peril(p *part, weights map[string]float64) (sum float64) {
	seen := map[string]int{}
	add := func(name string, weight float64) {
		if seen[name]++; seen[name] <= 2 {
			sum += weight / float64(seen[name])
		}
	}
	for line := range p.text() {
		if trimmed := strings.TrimSpace(line); isComment(line) || strings.HasPrefix(trimmed, "import ") || strings.HasPrefix(trimmed, "from ") {
			continue
		}
		if strings.ContainsAny(line, "{%+") && builtQuery.MatchString(line) {
			add("a query", 8)
		} else if checker.MatchString(line) {
			add("a check", 4)
		}
		line = strings.ReplaceAll(line, ".eval()", "") // a neural network's
		for dotted := range strings.FieldsFuncSeq(line, func(r rune) bool { return r != '.' && !isWordRune(r) }) {
			names := strings.Split(dotted, ".")
			for _, name := range slices.Compact([]string{strings.Join(names[max(0, len(names)-2):], "."), names[len(names)-1], names[0]}) {
				if weight := weights[name]; weight > 0 {
					add(name, weight)
					break
				}
			}
		}
	}
	return sum
}

func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

// exposure gives, by file, the definitions that are within a few calls of a route.
func exposure(x *index.Index, table routes.Table) map[string][]*index.Symbol {
	const depth = 3
	byFile, seen := map[string][]*index.Symbol{}, map[*index.Symbol]bool{}
	callees, read := map[*index.Symbol][]*index.Symbol{}, map[*index.Module]bool{}
	var wave []*index.Symbol
	for _, r := range table {
		wave = append(wave, r.Handler)
	}
	for range depth + 1 {
		var next []*index.Symbol
		for _, s := range wave {
			if s == nil || seen[s] {
				continue
			}
			if !read[s.Module] {
				for _, r := range x.ReferencesIn(s.Module) {
					callees[r.From] = append(callees[r.From], r.To)
				}
			}
			seen[s], read[s.Module] = true, true
			byFile[s.Module.Path], next = append(byFile[s.Module.Path], s), append(next, callees[s]...)
		}
		wave = next
	}
	return byFile
}

// prioritise puts changed code first, and then that with most perils, findings and ways in for its size.
// Where all is likely to be read, files stay whole. A template follows the first view that names it.
func (a *analyst) prioritise(parts []*part, findings []audit.Finding, table routes.Table) []*part {
	hops := map[string][]int{}
	for _, f := range findings {
		if f.Severity.Rank() > audit.Low.Rank() && f.Dispute == "" && len(f.Path) > 0 {
			hops[f.File] = append(hops[f.File], f.Line)
		}
	}
	weights, exposed, together := perils(), exposure(a.Project.Index, table), sizeOf(parts) <= likelyRead
	risks, worst := map[*part]float64{}, map[string]float64{}
	for _, p := range parts {
		risk := peril(p, weights)
		if slices.ContainsFunc(hops[p.File], func(line int) bool { return p.holds(p.File, line) }) {
			risk += 6
		}
		switch {
		case slices.ContainsFunc(p.routes, func(r routes.Route) bool { return r.Access() != routes.Admin }):
			risk = 3 * (risk + 1)
		case slices.ContainsFunc(exposed[p.File], func(s *index.Symbol) bool { return p.holds(p.File, s.Node.Line()) }):
			risk *= 2
		case semantic.StageOfFile(p.File) != semantic.Deployed || strings.Contains("/"+p.File, "/migrations/"):
			risk /= 10
		}
		const overhead = 2 << 10 // so that a tiny file with one peril does not lead
		risks[p] = risk / float64(p.size+overhead)
		worst[p.File] = max(worst[p.File], risks[p])
	}
	slices.SortStableFunc(parts, func(x, y *part) int {
		switch {
		case x.edited != y.edited:
			return map[bool]int{true: -1, false: 1}[x.edited]
		case together:
			return cmp.Compare(worst[y.File], worst[x.File])
		}
		return cmp.Compare(risks[y], risks[x])
	})
	return a.withTemplates(parts)
}

func (a *analyst) withTemplates(parts []*part) (ordered []*part) {
	pages, placed := map[string][]*part{}, map[*part]bool{}
	for _, p := range parts {
		if agent.IsTemplate(p.File) {
			pages[p.File] = append(pages[p.File], p)
		}
	}
	set := templates.NewSet(a.Project.Files, nil)
	for _, p := range parts {
		group := []*part{p}
		for line := range p.text() {
			for _, name := range page.FindAllStringSubmatch(line, -1) {
				group = append(group, pages[set.Find(name[1], p.File)]...)
			}
		}
		for _, member := range group {
			if !placed[member] {
				ordered, placed[member] = append(ordered, member), true
			}
		}
	}
	return ordered
}

// byWorth orders candidates for a budget that may not cover them all: deployed code first, then the worst, with
// each file's findings of a rule taking turns with the others', and the shortest first.
// Of those that stand without a verdict, only the first few are likely to get a PR, and the others can gain least.
func byWorth(open []candidate) {
	const leading = 8
	turns, taken, standing := map[string]int{}, map[[2]string]int{}, 0
	for _, c := range open {
		group := [2]string{c.File, c.Rule}
		turns[c.ID] = taken[group] / 2
		if taken[group]++; !c.ByModel && c.Confidence != audit.LowConfidence {
			if standing++; standing > leading {
				turns[c.ID] += 4
			}
		}
	}
	worth := func(c candidate) int {
		worth := min(c.Severity.Rank(), audit.High.Rank()) - turns[c.ID]
		if c.Facts.Aside {
			worth -= 2
		}
		return worth
	}
	slices.SortStableFunc(open, func(x, y candidate) int {
		return cmp.Or(worth(y)-worth(x), y.Severity.Rank()-x.Severity.Rank(), len(x.content)/1024-len(y.content)/1024)
	})
}
