package model

// Behaviour is what the engine does for a call that has an Effect.
type Behaviour string

// The behaviours that the engine implements.
const (
	Arguments Behaviour = "arguments" // returns the fields that add_argument has declared on its object
	Buffer    Behaviour = "buffer"    // makes a file in memory
	Cleaned   Behaviour = "cleaned"   // is a form's data, by the fields that its class declares
	Contents  Behaviour = "contents"  // returns what is in the file that it is given
	Context   Behaviour = "context"   // is an object that all the modules which import it share
	Depends   Behaviour = "depends"   // has a framework fill a parameter by calling its argument
	Dict      Behaviour = "dict"
	Enum      Behaviour = "enum" // is a base class whose objects are constants
	Enumerate Behaviour = "enumerate"
	Exit      Behaviour = "exit"  // never returns
	Fetch     Behaviour = "fetch" // returns the answer of the host that its argument names
	Get       Behaviour = "get"   // reads the entry that its arguments name
	GetAttr   Behaviour = "getattr"
	GetMember Behaviour = "member" // is getattr on its object
	Import    Behaviour = "import"
	Len       Behaviour = "len"
	List      Behaviour = "list"
	Locals    Behaviour = "locals"
	Map       Behaviour = "map"
	Next      Behaviour = "next"
	Partial   Behaviour = "partial"
	Regex     Behaviour = "regex" // proves or removes what its pattern says
	Sent      Behaviour = "sent"  // as a parameter's default, has a request fill the parameter
	Set       Behaviour = "set"   // stores its last argument in the entry that the others name
	SetAttr   Behaviour = "setattr"
	SplitPath Behaviour = "splitext" // returns a pair whose second part names no folder
	Super     Behaviour = "super"
	Verify    Behaviour = "verify" // compares a signature
	Words     Behaviour = "words"  // splits a command line
	Zip       Behaviour = "zip"
)

func behaviours() []Behaviour {
	return []Behaviour{
		Arguments, Buffer, Cleaned, Contents, Context, Depends, Dict, Enum, Enumerate, Exit, Fetch, Get, GetAttr, GetMember, Import,
		Len, List, Locals, Map, Next, Partial, Regex, Sent, Set, SetAttr, SplitPath, Super, Verify, Words, Zip,
	}
}

// Shape is what a Propagator makes of its arguments. With none, the result merely holds them.
type Shape string

// The shapes that the engine implements.
const (
	Copied     Shape = "copied"     // the first argument, with none of its objects shared
	Decoded    Shape = "decoded"    // text that earlier escaping no longer protects
	Joined     Shape = "joined"     // a path made of its arguments
	Normalised Shape = "normalised" // a path without ".."
	Parsed     Shape = "parsed"     // data that may be a mapping or a list
	Same       Shape = "same"       // the first argument, unchanged
	Text       Shape = "text"
	URL        Shape = "url" // a reference resolved against a base
)

func shapes() []Shape {
	return []Shape{"", Copied, Decoded, Joined, Normalised, Parsed, Same, Text, URL}
}
