package flow

import (
	"slices"
	"strconv"

	"sentinel/internal/python/syntax"
)

// call is a call with its arguments evaluated.
type call struct {
	node     syntax.Node
	receiver piece
	args     []argument
	check    place  // the repository's function that it runs, if that may be a check
	forced   bool   // follow it even if it passes no taint
	self     *Value // set to the object after a method has run
}

type argument struct {
	piece
	keyword string
	stars   int
}

// find returns the argument with a keyword, or at a position given in digits.
func (c *call) find(name string) (piece, bool) {
	position := -1
	if name != "" && name[0] <= '9' {
		position, _ = strconv.Atoi(name)
	}
	for i, a := range c.args {
		switch {
		case a.stars == 0 && (a.keyword == "" && i == position || a.keyword == name):
			return a.piece, true
		case a.stars == 1 && position >= i:
			return piece{a.value.entry(constant(int64(position - i))), a.node}, true
		case a.stars == 2 && position < 0 && (!a.value.closed || a.value.Entry(name) != nil):
			return piece{a.value.entry(constant(name)), a.node}, true
		}
	}
	return piece{value: unknown}, false
}

func (c *call) arg(position int) *Value {
	p, _ := c.find(strconv.Itoa(position))
	return p.value
}

// pick lists the arguments that a model names. Python refuses one that is given twice, so `**` adds none to those given by position.
func (c *call) pick(names []string) []piece {
	var picked []piece
	if last := len(c.args) - 1; last > 0 && c.args[last].stars == 2 && c.givesByPosition(names) {
		c = &call{receiver: c.receiver, args: c.args[:last]}
	}
	for _, name := range names {
		for _, a := range c.args {
			if name == "*" || name == "**" && a.stars == 2 {
				picked = append(picked, a.piece)
			}
		}
		if name == "self" {
			picked = append(picked, c.receiver)
		} else if p, ok := c.find(name); ok && name[0] != '*' {
			picked = append(picked, p)
		}
	}
	return picked
}

// givesByPosition reports whether a model names positions, and the call fills them all.
func (c *call) givesByPosition(names []string) (gives bool) {
	for _, name := range names {
		position, err := strconv.Atoi(name)
		if name[0] == '*' || err == nil && (position >= len(c.args) || c.args[position].keyword != "" || c.args[position].stars > 0) {
			return false
		}
		gives = gives || err == nil
	}
	return gives
}

func (c *call) carries() bool {
	return c.forced || slices.ContainsFunc(c.args, func(a argument) bool { return a.value.carries() })
}

// carries reports whether a callee must be followed to see what becomes of the value.
// A parameter is followed only once it is part of a text.
func (v *Value) carries() bool {
	return v.kinds&^(1<<unseen) != 0 || v.kinds != 0 && v.form == str && v.text != TaintedHole
}

// isCriterion reports whether an argument is a function that is applied to another argument, as by filter or max.
// What it has captured then chooses among the data, and is no part of the result.
func (c *call) isCriterion(v *Value) bool {
	return v.isCallable() && v.refs[0].is == isFunction && slices.ContainsFunc(c.args, func(a argument) bool { return !a.value.isCallable() && a.value.constant == nil })
}

// isUsed reports whether anything is done with a call's result.
func (c *call) isUsed() bool { return c.node.Parent().Kind() != syntax.ExpressionStatement }

// textOf gives the text of the argument that is written at a node.
func (c *call) textOf(n syntax.Node) string {
	for _, a := range c.args {
		if a.node == n {
			return a.value.Text()
		}
	}
	return TaintedHole
}
