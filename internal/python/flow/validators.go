package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// What pydantic, marshmallow, Django, its REST framework and WTForms call the parts of a field's validation.
const (
	fieldDecorators  = "field_validator validator validates"
	objectDecorators = "model_validator root_validator validates_schema"
	wrappers         = "AfterValidator BeforeValidator PlainValidator"
	patternChecks    = "Regexp RegexValidator RegexField"
	harmlessFields   = "Int Integer Float Number Decimal Bool Boolean UUID Date DateTime Time Enum"
	// listChecks let through only values that the program lists, or that spell nothing dangerous.
	listChecks = "OneOf AnyOf Equal ContainsOnly UUID IPAddress MacAddress validate_slug validate_ipv4_address validate_ipv46_address"
	// shapeChecks say nothing of the characters in a text, or too little to matter.
	shapeChecks = "DataRequired InputRequired Required Optional Length Range NumberRange EqualTo NoneOf Email URL URLValidator EmailValidator " +
		"MinLengthValidator MaxLengthValidator UniqueValidator FileRequired FileAllowed FileExtensionValidator"
)

// style says how a library hands a field to the methods that validate it.
type style uint8

const (
	asModel  style = iota // only decorated methods validate, and get the value
	asForm                // so do validate_NAME, and clean_NAME, which reads it from cleaned_data
	asWidget              // validate_NAME gets an object whose attribute "data" is the value
)

// validated is the value of a field once all the validators that an object's class declares for it have let it pass.
func (f *frame) validated(object *Value, name string, v *Value, how style) *Value {
	i := slices.IndexFunc(object.refs, func(r ref) bool { return r.is == isInstance })
	if i < 0 || v.kinds&f.model.Outside == 0 {
		return v
	}
	self, declared := refer(object.refs[i]), false
	for _, class := range f.ancestry(object.refs[i].place) {
		if class.is != isClass {
			continue
		}
		scope := class.module.Inside(class.node)
		inside := f.newFrame(class.module, scope)
		if own := scope.Own(name); !declared && len(own) > 0 && own[0].Kind != index.Defined {
			v, declared = inside.constrained(v, how, own[0].Name.Parent().Field(syntax.FieldType), own[0].Value), true
		}
		for _, method := range f.validatorsIn(class.place) {
			v = inside.validatedBy(f.function(place{class.module, method}), self, name, v, how)
		}
	}
	return v
}

// validatorsIn lists the methods of a class that may validate a field.
func (e *Engine) validatorsIn(class place) []syntax.Node {
	return remember(&e.validators, class.node, func() (methods []syntax.Node) {
		for method := range class.node.Find(syntax.Function) {
			name := method.Name()
			if method.Enclosing(syntax.Class, syntax.Function) == class.node && (strings.HasPrefix(name, "validate") || strings.HasPrefix(name, "clean") ||
				decoratorAmong(method, fieldDecorators+" "+objectDecorators).OK()) {
				methods = append(methods, method)
			}
		}
		return methods
	})
}

func decoratorAmong(method syntax.Node, names string) syntax.Node {
	for _, decorator := range method.Decorators() {
		if oneOf(decorator.Name(), names) {
			return decorator
		}
	}
	return syntax.Node{}
}

func (f *frame) validatedBy(method *function, self *Value, name string, v *Value, how style) *Value {
	namesField := func(a syntax.Argument) bool { text, _ := a.Value.StringValue(); return text == name || text == "*" }
	switch called := method.node.Name(); {
	case slices.ContainsFunc(decoratorAmong(method.node, fieldDecorators).Arguments(), namesField), how != asModel && called == "validate_"+name:
		if !method.hasSelf() {
			self = nil
		}
		return f.through(method, self, v, how)
	case how == asForm && called == "clean_"+name:
		return f.trial(method, v, self.with(".cleaned_data", emptyMapping().with("["+name, v))).returns
	case decoratorAmong(method.node, objectDecorators).OK(), how != asModel && oneOf(called, "clean validate"):
		if refusesBy(method.node, name) {
			return v.doubted(UnknownValidator, method.place, called)
		}
	}
	return v
}

// refusesBy reports whether a function can raise, and reads an attribute or an entry of some name.
func refusesBy(function syntax.Node, name string) bool {
	var raises, reads bool
	for n := range function.Find(syntax.Raise, syntax.Assert, syntax.Attribute, syntax.String) {
		text, _ := n.StringValue()
		raises, reads = raises || n.Is(syntax.Raise, syntax.Assert), reads || text == name || n.Kind() == syntax.Attribute && n.Name() == name
	}
	return raises && reads
}

