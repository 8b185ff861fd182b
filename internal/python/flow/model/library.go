// Package model is the format in which libraries are described to the flow engine, and its
// compiled form. Compile checks every name, kind, form and effect. The package reads no code.
package model

// Library describes libraries as data. Each Name is a list of dotted names,
// separated by spaces, in which {a,b} stands for each choice. An object goes by the
// name of what was called to make it, unless Returns gives it another. A last
// part "*" is any member, and a first part "*" is an object of unknown type.
// Assigning to x.a calls "x.a=", and to x[k] "x.__setitem__"; reading x[k] calls "x.__getitem__". The entry
// under a key is "x.[key]", and "x.[A_*]" is that under any key that starts with "A_".
type Library struct {
	Kinds       []Kind       `yaml:"kinds"`
	Aliases     []Alias      `yaml:"aliases"` // other names of one thing
	Returns     []Alias      `yaml:"returns"` // the types of calls' results
	Sources     []Source     `yaml:"sources"`
	Sinks       []Sink       `yaml:"sinks"`
	Sanitisers  []Sanitiser  `yaml:"sanitisers"`
	Validators  []Validator  `yaml:"validators"`
	Propagators []Propagator `yaml:"propagators"`
	Defaults    []Default    `yaml:"defaults"`
	Effects     []Effect     `yaml:"effects"`
	Routers     []Router     `yaml:"routers"`
	Handlers    []Handler    `yaml:"handlers"`
	Signatures  []Signature  `yaml:"signatures"`
	Frameworks  []Framework  `yaml:"frameworks"`
}

// The kinds of taint that the engine itself makes. Libraries declare the others.
const (
	Untrusted = "untrusted"
	// Unseen is a parameter of a function, to which a caller may pass anything.
	Unseen = "unseen"
)

// Kind declares a kind of taint: data of one origin.
type Kind struct {
	Name string `yaml:"name"`
	// Like names a kind that is like no other. The rules that mind that one mind this too, and judge it alike.
	Like string `yaml:"like"`
	// Rules, if set, are the only ones that mind it.
	Rules string `yaml:"rules"`
	// Data starts a finding's explanation, as in "Request data".
	Data string `yaml:"data"`
	// Doubt, if set, is the sentence that says why its findings have low confidence.
	Doubt string `yaml:"doubt"`
	// Sure lists the rules for which the doubt does not hold.
	Sure string `yaml:"sure"`
}

// Alias gives names a type. One that starts with a dot lies in the name's own top-level package.
type Alias struct {
	Name string `yaml:"name"`
	Type string `yaml:"type"`
}

// Source says where a kind of taint begins. The name "<caught>" is a caught exception.
type Source struct {
	Name string `yaml:"name"`
	// Named is a pattern for the parameters, attributes and string keys that are sources.
	Named string `yaml:"named"`
	Kind  string `yaml:"kind"` // Untrusted if empty
	Safe  string `yaml:"safe"` // the rules that it cannot break
	// In is the part of a message that carries it, as in audit.Source.
	In string `yaml:"in"`
	// Parsed marks data that may be a mapping or list, and not only text.
	Parsed bool `yaml:"parsed"`
	Upload bool `yaml:"upload"` // it holds files
	// Path marks the request's path, which is no source under a route without variables.
	Path bool `yaml:"path"`
}

