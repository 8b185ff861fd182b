package routes

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// placeholder matches (?P<name>regex), (regex), <converter:name> and {name:converter}.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\((?:\?P<(\w+)>)?((?:[^()?]|\([^()]*\))(?:[^()]|\([^()]*\))*)\)|<(?:(\w+)(?:\([^)]*\))?:)?(\w+)>|\{([A-Za-z_]\w*)(?::((?:[^{}]|\{[^{}]*\})*))?\}`)
})

// pathParameter reads one match of placeholder. A group without a name is named by its place, from 0.
func pathParameter(match []string, place int) Parameter {
	p := Parameter{Name: cmp.Or(match[1], match[4], match[5], strconv.Itoa(place)), In: "path", Type: "str", Required: true}
	switch converter := cmp.Or(match[2], match[3], match[6]); {
	case naming.Among(converter, "int float uuid path slug"):
		p.Type = converter
	case naming.Among(converter, `\d+ [0-9]+`):
		p.Type = "int"
	case naming.Among(converter, ".* .+ .*? .+?"):
		p.Type = "path"
	}
	return p
}

// URL fills the route's path with the value of each of its parameters, which it escapes.
// An Unknown part is left out, as it is mostly a prefix that deployments may add.
func (r Route) URL(value func(Parameter) string) string {
	literal := strings.NewReplacer(`\.`, ".", `\-`, "-", `\/`, "/", `\Z`, "", "/?", "/", "^", "", "$", "", Unknown, "")
	var filled strings.Builder
	rest := r.Path
	for _, p := range r.Parameters {
		at := placeholder().FindStringIndex(rest)
		if p.In != "path" || at == nil {
			break
		}
		text := url.PathEscape(value(p))
		if p.Type == "path" {
			text = strings.ReplaceAll(text, "%2F", "/")
		}
		filled.WriteString(literal.Replace(rest[:at[0]]) + text)
		rest = rest[at[1]:]
	}
	return filled.String() + literal.Replace(rest)
}

// parameters lists those of the path in order, then those that the handler declares, then those that it reads.
func (b *builder) parameters(r Route) (all []Parameter) {
	for i, match := range placeholder().FindAllStringSubmatch(r.Path, -1) {
		all = append(all, pathParameter(match, i))
	}
	handler := semantic.Expr{Module: r.Handler.Module, Node: r.Handler.Node}
	declared := slices.DeleteFunc(handler.Parameters(), func(p syntax.Parameter) bool {
		return p.Stars > 0 || naming.Among(p.Name.Text(), "self cls request")
	})
	for place, p := range declared {
		typed := b.declared(handler, p)
		if i := slices.IndexFunc(all, func(q Parameter) bool { return q.Name == p.Name.Text() || q.Name == strconv.Itoa(place) }); i >= 0 {
			if all[i].Name, all[i].Node = p.Name.Text(), p.Name; r.Framework == FastAPI && all[i].Type == "str" && len(typed) == 1 {
				all[i].Type = typed[0].Type
			}
		} else if r.Framework == FastAPI {
			all = append(all, typed...)
		} else if r.Framework == MCP && naming.LastWord(p.Type.Name()) != "context" {
			all = append(all, Parameter{p.Name.Text(), "argument", typeOf(p.Type), !p.Default.OK(), p.Name})
		}
	}
	for n := range handler.Find(syntax.Call, syntax.Subscript) {
		p := readAt(handler.At(n))
		if p.In != "" && !slices.ContainsFunc(all, func(q Parameter) bool { return q.Name == p.Name && q.In == p.In }) {
			all = append(all, p)
		}
	}
	return all
}

