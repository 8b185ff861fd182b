package codemod

import (
	"path"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// enableAutoescape makes Jinja escape every value. It is safe where the
// templates are HTML; for mail, configuration or code it would garble the output.
func enableAutoescape(x *fix) error {
	isHTML := strings.Contains(x.file.src, "aiohttp_jinja2") || strings.Contains(x.file.src, "flask")
	for literal := range x.file.Root().Find(syntax.String) {
		text, _ := literal.StringValue()
		switch kind := path.Ext(strings.TrimSuffix(strings.TrimSuffix(text, ".j2"), ".jinja")); {
		case naming.Among(kind, ".html .htm .xml"):
			isHTML = true
		case kind != "" && naming.Among(literal.Parent().Parent().Name(), "get_template render_template select_template"):
			return decline("%s is no HTML, and escaping would garble it: use select_autoescape", text)
		}
	}
	switch s := x.setting("autoescape"); {
	case !isHTML:
		return decline("nothing shows that these templates are HTML")
	case s.value.Kind() == syntax.False:
		x.replace(s.value, "True")
	case !s.value.OK() && x.site.Kind() == syntax.Call && !spreads(x.site):
		x.pass(x.site, "autoescape=True")
	}
	x.describe("Escape values in templates", "Jinja now escapes every value that a template shows, so a browser takes it as text.",
		"Mark with `|safe` any value that is meant to hold HTML of your own.")
	return nil
}
