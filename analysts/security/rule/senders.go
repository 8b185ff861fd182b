package rule

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/syntax"
)

// reading returns the expression or parameter at which a source's data enters.
func (a *Application) reading(source audit.Source) syntax.Node {
	if m := a.Index.Module(source.File); m != nil && m.Tree() != nil {
		return m.Tree().At(source.Span)
	}
	return syntax.Node{}
}

// NeedsToken doubts an attack on a visitor's browser whose data only comes by a post that Django or Flask-WTF checks for a CSRF token.
func (a *Application) NeedsToken(f *audit.Finding) string {
	isOpen := func(source audit.Source) bool {
		read := a.reading(source)
		function := read.Enclosing(syntax.Function)
		isPosted := source.In == "form" || source.In == "file" || Uses(read, "cleaned_data") && !Uses(function, "GET") && (function.Name() == "form_valid" || Uses(function, "POST"))
		return !isPosted || Uses(function, "csrf_exempt") || isExempt(function) || isExempt(function.Enclosing(syntax.Class)) ||
			slices.ContainsFunc(a.entering(source.File, source.Line), func(r routes.Route) bool { return Uses(r.Site.Node, "csrf_exempt") || isExempt(r.Handler.Node) })
	}
	return When(len(f.Facts.Sources) > 0 && !slices.ContainsFunc(f.Facts.Sources, isOpen) && a.checksTokens(),
		"The value comes by a post that needs a CSRF token, so visitors can send it only to themselves.")
}

// NoBrowserSends doubts an attack on a visitor's browser whose data comes in a part of the request that a link or a form does not fill.
func (a *Application) NoBrowserSends(f *audit.Finding) string {
	isOpen := func(source audit.Source) bool {
		name := strings.TrimPrefix(strings.ToUpper(cmp.Or(source.Name, naming.Label(a.reading(source)))), "HTTP_")
		return source.In != "json" && source.In != "body" && (source.In != "header" || !naming.Among(name[:max(strings.IndexAny(name, "-_"), 0)], "X HX"))
	}
	return When(From(f, "request") && !slices.ContainsFunc(f.Facts.Sources, isOpen),
		"The value comes in JSON, a raw body or a special header, which another site can hardly make a browser send.")
}

// Referred doubts markup that comes in the address of the page before.
func (a *Application) Referred(f *audit.Finding) string {
	return When(From(f, "request") && naming.Mentions(a.reading(f.Facts.Sources[0]), "referer referrer"),
		"The value is the referring page's address, in which browsers escape brackets and double quotes.")
}

// NoLinkLeads doubts an attack on a visitor's browser through routes that answer neither GET nor POST, which are all that a page can send elsewhere.
func (a *Application) NoLinkLeads(f *audit.Finding) string {
	return When(a.OnlyThrough(f, func(r routes.Route, _ audit.Source) bool {
		return len(r.Methods) > 0 && !slices.Contains(r.Methods, "GET") && !slices.Contains(r.Methods, "POST")
	}), "The route answers neither GET nor POST, so no link or form leads to it.")
}

// Defaulted doubts a Django view's parameter that its URL patterns do not name: one that has a default, or the rest of its keywords.
func (a *Application) Defaulted(f *audit.Finding) string {
	return When(a.OnlyThrough(f, func(r routes.Route, source audit.Source) bool {
		read, parameters := a.reading(source), r.Handler.Node.Parameters()
		i := slices.IndexFunc(parameters, func(p syntax.Parameter) bool { return p.Name == read })
		isRefilled := slices.ContainsFunc(r.Handler.Module.Inside(r.Handler.Node).Own(read.Text()), func(b index.Binding) bool { return naming.Mentions(b.Value, "request") })
		if r.Framework != routes.Django || !r.Site.OK() || i < 0 || isRefilled || strings.Count(r.Path, "(") != strings.Count(r.Path, "(?") {
			return false
		}
		unclaimed := strings.Count(r.Path, ">")
		for _, p := range parameters {
			unclaimed -= strings.Count(r.Path, p.Name.Text()+">")
		}
		return parameters[i].Default.OK() && !strings.Contains(r.Path, read.Text()+">") || parameters[i].Stars == 2 && unclaimed <= 0
	}), "No URL pattern is seen to fill this parameter.")
}

func isExempt(view syntax.Node) bool {
	return slices.ContainsFunc(view.Decorators(), func(d syntax.Node) bool { return Uses(d, "csrf_exempt exempt") })
}

func (a *Application) checksTokens() bool {
	if a.tokens == nil {
		named := slices.ContainsFunc([]string{"django.middleware.csrf.CsrfViewMiddleware", "CSRFProtect"}, func(name string) bool { return slices.Collect(a.Naming(name)) != nil })
		a.tokens = &named
	}
	return *a.tokens
}

// valueMembers are those of containers, uploads and forms.
const valueMembers = "get getlist pop items keys values copy append extend update name filename file read readlines chunks content_type open cleaned_data validated_data"

// Declared doubts a form's or a serializer's checked data where the code shows that it is not what was sent:
// a field that has attributes, and so is a record that was looked up.
func (a *Application) Declared(f *audit.Finding) string {
	if len(f.Facts.Sources) == 0 || !Uses(a.reading(f.Facts.Sources[0]), "cleaned_data validated_data") {
		return ""
	}
	for _, function := range a.Functions(f) {
		p := a.passage(f, function)
		for n := range function.Node.Find(syntax.Attribute) {
			holder := n.First()
			if holder.Kind() == syntax.Identifier && !naming.IsTextMember(n.Name()) && !naming.Among(n.Name(), valueMembers) && n.Line() <= p.last+n.Statement().EndLine()-n.Statement().Line() &&
				slices.ContainsFunc(p.carriers, func(carrier string) bool { return carrier == holder.Text() || strings.HasPrefix(carrier, n.Text()) }) {
				return "The field has an attribute `" + n.Name() + "`, so it seems to be a record that the form has looked up."
			}
		}
	}
	return ""
}

// Routed doubts data that is the request's own path, which has had to match a route. A handler of errors gets any path.
func (a *Application) Routed(f *audit.Finding) string {
	if !From(f, "request") || !a.IsWeb() {
		return ""
	}
	read := a.reading(f.Facts.Sources[0])
	function := read.Enclosing(syntax.Function)
	takesAny := naming.SpeaksOf(function.Name(), "404 found") || slices.ContainsFunc(function.Decorators(), func(d syntax.Node) bool { return naming.SpeaksOf(d.Name(), "errorhandler handler") }) ||
		a.OnlyThrough(f, func(r routes.Route, _ audit.Source) bool {
			return strings.Contains(r.Path, "<path:") || strings.Contains(r.Path, "*")
		})
	return When(Uses(read, "request") && (naming.Among(read.Name(), "path path_info") && !takesAny || read.Name() == "get_full_path"),
		"The value is the request's own path, which the routes confine.")
}

// Validated doubts a request's body where a decorator of the application's own is given a schema for it.
func (a *Application) Validated(f *audit.Finding) string {
	return When(a.OnlyThrough(f, func(r routes.Route, source audit.Source) bool {
		return source.In != "path" && slices.ContainsFunc(r.Handler.Node.Decorators(), func(d syntax.Node) bool {
			return d.Kind() == syntax.Call && naming.SpeaksOf(d.Name(), "validate validator validated") && d.Argument(0, "").OK()
		})
	}), "A decorator seems to validate the request first.")
}
