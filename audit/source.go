package audit

// Source is a place where data that reaches a finding's sink enters the program.
type Source struct {
	Kind   string `json:"kind"` // as the library models name it, such as "request"
	File   string `json:"file"`
	Symbol string `json:"symbol"` // the entry point: the outermost function on the path
	Line   int    `json:"line"`
	Span   Span   `json:"span,omitzero"` // the expression or parameter that yields the data, in File
	// Name is what the sender calls the value: a query parameter, a field or an argument. It is empty if unknown.
	Name string `json:"name,omitempty"`
	// In is the part of the message that carries it: path, query, form, json, body, header, cookie, file or argument.
	In string `json:"in,omitempty"`
}
