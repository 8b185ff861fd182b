package routes

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// maxRecords bounds the queries of one handler that are studied.
const maxRecords = 32

// handling is one route's handler under study.
type handling struct {
	*builder
	route Route
	code  semantic.Expr
}

func (b *builder) records(r Route) (records []Record) {
	h := handling{b, r, semantic.Expr{Module: r.Handler.Module, Node: r.Handler.Node}}
	if r.Handler.IsClass() {
		return h.generic()
	}
	for n := range h.code.Find(syntax.Attribute, syntax.Call) {
		model, query := modelOf(n), n
		for model != "" && query.Parent().Is(syntax.Attribute, syntax.Call) && query.Parent().First() == query {
			query = query.Parent()
		}
		if around := query.Parent().Parent(); around.Kind() == syntax.Call && naming.Among(around.Name(), "get_object_or_404 exec execute scalar scalars first_or_404 one_or_404") {
			query = around
		}
		if model != "" && len(records) < maxRecords && !slices.ContainsFunc(records, func(r Record) bool { return r.Query == query }) {
			records = append(records, h.record(model, query))
		}
	}
	return records
}

// modelOf names the model whose query starts at a node, as in Order.objects, Order.query and session.get(Order, id).
func modelOf(n syntax.Node) string {
	var model syntax.Node
	switch {
	case n.Kind() == syntax.Attribute && naming.Among(n.Name(), "objects query"):
		model = n.First()
	case n.Kind() == syntax.Call && naming.Among(n.Name(), "get_object_or_404 aget_object_or_404 get_list_or_404 get_or_404 get query select"):
		model = n.Argument(0, "")
	}
	if name := model.Name(); model.Is(syntax.Identifier, syntax.Attribute) && name != strings.ToUpper(name) && name[0] <= 'Z' {
		return name
	}
	return ""
}

func (h handling) record(model string, query syntax.Node) Record {
	r := Record{Model: model, Query: query, Changed: changes(query)}
	for n := range query.Find(syntax.KeywordArgument, syntax.Comparison, syntax.Call) {
		switch name := n.First().Name(); {
		case n.Kind() == syntax.Call && naming.Among(n.Name(), "get get_or_404"):
			r.Chosen = r.Chosen || slices.ContainsFunc(n.Arguments(), func(a syntax.Argument) bool { return a.Keyword == "" && h.isSent(a.Value) })
		case n.Kind() != syntax.Call && (name == "id" || name == "pk"):
			r.Chosen = r.Chosen || h.isSent(semantic.LastChild(n))
		}
	}
	if h.namesUser(query) {
		r.Owner = Checked
	} else if narrowed(query) {
		r.Owner = MaybeChecked
	}
	for query.Parent().Is(syntax.Await, syntax.Attribute, syntax.Call) && query.Parent().First() == query {
		query = query.Parent()
	}
	for _, use := range semantic.Takers(h.code.Module, query) {
		r.Changed, r.Owner = r.Changed || changes(use), max(r.Owner, h.checks(use))
	}
	return r
}

// narrowed reports whether a query has a condition beside the ID, or a manager's method of the application's own.
func narrowed(query syntax.Node) bool {
	conditions := 0
	for n := range query.Find(syntax.KeywordArgument, syntax.Comparison, syntax.DictSplat, syntax.Call) {
		if n.Kind() != syntax.Call {
			conditions++
		} else if n.First().Kind() == syntax.Attribute && !naming.Among(n.Name(), "get aget filter filter_by where query first one one_or_none all get_or_404 first_or_404 "+
			"select_related prefetch_related options delete update exec execute scalar scalars scalar_one_or_none") {
			return true
		}
	}
	return conditions > 1
}

// changes reports whether a query, or a use of its result, writes.
func changes(n syntax.Node) bool {
	const writes = "delete update save create add merge update_or_create get_or_create"
	parent := n.Parent()
	return n.Kind() == syntax.Call && naming.Among(n.Name(), writes) ||
		parent.Kind() == syntax.Attribute && (parent.Role() == syntax.FieldLeft || naming.Among(parent.Name(), writes)) ||
		parent.Kind() == syntax.ArgumentList && naming.Among(parent.Parent().Name(), writes) && !isLinked(parent.Parent()) ||
		parent.Kind() == syntax.KeywordArgument && parent.Name() == "instance"
}

