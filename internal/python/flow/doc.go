// Package flow follows data through Python code, from the sources to the sinks
// that a Model names. It reads an index and nothing else, and knows no rule.
//
// Each function is interpreted statement by statement over abstract values. What
// it needs to know of other code is a query, whose answer is a summary that all
// modules share. A summary depends on nothing but the names that it has read, so a
// module's Result holds for as long as its Dependencies do. docs/engine.md has a worked example.
package flow
