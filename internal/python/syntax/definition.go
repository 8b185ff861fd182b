package syntax

// Parameter is one parameter of a function or lambda.
type Parameter struct {
	Name        Node // an Identifier
	Type        Node // the annotation's expression
	Default     Node
	Stars       int // 1 for *args, 2 for **kwargs
	KeywordOnly bool
}

// Parameters lists the parameters of a Function or Lambda.
func (n Node) Parameters() []Parameter {
	var parameters []Parameter
	keywordOnly := false
	for child := range n.Field(FieldParameters).Each() {
		p := Parameter{Name: child, Type: child.Field(FieldType).Unparen(), Default: child.Field(FieldValue), KeywordOnly: keywordOnly}
		if child.Is(DefaultParameter, TypedParameter, TypedDefaultParameter) {
			p.Name = child.First()
		}
		switch p.Name.Kind() {
		case ListSplatPattern:
			p.Name, p.Stars, keywordOnly = p.Name.First(), 1, true
		case DictSplatPattern:
			p.Name, p.Stars = p.Name.First(), 2
		case KeywordSeparator:
			keywordOnly = true
			continue
		case PositionalSeparator:
			continue
		}
		parameters = append(parameters, p)
	}
	return parameters
}

// Decorators lists the expressions that decorate a Function or Class, outermost first.
func (n Node) Decorators() []Node {
	var decorators []Node
	if parent := n.Parent(); parent.Kind() == Decorated {
		for child := parent.First(); child.Kind() == Decorator; child = child.Next() {
			decorators = append(decorators, child.First())
		}
	}
	return decorators
}

// Docstring returns the string that opens a Module, Class or Function.
func (n Node) Docstring() Node {
	if n.Kind() != Module {
		n = n.Field(FieldBody)
	}
	if first := n.First(); first.Kind() == ExpressionStatement && first.First().Is(String, ConcatenatedString) {
		return first.First()
	}
	return Node{}
}

// Captures lists the identifiers that a Case's patterns bind.
func (n Node) Captures() []Node {
	var captures []Node
	for pattern := n.First(); pattern.Kind() == CasePattern; pattern = pattern.Next() {
		for id := range pattern.Find(Identifier) {
			parent := id.Parent()
			alone := parent.Kind() == DottedName && parent.Span() == id.Span() && parent.Parent().Kind() != ClassPattern
			if alone || parent.Is(AsPattern, SplatPattern) {
				captures = append(captures, id)
			}
		}
	}
	return captures
}
