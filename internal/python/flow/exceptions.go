package flow

import "sentinel/internal/python/syntax"

func (f *frame) tryStatement(n syntax.Node) {
	var raised env
	outer := f.tried
	f.tried = unknown
	for s := n.First().First(); s.OK() && f.env != nil; s = s.Next() {
		raised = joinEnvs(raised, f.env)
		f.statement(s)
	}
	quoted := f.tried
	f.tried = outer
	raised = joinEnvs(raised, f.env)
	f.block(n.Child(syntax.Else).Field(syntax.FieldBody))
	done := f.env
	for clause := range n.Each() {
		if clause.Kind() == syntax.Except {
			f.env = joinEnvs(nil, raised)
			f.catch(clause, quoted)
			done = joinEnvs(done, f.env)
		}
	}
	cleanup := n.Child(syntax.Finally).Child(syntax.Block)
	if done == nil {
		f.env = raised
		f.block(cleanup)
	}
	f.env = done
	f.block(cleanup)
}

func (f *frame) catch(clause syntax.Node, quoted *Value) {
	name := clause.First().Field(syntax.FieldAlias).First()
	if second := clause.First().Next(); second.Kind() == syntax.Identifier && !second.Next().Is(syntax.Identifier, syntax.Attribute) {
		name = second
	}
	if name.OK() {
		f.set(name.Text(), f.sourced(f.model.Find("<caught>"), quoted, clause.First()))
	}
	f.block(clause.Child(syntax.Block))
}

// noteTried keeps the first outside text that a call in a try block is given, since an error's message often quotes it. That matters only in a page.
func (f *frame) noteTried(c *call) {
	if f.tried != unknown || oneOf(c.node.Name(), "get getattr loads filter") {
		return
	}
	for _, a := range c.args {
		if a.value.kinds&f.model.Outside == 0 || a.value.isObject() {
			continue
		}
		if text := blend(a.value).without(^f.model.Outside).Unparsed().marked(0, upload|built).safeFor(allRules &^ f.markup); text.Tainted() {
			f.tried = text.doubted(Raised, f.at(c.node), calleeName(c.node))
			return
		}
	}
}
