package codemod

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/markup"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// autoescapeFix makes Jinja escape the values in HTML templates. That is right where the repository
// holds the templates, its pages are named as HTML or it has no others, and the code hands them no markup of its own.
func autoescapeFix() fix.Codemod {
	return fix.Codemod{Rule: "autoescape-off", Basis: audit.OnIntent, Run: enableAutoescape}
}

func enableAutoescape(x *fix.Context) error {
	s, call := x.Setting("autoescape"), x.Site
	if call.Kind() != syntax.Call || rewrite.Spreads(call) || s.Value.OK() && s.Value.Kind() != syntax.False {
		return fix.Decline("the setting is not made where the templates are chosen, so nothing shows that all are HTML")
	}
	byName, err := checkTemplates(templatesOf(x, call))
	if err = cmp.Or(err, checkRendering(x)); err != nil {
		return err
	}
	value, which := "True", "its templates show, so a browser takes it as text."
	if byName {
		value, which = x.UseName(call, "jinja2", "select_autoescape")+"()", "an .html, .htm or .xml template shows, so a browser takes it as text. Other templates stay as they were."
	}
	if s.Value.OK() {
		x.Replace(s.Value, value)
	} else {
		x.Pass(call, "autoescape="+value)
	}
	x.Describe("Escape values in templates", "Jinja now escapes every value that "+which,
		"Mark with `|safe` any value that is meant to hold HTML of your own.")
	return nil
}

// checkTemplates reports whether the pages can be told by their names. If not, it passes only if all templates are pages.
func checkTemplates(templates map[string]string) (byName bool, err error) {
	var misnamed, text string
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		switch named, page := naming.Among(path.Ext(name), ".html .htm .xml"), markup.HasTag(templates[name]) && path.Ext(name) != ".txt"; {
		case named && !page && !strings.Contains(templates[name], "{%"):
			return false, fix.Decline("%s is named as HTML and has no tags, so escaping might garble it", name)
		case named:
			byName = true
		case page:
			misnamed = name
		default:
			text = name
		}
	}
	switch {
	case misnamed != "" && text != "":
		return false, fix.Decline("%s is HTML and %s is not, and their names do not say so: pass select_autoescape the extensions of your pages", misnamed, text)
	case misnamed == "" && !byName:
		return false, fix.Decline("nothing shows that these templates are HTML")
	}
	return misnamed == "", nil
}

// templatesOf gives the text of the templates that an environment's loader finds in the repository, by name.
func templatesOf(x *fix.Context, environment syntax.Node) map[string]string {
	templates, loader := map[string]string{}, x.Value(environment.Argument(-1, "loader"))
	var folder string
	switch loader.Name() {
	case "DictLoader":
		for pair := range x.Follow(loader.Argument(0, "mapping")).Each() {
			name, _ := x.Constant(pair.First())
			templates[name], _ = x.Constant(pair.Field(syntax.FieldValue))
		}
	case "PackageLoader":
		if folder, _ = x.Constant(loader.Argument(1, "package_path")); folder == "" {
			folder = "templates"
		}
	case "FileSystemLoader":
		if literals := x.OriginOf(loader.Argument(0, "searchpath")).Literals; len(literals) > 0 {
			folder = path.Base(literals[len(literals)-1])
		}
	}
	for _, f := range x.Snapshot.Files() {
		if folder != "" && strings.Contains("/"+f.Path, "/"+folder+"/") && f.Size <= repo.MaxSourceSize && !f.Python {
			content, _ := x.Snapshot.Read(f.Path)
			templates[f.Path] = repo.Text(content)
		}
	}
	return templates
}

// checkRendering passes if no template is made from a string, which would be escaped whatever it is, and no value is markup already.
func checkRendering(x *fix.Context) error {
	if calls := x.CallsNamed("from_string"); len(calls) > 0 {
		return fix.Decline("%s makes templates from strings, which may not be HTML", x.FileOf(calls[0]).Path)
	}
	for _, render := range slices.Concat(x.CallsNamed("render"), x.CallsNamed("render_template")) {
		for _, a := range render.Arguments() {
			origin := x.OriginOf(a.Value)
			if slices.ContainsFunc(origin.Literals, markup.HasTag) || slices.ContainsFunc(origin.Steps, func(step syntax.Node) bool {
				return naming.Among(step.Name(), "render markdown escape highlight clean linkify dumps")
			}) {
				return fix.Decline("line %d of %s hands a template markup, which escaping would show as text", a.Node.Line(), x.FileOf(render).Path)
			}
		}
	}
	return nil
}
