// Package flow follows data through Python code, from the sources to the sinks
// that a Model names. It reads an index and nothing else.
//
// Each function is interpreted statement by statement over abstract values. A
// call that passes tainted data uses a summary of the callee for arguments of
// that shape, and recursion among those ends at a fixed point. Any other call,
// and any global or instance variable, uses a summary of the code on its own.
// Those are shared between modules, and depend on nothing but the names that
// they list, so a module's Result holds for as long as its Dependencies do.
package flow
