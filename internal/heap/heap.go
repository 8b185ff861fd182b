// Package heap tunes the garbage collector of the whole process.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

// Tune suits the collector to a heap that is either small or mostly long-lived, unless
// the operator has set GOGC. It collects when the heap has grown by percent. The ballast,
// in bytes, is never written, so it costs no memory: it makes collections of a small heap rare.
func Tune(percent, ballast int) (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	weight, before := make([]byte, ballast), debug.SetGCPercent(percent)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(weight)
	}
}
