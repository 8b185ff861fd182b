// Package routes builds a repository's route table: each entry point with its path,
// methods, parameters, guards, handler and the records that it touches. It knows Flask,
// Django and its REST framework, FastAPI, Starlette, aiohttp, Tornado and MCP, and finds
// the handlers of some more. It only reads the index.
package routes

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Framework is what serves a route.
type Framework string

// The frameworks. Quart counts as Flask, and Django Ninja as FastAPI.
const (
	Flask     Framework = "flask"
	Django    Framework = "django"
	DRF       Framework = "rest_framework"
	FastAPI   Framework = "fastapi"
	Starlette Framework = "starlette"
	Aiohttp   Framework = "aiohttp"
	Tornado   Framework = "tornado"
	MCP       Framework = "mcp"
	Other     Framework = "other"
)

// Unknown stands for a part of a path that the source does not fix.
const Unknown = "…"

// Route is one way into the application.
type Route struct {
	Framework Framework
	// Path is the pattern with all its prefixes, in the framework's notation. For a tool it is the tool's name.
	Path string
	// Mounted says that Path is known in full, from the application's root.
	Mounted bool
	Methods []string // in upper case; none if the handler gets them all
	// Handler is a function or method, or the class where a framework's base class does the work.
	Handler *index.Symbol
	Class   *index.Symbol // the view class that is routed, which may inherit Handler
	Site    semantic.Expr // the decorator or call that routes it; absent for a view that nothing is seen to route
	App     semantic.Expr // the variable of the outermost application or router, where it is assigned

	Parameters []Parameter
	Guards     []Guard
	// Skipped are guards that decorate the handler above its route, and so are never applied.
	Skipped []Guard
	// Public says that the code declares the route open, as AllowAny and login_not_required do.
	Public  bool
	Records []Record
}

// Access is who may pass a guard.
type Access uint8

// The levels of access, least demanding first.
const (
	Open      Access = iota
	Unclear          // something may check, and the code does not show what
	SignedIn         // any known user or key
	Permitted        // a user with some permission or role
	Admin
)

func (a Access) String() string {
	return [...]string{"open", "unclear", "signed-in", "permitted", "admin"}[a]
}

// Reach is how much a guard covers.
type Reach uint8

// The reaches, narrowest first.
const (
	InBody        Reach = iota // a check in the handler, or in what it calls
	OnHandler                  // a decorator or dependency
	OnClass                    // a mixin, a class's decorator or its permission classes
	OnRouter                   // a blueprint's hook or a router's dependency
	OnApplication              // middleware, or a default of the settings
)

// Guard is something that may turn a caller away.
type Guard struct {
	Name   string // as written, such as "login_required"
	Access Access
	Reach  Reach
	At     semantic.Expr
}

// Access is the most that any of the route's guards demands.
func (r Route) Access() Access { return strictest(r.Guards) }

func strictest(guards []Guard) (most Access) {
	for _, g := range guards {
		most = max(most, g.Access)
	}
	return most
}

// Changes reports whether the route's methods or records show that it changes something.
func (r Route) Changes() bool {
	return len(r.Methods) > 0 && !slices.Contains(r.Methods, "GET") || slices.ContainsFunc(r.Records, func(record Record) bool { return record.Changed })
}

// Parameter is a value that a caller sends.
type Parameter struct {
	Name string
	// In is path, query, form, json, body, header, cookie, file or argument, as in audit.Source.
	In string
	// Type is the converter or annotation without Optional, such as int, uuid, path or list[str]. It is str if nothing says more.
	Type     string
	Required bool
	Node     syntax.Node // the handler's parameter or the expression that reads it, if there is one
}

// Record is a query of a database model.
type Record struct {
	Model   string      // the class's name
	Query   syntax.Node // the whole chain of calls, in the Handler's module
	Chosen  bool        // the caller names the record by its ID
	Changed bool        // it is saved, updated or deleted
	Owner   Ownership
}

// Ownership says whether a record is held against the caller.
type Ownership uint8

// The degrees of ownership.
const (
	Unchecked    Ownership = iota
	MaybeChecked           // the record goes to code that may check it
	Checked                // the query, or a test of its result, names the current user
)

// Table lists routes by their handlers' files and lines.
type Table []Route

// At lists the routes whose handler holds a line of a file, with its decorators.
func (t Table) At(file string, line int) (found Table) {
	first, ok := slices.BinarySearchFunc(t, file, func(r Route, file string) int { return strings.Compare(r.Handler.Module.Path, file) })
	if !ok {
		return nil
	}
	for s := t[first].Handler.Module.SymbolAtLine(line); s != nil; s = s.Parent {
		i, _ := slices.BinarySearchFunc(t, s, func(r Route, s *index.Symbol) int { return compareHandlers(r.Handler, s) })
		for ; i < len(t) && t[i].Handler == s; i++ {
			found = append(found, t[i])
		}
	}
	return found
}

func compareHandlers(a, b *index.Symbol) int {
	return cmp.Or(strings.Compare(a.Module.Path, b.Module.Path), cmp.Compare(a.Node.Span().Start, b.Node.Span().Start))
}