// through is a value after a validator: what that returns, or else what it has shown of the value by not raising.
func (f *frame) through(validator *function, self, v *Value, how style) *Value {
	argument := v
	if how == asWidget {
		argument = unknown.with(".data", v)
	}
	outcome := f.trial(validator, v, self, argument)
	switch {
	case how == asWidget:
		return some(outcome.after.Attribute("data"))
	case outcome.returns.Tainted():
		return outcome.returns
	case validator.gives && outcome.afterTrue != nil && outcome.returns == number: // a predicate
		return outcome.afterTrue
	case validator.gives:
		return outcome.returns
	}
	return outcome.after
}

// trialOutcome is what a validator returns, and its last argument after any return and after a true one.
type trialOutcome struct{ returns, after, afterTrue *Value }

// trial calls a validator as its library would.
func (f *frame) trial(validator *function, v *Value, values ...*Value) trialOutcome {
	var args []argument
	for _, value := range values {
		if value != nil {
			args = append(args, argument{piece: piece{value: value}})
		}
	}
	inputs := f.inputs(validator, args, unknown)
	b, last := f.detailed(inputs), len(args)-1
	if f.situation().depth > maxDepth {
		v = v.doubted(UnknownValidator, validator.place, validator.node.Name())
		return trialOutcome{v, join(v, unknown.with(".data", v)), nil}
	}
	s := f.demand(f.callQuery(validator, b), b.shapes...)
	b.call = place{validator.module, validator.node.Field(syntax.FieldName)}
	outcome := trialOutcome{returns: b.restore(some(s.returns)), after: args[last].value}
	if last < len(s.inputs) && s.inputs[last] != nil {
		outcome.after = b.restore(s.inputs[last])
	}
	if last < len(s.inputs) && s.inputsTrue[last] != nil {
		outcome.afterTrue = b.restore(s.inputsTrue[last])
	}
	return outcome
}

// constrained applies the checks in a field's or a parameter's annotation and default.
func (f *frame) constrained(v *Value, how style, parts ...syntax.Node) *Value {
	for _, part := range parts {
		if own := f.scope.Bindings(part.Text()); len(own) == 1 && own[0].Value.Is(syntax.Subscript, syntax.Call) { // an alias of a type
			part = own[0].Value
		}
		for n := range part.Find(syntax.Call) {
			v = f.constrainedBy(n, v, how)
		}
	}
	return v
}

func (f *frame) constrainedBy(n syntax.Node, v *Value, how style) *Value {
	if how == asForm && n.Parent().Kind() == syntax.Assignment && oneOf(n.Name(), harmlessFields) {
		return f.harmless(v)
	}
	if oneOf(n.Name(), wrappers) {
		return f.checkedBy(n.Argument(0, "func"), v, how)
	}
	if oneOf(n.Name(), patternChecks) {
		return f.matching(v, n.Argument(0, "regex"), n.Name() == "Regexp")
	}
	for i, a := range n.Arguments() {
		switch {
		case oneOf(a.Keyword, "pattern regex"):
			v = f.matching(v, a.Value, false)
		case a.Keyword == "choices" && how == asForm:
			v = f.harmless(v)
		case oneOf(a.Keyword, "validators validate"), how == asWidget && i == 1 && a.Keyword == "" && a.Value.Kind() == syntax.List:
			checks := []syntax.Node{a.Value}
			if a.Value.Is(syntax.List, syntax.Tuple) {
				checks = a.Value.Children()
			}
			for _, check := range checks {
				v = f.checkedBy(check, v, how)
			}
		}
	}
	return v
}

// matching is a value that a pattern has accepted. Unless fromStart, the pattern may match anywhere.
func (f *frame) matching(v *Value, pattern syntax.Node, fromStart bool) *Value {
	value := f.eval(pattern)
	text, known := some(value.Setting("0")).Literal()
	if !known {
		text, known = value.Literal()
	}
	if !known {
		return v.doubted(UnknownValidator, f.at(pattern), pattern.Text())
	}
	if fromStart || strings.HasPrefix(text, "^") {
		return f.proven(v, f.provenBy(text, false))
	}
	return v
}

func (f *frame) checkedBy(check syntax.Node, v *Value, how style) *Value {
	if own := f.scope.Bindings(check.Text()); len(own) == 1 && own[0].Value.Kind() == syntax.Call {
		check = own[0].Value
		if oneOf(check.Name(), patternChecks) {
			return f.constrainedBy(check, v, how)
		}
	}
	if oneOf(check.Name(), listChecks) {
		return f.harmless(v)
	}
	if !check.OK() || oneOf(check.Name(), shapeChecks+" "+patternChecks) {
		return v
	}
	if refs := f.eval(check).refs; len(refs) == 1 && refs[0].is == isFunction {
		var form *Value
		if how == asWidget {
			form = unknown
		}
		return f.through(f.function(refs[0].place), form, v, how)
	}
	return v.doubted(UnknownValidator, f.at(check), check.Name())
}