// declared reads a parameter as FastAPI does. A model stands for its fields, and a dependency for nothing.
func (b *builder) declared(handler semantic.Expr, p syntax.Parameter) (fields []Parameter) {
	found := Parameter{p.Name.Text(), "query", typeOf(p.Type), !p.Default.OK(), p.Name}
	for _, part := range []semantic.Expr{b.Follow(handler.Module, p.Type), handler.At(p.Default)} {
		for call := range part.Find(syntax.Call) {
			if naming.Among(call.Name(), "Depends Security") {
				return nil
			} else if naming.Among(call.Name(), "Query Form Header Cookie File Body") {
				found.In = strings.Replace(strings.ToLower(call.Name()), "body", "json", 1)
				found.Required = found.Required || call == p.Default && cmp.Or(call.Argument(0, "default").Kind(), syntax.Ellipsis) == syntax.Ellipsis
				found.Name = cmp.Or(b.text(part.At(call.Argument(-1, "alias"))), found.Name)
			}
		}
	}
	switch class := b.Definition(handler.Module, bareType(p.Type)); {
	case naming.Among(found.Type, "Request Response BackgroundTasks WebSocket"):
		return nil
	case strings.Contains(found.Type, "UploadFile"):
		found.In = "file"
	case found.In == "header":
		found.Name = strings.ReplaceAll(found.Name, "_", "-")
	case found.Type == "dict" || strings.HasPrefix(found.Type, "dict["):
		found.In = "body"
	case class != nil && class.IsClass() && !naming.Mentions(class.Node.Field(syntax.FieldSuperclasses), "enum"):
		own, _ := b.Ancestry(class)
		for _, c := range own {
			for statement := range c.Node.Field(syntax.FieldBody).Each() {
				if field := statement.First(); field.Kind() == syntax.Assignment && field.Field(syntax.FieldType).OK() {
					in := strings.Replace(found.In, "query", "json", 1)
					fields = append(fields, Parameter{field.First().Text(), in, typeOf(field.Field(syntax.FieldType)), !field.Field(syntax.FieldRight).OK(), p.Name})
				}
			}
		}
		return fields
	}
	return []Parameter{found}
}

// bareType looks through Optional, Annotated and `| None`.
func bareType(annotation syntax.Node) syntax.Node {
	switch n := annotation.Unparen(); {
	case n.Is(syntax.Binary, syntax.UnionType):
		return bareType(n.First())
	case n.Kind() == syntax.GenericType && naming.Among(n.First().Name(), "Optional Annotated"):
		return bareType(n.First().Next().First())
	case n.Kind() == syntax.Subscript && naming.Among(n.First().Name(), "Optional Annotated"):
		return bareType(n.Field(syntax.FieldSubscript))
	default:
		return n
	}
}

func typeOf(annotation syntax.Node) string {
	bare := bareType(annotation)
	if strings.HasPrefix(bare.Name(), "UUID") {
		return "uuid"
	}
	return cmp.Or(bare.Name(), strings.Join(strings.Fields(bare.Text()), ""), "str")
}

// readAt reads request.args.get("q"), request.POST["q"] and self.get_argument("q"). In is empty for anything else.
func readAt(e semantic.Expr) Parameter {
	holder, key := e.First(), e.Field(syntax.FieldSubscript)
	if e.Kind() == syntax.Call {
		holder, key = holder.First(), e.Argument(0, "")
	}
	name, ok := key.StringValue()
	p := Parameter{Name: name, Type: cmp.Or(e.Argument(-1, "type").Name(), "str"), Required: e.Kind() == syntax.Subscript, Node: e.Node}
	switch {
	case !ok:
	case e.Kind() == syntax.Subscript || naming.Among(e.Name(), "get getlist getall pop"):
		p.In = partOf(semantic.Origin(e.Module, holder))
	case holder.Text() == "self":
		p.In = map[string]string{"get_argument": "query", "get_query_argument": "query", "get_body_argument": "form", "get_cookie": "cookie"}[e.Name()]
		p.Required = p.In != "cookie" && len(e.Arguments()) == 1
	}
	if around := e.Parent().Parent(); around.Kind() == syntax.Call && naming.Among(around.Name(), "int float") {
		p.Type = around.Name()
	}
	return p
}

// partOf says which part of the request an expression such as request.form or `await request.json()` is.
func partOf(n syntax.Node) string {
	for n.Is(syntax.Await, syntax.Boolean, syntax.Call, syntax.Parenthesized) {
		n = n.First()
	}
	if n.Kind() != syntax.Attribute || n.First().Name() != "request" {
		return ""
	}
	switch n.Name() {
	case "args", "GET", "query", "query_params", "values":
		return "query"
	case "form", "POST", "post":
		return "form"
	case "json", "get_json", "data":
		return "json"
	case "headers":
		return "header"
	case "cookies", "COOKIES":
		return "cookie"
	case "files", "FILES":
		return "file"
	case "match_info", "path_params", "view_args":
		return "path"
	}
	return ""
}
