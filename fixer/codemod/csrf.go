package codemod

import (
	"path"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

var (
	postForm       = pattern(`(?is)<form\b[^>]*\bmethod\s*=\s*["']?post.*?(?:</form>|$)`)
	formToken      = pattern(`csrf_token|hidden_tag\(|csrfmiddlewaretoken|csrf_input`)
	scriptedPost   = pattern(`(?i)\.post\(|(?:method|type)["']?\s*:\s*["'](?:post|put|patch|delete)|\.open\(\s*["'](?:post|put|patch|delete)|hx-(?:post|put|patch|delete)`)
	scriptToken    = pattern(`(?i)x-csrf|csrfmiddlewaretoken`)
	csrfMiddleware = pattern(`^#\s*(["']django\.middleware\.csrf\.CsrfViewMiddleware["'],)`)
)

// enableCSRF turns the check for forged requests back on. It is safe only where
// the repository's own pages make the requests and all of them already send the
// token. Anything else would be locked out, so it gets advice.
func enableCSRF(x *fix) error {
	x.describe("Check CSRF tokens", "Requests that change something must now carry the CSRF token, which the forms already send.",
		"Check that nothing outside this repository, such as a webhook or an app, posts here.")
	if decorator := x.exemption(); decorator.OK() {
		return x.removeExemption(decorator)
	}
	if err := x.checkForms(func(string, string) bool { return true }); err != nil {
		return err
	}
	if s := x.setting("WTF_CSRF_ENABLED WTF_CSRF_CHECK_DEFAULT xsrf_cookies"); s.value.Kind() == syntax.False && !x.isForDevelopment(s.value) {
		x.replace(s.value, "True")
		return nil
	}
	for _, comment := range x.file.Tree().Comments() {
		if line := csrfMiddleware().FindStringSubmatchIndex(comment.Text()); line != nil && overlap(comment.Span(), x.site.Statement().Span()) {
			x.replace(comment, comment.Text()[line[2]:])
			x.dropsComments = true
			return nil
		}
	}
	return advise("the code does not show how the check was meant to be set up")
}

// exemption returns the decorator that the finding is about, if it is about one.
func (x *fix) exemption() syntax.Node {
	candidates := []syntax.Node{x.site, x.site.Enclosing(syntax.Decorator)}
	for _, expression := range x.site.Decorators() {
		candidates = append(candidates, expression.Parent())
	}
	for _, n := range candidates {
		if n.Kind() == syntax.Decorator && n.First().Kind() != syntax.Call && naming.Among(n.Name(), "csrf_exempt exempt") {
			return n
		}
	}
	return syntax.Node{}
}

func (x *fix) removeExemption(decorator syntax.Node) error {
	view := decorator.Parent().Field(syntax.FieldDefinition)
	if naming.SpeaksOf(view.Text(), "webhook hook callback json body signature api") {
		return advise("this view seems to serve programs, which send no token: authenticate them by a signature or a header instead")
	}
	var rendered []string
	for literal := range view.Find(syntax.String) {
		if text, _ := literal.StringValue(); path.Ext(text) == ".html" {
			rendered = append(rendered, "/"+text)
		}
	}
	err := x.checkForms(func(name, content string) bool {
		for _, template := range rendered {
			if strings.HasSuffix("/"+name, template) {
				return true
			}
		}
		return naming.SpeaksOf(strings.ReplaceAll(strings.ToLower(content), "_", ""), strings.ReplaceAll(strings.ToLower(view.Name()), "_", ""))
	})
	if err == nil {
		x.change(x.file, change{Span: x.file.lines(decorator.Span())})
		x.dropsComments = true
	}
	return err
}

// checkForms passes if the chosen pages post forms, and send the token with everything that they post.
func (x *fix) checkForms(chosen func(name, content string) bool) error {
	forms := 0
	for name, content := range x.pages() {
		if strings.Contains(name, ".min.") || !chosen(name, content) {
			continue
		}
		for _, form := range postForm().FindAllString(content, -1) {
			if forms++; !formToken().MatchString(form) {
				return advise("a form in %s carries no token, so the check would refuse it: add the token to the forms first", name)
			}
		}
		if scriptedPost().MatchString(content) && !scriptToken().MatchString(content) {
			return advise("a script in %s posts without a token, so the check would refuse it: send the token first", name)
		}
	}
	if forms == 0 {
		return advise("no form that sends a token was found, so the check might refuse every client")
	}
	return nil
}
