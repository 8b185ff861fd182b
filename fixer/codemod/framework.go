package codemod

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// frameworkOf names the web framework that a package belongs to, or gives "".
func frameworkOf(dotted string) string {
	switch library := semantic.Library(dotted); {
	case library == "rest_framework":
		return "django"
	case library == "starlette":
		return "fastapi"
	case naming.Among(library, "django flask quart fastapi tornado aiohttp pyramid sanic falcon bottle"):
		return library
	}
	return ""
}

// frameworkAt names the framework that code is written for: that of the call, of its class, or the only one that its file imports.
func frameworkAt(x *fix.Context, n syntax.Node) string {
	if own := frameworkOf(x.Callee(n)); own != "" {
		return own
	}
	var candidates []string
	if method := x.Function(n); method != nil && method.IsMethod() {
		_, candidates = x.Reader.Ancestry(method.Parent)
	}
	if i := slices.IndexFunc(candidates, func(base string) bool { return frameworkOf(base) != "" }); i >= 0 {
		return frameworkOf(candidates[i])
	}
	only := ""
	for _, i := range x.FileOf(n).Imports() {
		if framework := frameworkOf(i.Module); framework != "" && only != "" && framework != only {
			return ""
		} else if framework != "" {
			only = framework
		}
	}
	return only
}

// hostAt spells the host that the request at a node was sent to.
func hostAt(x *fix.Context, at syntax.Node, framework string) string {
	member := map[string]string{"django": "get_host()", "fastapi": "url.netloc", "falcon": "netloc", "bottle": "urlparts.netloc"}[framework]
	if member == "" {
		member = "host"
	}
	return requestAt(x, at, framework) + "." + member
}

// requestAt spells the request that is being answered at a node.
func requestAt(x *fix.Context, at syntax.Node, framework string) string {
	function := semantic.Body(at)
	if name := requestParameter(function); name != "" && framework != "" {
		return name
	}
	switch {
	case naming.Among(framework, "flask quart bottle"):
		return x.UseName(at, framework, "request")
	case framework == "":
	case slices.ContainsFunc(slices.Collect(function.Find(syntax.Attribute)), func(n syntax.Node) bool { return n.Dotted() == "self.request" }),
		framework == "tornado" && strings.HasPrefix(x.Site.Text(), "self."):
		return "self.request"
	case framework == "fastapi" && takeRequest(x, function):
		return "request"
	}
	x.Fail(fix.Decline("the request is not at hand here, so an address on this site cannot be told from one on another"))
	return ""
}

// requestParameter names the parameter by which a function gets the request, or gives "".
func requestParameter(function syntax.Node) string {
	for _, p := range function.Parameters() {
		if p.Type.Name() == "Request" || naming.Among(p.Name.Text(), "request req") && (!p.Type.OK() || strings.HasSuffix(p.Type.Text(), "HttpRequest")) {
			return p.Name.Text()
		}
	}
	return ""
}

// takeRequest has FastAPI pass the request to a route that nothing else calls, and reports whether it could.
func takeRequest(x *fix.Context, function syntax.Node) bool {
	route := x.File.SymbolAt(function.Span().End - 1)
	if !isRoute(function) || len(function.Parameters()) == 0 || route == nil || route.IsMethod() || len(x.Index.References(route)) > 0 || rewrite.Mentions(function, "request") {
		return false
	}
	x.Change(x.File, x.File.Ahead(function.Field(syntax.FieldParameters).First(), "request: "+x.UseName(function, "fastapi", "Request")))
	return true
}

// isRoute reports whether a decorator routes HTTP requests to a function.
func isRoute(function syntax.Node) bool {
	return slices.ContainsFunc(function.Decorators(), func(d syntax.Node) bool {
		return d.Kind() == syntax.Call && naming.Among(d.Name(), "route api_route get post put patch delete")
	})
}

// refusal is the statement that turns a path away: in a view the framework's answer 404, and elsewhere an OSError.
func refusal(x *fix.Context, at syntax.Node) string {
	f, function := x.FileOf(at), semantic.Body(at)
	inView := isRoute(function) || requestParameter(function) != ""
	has := func(module, name string) bool {
		return x.Imported(at, module, name) == name && function.Kind() == syntax.Function
	}
	onSocket := slices.ContainsFunc(function.Decorators(), func(d syntax.Node) bool { return naming.Among(d.Name(), "on event websocket") })
	switch framework := frameworkAt(x, at); {
	case onSocket:
	case has("flask", "abort") || framework == "flask" && isRoute(function):
		return x.UseName(at, "flask", "abort") + "(404)"
	case has("django.http", "Http404") || framework == "django" && inView:
		return "raise " + x.UseName(at, "django.http", "Http404") + "()"
	case has("starlette.exceptions", "HTTPException"), has("fastapi.exceptions", "HTTPException"):
		return "raise HTTPException(status_code=404)"
	case has("fastapi", "HTTPException") || framework == "fastapi" && isRoute(function) && semantic.Imports(f.Module, "fastapi"):
		return "raise " + x.UseName(at, "fastapi", "HTTPException") + "(status_code=404)"
	case has("tornado.web", "HTTPError"):
		return "raise HTTPError(404)"
	}
	if !x.Supports(f, 3) {
		return "raise OSError(" + f.Str("path is outside the allowed folder") + ")"
	}
	return "raise PermissionError(" + f.Str("path is outside the allowed folder") + ")"
}