// Sink names the arguments that a rule's taint must not reach. The name "<reply>"
// is what any route returns, and "<html>" what one returns as a page.
// "<return>.f" is what any function called f returns, and "<handed-out>" a text that a library builds round a parameter and returns.
type Sink struct {
	Name string `yaml:"name"`
	// Named is a pattern for variables, attributes, keys and keywords that are sinks
	// when given a value, and for functions that are when they return one. A call that has no model goes by its last name and "()".
	Named string `yaml:"named"`
	Rule  string `yaml:"rule"`
	// Args are positions from 0, keywords, "self", "**" for a mapping spread into
	// keywords, or "*" for every argument. The default is "0".
	Args string `yaml:"args"`
	Form string `yaml:"form"` // one of the rule's Forms, which tells it how to judge the argument
	// Template, for a call that renders one, lists where its name may be: arguments, "self" for the first argument of the call that
	// made the object, "decorator" for one of the running function's, or "class" for its object's template_name. Args are then the context.
	// With "flash", Args are instead a message that any page may show.
	Template string `yaml:"template"`
	// If lists keywords of which one must be given, and not as a false constant.
	If string `yaml:"if"`
	// Unless lists keywords that make the call safe when one is given as a true constant.
	Unless string `yaml:"unless"`
	// Doubt, if set, is the sentence that says why its findings have low confidence.
	Doubt string `yaml:"doubt"`
	// Minor sinks are not reported in a function that has another finding of the rule.
	Minor bool `yaml:"minor"`
}

// Sanitiser names calls whose result is safe for some rules, or for all if it lists none.
type Sanitiser struct {
	Name  string `yaml:"name"`
	Rules string `yaml:"rules"`
}

// Validator names calls that vouch for an argument by returning true, or if Raises by returning.
type Validator struct {
	Name   string `yaml:"name"`
	Rules  string `yaml:"rules"`
	Arg    string `yaml:"arg"` // as in Sink.Args
	Raises bool   `yaml:"raises"`
}

// Propagator names calls whose result holds their arguments. Other calls of libraries
// pass on only the taint of the object that they are called on.
type Propagator struct {
	Name string `yaml:"name"`
	Args string `yaml:"args"` // as in Sink; the default is "*"
	As   Shape  `yaml:"as"`
}

// Default says what the functions of whole modules, or single functions, do where no other entry says more.
// Without one, a call's result is taken to hold its arguments, and a finding that rests on this has a doubt.
type Default struct {
	Name string `yaml:"name"`
	// Passes says that the result holds the arguments, unchecked. Otherwise it holds nothing of them.
	Passes bool `yaml:"passes"`
}

// Effect gives calls a behaviour that the engine implements.
type Effect struct {
	Name string    `yaml:"name"`
	Does Behaviour `yaml:"does"`
}

// Router names decorators and calls that make a function answer requests.
type Router struct {
	Name string `yaml:"name"`
	HTML bool   `yaml:"html"` // returned text is served as a page
	// FromPath says that only the variables of the URL pattern are passed as parameters.
	FromPath bool `yaml:"from_path"`
	// Inputs lists the arguments that may hold a control for each parameter. One that a Sanitiser has made leaves its
	// parameter harmless. "<file-control>" gives it an upload, and "<choice-control>" a choice that may not be enforced.
	Inputs string `yaml:"inputs"`
	// Objects says that an object may be given, all of whose public methods then answer.
	Objects bool `yaml:"objects"`
	// Kind is that of the parameters, for a function that is called by something other than a web request.
	Kind string `yaml:"kind"`
}

// Handler names base classes whose subclasses answer requests in some methods.
type Handler struct {
	Name    string `yaml:"name"`
	Methods string `yaml:"methods"` // a pattern
	HTML    bool   `yaml:"html"`
	Kind    string `yaml:"kind"` // as in Router
}

// Signature knows a function that answers requests by its name and first parameters.
type Signature struct {
	Function   string   `yaml:"function"`   // a pattern
	Class      string   `yaml:"class"`      // if set, a pattern for the name of a base of the function's class
	Parameters string   `yaml:"parameters"` // a pattern for the names after self, joined by commas
	Types      []string `yaml:"types"`      // of those parameters; any after them are untrusted
	HTML       bool     `yaml:"html"`
	Kind       string   `yaml:"kind"` // as in Router
}

// Framework names top-level packages that serve requests.
type Framework struct {
	Name string `yaml:"name"`
	HTML bool   `yaml:"html"` // for routes on an object of unknown type
}