// checks says whether a use of a record holds it against the caller.
func (h handling) checks(use syntax.Node) Ownership {
	statement := use.Statement()
	if test := use.Enclosing(syntax.If, syntax.Elif, syntax.Assert).First(); test.Contains(use) {
		if h.namesUser(test) {
			return Checked
		} else if use.Parent().Is(syntax.Attribute, syntax.ArgumentList) {
			return MaybeChecked
		}
		return Unchecked
	}
	call := use.Enclosing(syntax.Call, syntax.Comparison)
	if !statement.Contains(call) || naming.SpeaksOf(call.Name(), "render redirect jsonify response flash") {
		return Unchecked
	}
	own := h.Definition(h.code.Module, call.First())
	if h.namesUser(call) || accessByName(call.Name()) > Open || naming.SpeaksOf(call.Name(), "check can ensure verify assert access") ||
		own != nil && !own.IsClass() && h.demand(own, 0) > Open {
		return MaybeChecked
	}
	return Unchecked
}

// isSent reports whether an expression is one of the route's parameters.
func (h handling) isSent(n syntax.Node) bool {
	if n = semantic.Origin(h.code.Module, n); n.Kind() == syntax.Call && naming.Among(n.Name(), "int str") {
		n = semantic.Origin(h.code.Module, n.Argument(0, ""))
	}
	if b := semantic.Latest(h.code.Module, n); b.Kind == index.Parameter {
		return slices.ContainsFunc(h.route.Parameters, func(p Parameter) bool { return p.Node == b.Name })
	}
	return readAt(h.code.At(n)).In != "" || n.Kind() == syntax.Subscript && n.First().Name() == "kwargs"
}

// namesUser reports whether some code reads who the caller is, also through variables.
func (h handling) namesUser(code syntax.Node) bool {
	const maxVariables = 16
	queue := []syntax.Node{code}
	for i := 0; i < len(queue); i++ {
		names, values := h.readsUser(queue[i])
		if names {
			return true
		}
		for _, value := range values {
			if len(queue) < maxVariables && !slices.Contains(queue, value) {
				queue = append(queue, value)
			}
		}
	}
	return false
}

// readsUser is namesUser for the code alone. It also gives the values of the handler's variables that the code reads.
func (h handling) readsUser(code syntax.Node) (names bool, values []syntax.Node) {
	for n := range code.Find(syntax.Identifier, syntax.Attribute) {
		if n.Kind() == syntax.Attribute {
			if owner := n.First().Name(); owner == "g" || owner == "request" && partOf(n) == "" && !naming.Among(n.Name(), "method path body url") ||
				owner == "self" && naming.SpeaksOf(n.Name(), "user") {
				return true, nil
			}
			continue
		}
		b := semantic.Latest(h.code.Module, n)
		switch name := n.Text(); {
		case naming.SpeaksOf(name, "current authenticated") || name == "get_jwt_identity" || name == "session" && b.Kind == index.Imported && n.Role() != syntax.FieldAttribute:
			return true, nil
		case !h.code.Module.IsUse(n):
		case b.Kind == index.Parameter && strictest(h.dependencies(h.code.At(b.Name.Parent()), OnHandler)) > Unclear && b.Name.Parent().Kind() != syntax.Parameters:
			return true, nil
		case h.code.Contains(b.Value):
			values = append(values, b.Value)
		}
	}
	return false, values
}

// generic gives the record of a class-based view whose base class does the fetching.
func (h handling) generic() []Record {
	class := h.route.Handler
	r := Record{Query: class.Node.Field(syntax.FieldName), Changed: h.route.Changes() || naming.Mentions(class.Node.Field(syntax.FieldSuperclasses), "update delete")}
	r.Chosen = slices.ContainsFunc(h.route.Parameters, func(p Parameter) bool { return p.Name == "pk" })
	if model := h.attribute(class, "model"); model.OK() {
		r.Model = model.Name()
	}
	for n := range h.attribute(class, "queryset").Find(syntax.Attribute) {
		r.Model = cmp.Or(r.Model, modelOf(n))
	}
	for _, name := range []string{"get_queryset", "get_object", "test_func", "dispatch", "filter_queryset"} {
		if method := h.method(class, name); method != nil {
			h.code, r.Owner = semantic.Expr{Module: method.Module, Node: method.Node}, max(r.Owner, MaybeChecked)
			for n := range method.Node.Find(syntax.Attribute) {
				r.Model = cmp.Or(r.Model, modelOf(n))
			}
			if h.namesUser(method.Node) {
				r.Owner = Checked
			}
		}
	}
	if r.Model == "" {
		return nil
	}
	return []Record{r}
}

// isLinked reports whether a call adds a record to another's relation, as profile.bookmarks.add does, and not to a session.
func isLinked(call syntax.Node) bool {
	holder := call.First().First()
	return call.Name() == "add" && holder.Kind() == syntax.Attribute && !naming.SpeaksOf(holder.Text(), "session db")
}
