package flow

import (
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// reflect runs the calls that reach code or attributes by a computed name. It returns nil for any other.
func (f *frame) reflect(does model.Behaviour, c *call) *Value {
	switch does {
	case model.GetAttr:
		fallback, _ := c.find("2")
		if len(c.args) < 3 {
			fallback.value = nil
		}
		return join(f.attributeNamed(c.arg(0), c.arg(1), c.node), fallback.value)
	case model.GetMember:
		return f.attributeNamed(c.receiver.value, c.arg(0), c.node).orNone()
	case model.SetAttr:
		if name, ok := c.arg(1).constant.(string); ok {
			f.mutate(c.args[0].piece, c.arg(0).with("."+name, c.arg(2)))
		}
		return unknown
	case model.Import:
		return f.modulesNamed(c.arg(0))
	case model.Super:
		method := c.node.Enclosing(syntax.Function)
		if !method.OK() || !f.function(f.at(method)).hasSelf() {
			return unknown
		}
		fn := f.function(f.at(method))
		return refer(ref{is: isSuper, place: fn.class}).with(selfField, some(f.get(fn.parameters[0].Name.Text())))
	case model.Locals:
		v := emptyMapping()
		for id := range f.scope.Node.Find(syntax.Identifier) {
			if value := f.get(id.Text()); value != nil && value.Tainted() {
				v = v.with("["+id.Text(), value)
			}
		}
		return v.loose()
	}
	return nil
}

// knownStart gives the text before a name's first unknown part.
func knownStart(name *Value) string {
	start, _, _ := strings.Cut(name.Lead(), Hole)
	return start
}

// attributeNamed is getattr. With a name that is partly known, it is any definition
// that fits: of a module, or if the name has a known start or an outsider chooses it, of an object's class.
func (f *frame) attributeNamed(object, name *Value, n syntax.Node) *Value {
	if text, ok := name.constant.(string); ok {
		return f.attribute(object, text, n)
	}
	start := knownStart(name)
	found := tainted(object.taints)
	isChosen := name.kinds&f.model.Outside != 0 && !f.outsider && semantic.IsCalled(n)
	for _, r := range object.refs {
		var symbols []*index.Symbol
		var parent syntax.Node
		if m := r.pkg.Module; r.is == isPackage && m != nil {
			f.reads.own.addAll(m)
			symbols = m.Symbols()
		} else if r.is == isInstance && (start != "" || isChosen) {
			symbols, parent = r.module.Symbols(), r.node
		}
		for _, s := range symbols {
			if s.Node.Enclosing(syntax.Class, syntax.Function) == parent && strings.HasPrefix(s.Node.Name(), start) && (start != "" || !parent.OK() || s.Node.Name()[0] != '_') {
				found = join(found, f.memberOf(object, r, s.Node.Name(), n))
			}
		}
	}
	return found
}

// modulesNamed is import_module. With the name of a package and then an unknown part, it is any module in there.
func (f *frame) modulesNamed(name *Value) *Value {
	if text, ok := name.constant.(string); ok {
		if p, found := f.index.Find(f.module, text); found {
			return refer(ref{is: isPackage, pkg: p})
		}
		return some(libraryRef(f.model.Find(text)))
	}
	parent, ok := strings.CutSuffix(knownStart(name), ".")
	if !ok || parent == "" {
		return unknown
	}
	var refs []ref
	if p, found := f.index.Find(f.module, parent); found {
		for _, below := range f.index.Within(p) {
			refs = append(refs, ref{is: isPackage, pkg: below})
		}
	}
	return refer(refs...)
}
