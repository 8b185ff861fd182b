package codemod

import (
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

var (
	postForm     = fix.Pattern(`(?is)<form\b[^>]*\bmethod\s*=\s*["']?post.*?(?:</form>|$)`)
	formAction   = fix.Pattern(`(?i)^<form\b[^>]*\baction\s*=`)
	formToken    = fix.Pattern(`csrf_token|hidden_tag\(|csrfmiddlewaretoken|csrf_input`)
	scriptedPost = fix.Pattern(`(?i)\.post\(|(?:method|type)["']?\s*:\s*["'](?:post|put|patch|delete)|\.open\(\s*["'](?:post|put|patch|delete)|hx-(?:post|put|patch|delete)`)
	scriptToken  = fix.Pattern(`(?i)x-csrf|csrfmiddlewaretoken`)
)

// csrfFix turns the check for forged requests back on. That is right only where the views read nothing
// but forms, and the repository's own forms make the requests and already send the token. Anything else would be locked out.
func csrfFix() fix.Codemod {
	return fix.Codemod{Rule: "csrf-disabled", Basis: audit.OnIntent, Run: enableCSRF}
}

func enableCSRF(x *fix.Context) error {
	x.Describe("Check CSRF tokens", "Requests that change something must now carry the CSRF token, which the forms already send.",
		"Check that nothing outside this repository, such as a webhook or an app, posts here.")
	if decorator := exemption(x); decorator.OK() {
		return removeExemption(x, decorator)
	}
	s := x.Setting("WTF_CSRF_ENABLED WTF_CSRF_CHECK_DEFAULT xsrf_cookies")
	if s.Value.Kind() != syntax.False || !x.IsDeployed(s.Value) {
		return fix.Advise("the code does not show how the check was meant to be set up")
	}
	for f := range x.Application() {
		if err := checkReadsForms(x, f.Root()); err != nil {
			return err
		}
	}
	for function := range x.Nodes(syntax.Function) {
		if takesPosts(function) && !readsForm(function) {
			return fix.Advise("%s takes posts and reads no form, so it may serve programs, which send no token", function.Name())
		}
	}
	x.Replace(s.Value, "True")
	return checkForms(x, func(string) bool { return true })
}

// checkReadsForms passes if code takes no body but a form from any request.
func checkReadsForms(x *fix.Context, code syntax.Node) error {
	for n := range code.Find(syntax.Attribute) {
		if n.First().Name() == "request" && naming.Among(n.Name(), "json get_json data get_data body stream read is_json authorization") {
			return fix.Advise("line %d of %s serves programs, which send no token: authenticate them by a signature or a header instead", n.Line(), x.FileOf(n).Path)
		}
	}
	return nil
}

func takesPosts(function syntax.Node) bool {
	const methods = "post put patch delete"
	return semantic.Body(function).Kind() == syntax.Class && naming.Among(function.Name(), methods) || slices.ContainsFunc(function.Decorators(), func(decorator syntax.Node) bool {
		return naming.Among(decorator.Name(), methods) || slices.ContainsFunc(decorator.Argument(-1, "methods").Children(), func(method syntax.Node) bool {
			name, _ := method.StringValue()
			return naming.Among(strings.ToLower(name), methods)
		})
	})
}

func readsForm(function syntax.Node) bool {
	return slices.ContainsFunc(slices.Collect(function.Find(syntax.Attribute)), func(n syntax.Node) bool {
		return n.First().Name() == "request" && naming.Among(n.Name(), "form POST files FILES") || naming.Among(n.Name(), "validate_on_submit get_body_argument get_argument")
	})
}

// exemption returns the decorator that the finding is about, if it is about one.
func exemption(x *fix.Context) syntax.Node {
	candidates := []syntax.Node{x.Site, x.Site.Enclosing(syntax.Decorator)}
	for _, expression := range x.Site.Decorators() {
		candidates = append(candidates, expression.Parent())
	}
	for _, n := range candidates {
		if n.Kind() == syntax.Decorator && n.First().Kind() != syntax.Call && naming.Among(n.Name(), "csrf_exempt exempt") {
			return n
		}
	}
	return syntax.Node{}
}

// removeExemption needs the view to render the form that it reads, and no script to post without a token.
func removeExemption(x *fix.Context, decorator syntax.Node) error {
	view := decorator.Parent().Field(syntax.FieldDefinition)
	code := []syntax.Node{view}
	for call := range view.Find(syntax.Call) {
		if helper := x.Helper(call); helper != nil {
			code = append(code, helper.Node)
		}
	}
	for _, function := range code {
		if err := checkReadsForms(x, function); err != nil {
			return err
		}
	}
	var rendered []string
	for literal := range view.Find(syntax.String) {
		if text, _ := literal.StringValue(); path.Ext(text) == ".html" {
			rendered = append(rendered, "/"+text)
		}
	}
	if !readsForm(view) || len(rendered) == 0 {
		return fix.Advise("this view does not show and read a form of its own, so it may serve programs, which send no token")
	}
	x.Change(x.File, rewrite.Replacement(x.File.Lines(decorator.Span()), ""))
	x.DropsComments = true
	return checkForms(x, func(name string) bool {
		return slices.ContainsFunc(rendered, func(template string) bool { return strings.HasSuffix("/"+name, template) })
	})
}

// checkForms passes if the chosen pages post forms, and no page sends a post without the token that may reach the same view.
func checkForms(x *fix.Context, chosen func(name string) bool) error {
	forms := 0
	for name, content := range x.Pages() {
		if strings.Contains(name, ".min.") {
			continue
		}
		for _, form := range postForm().FindAllString(content, -1) {
			if !formToken().MatchString(form) && (chosen(name) || formAction().MatchString(form)) {
				return fix.Advise("a form in %s carries no token, so the check may refuse it: add the token to the forms first", name)
			} else if chosen(name) {
				forms++
			}
		}
		if scriptedPost().MatchString(content) && !scriptToken().MatchString(content) {
			return fix.Advise("a script in %s posts without a token, so the check may refuse it: send the token first", name)
		}
	}
	if forms == 0 {
		return fix.Advise("no form that sends a token was found, so the check might refuse every client")
	}
	return nil
}
