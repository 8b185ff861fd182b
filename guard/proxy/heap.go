package proxy

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector suits the collector to a heap that is either tiny or mostly
// long-lived sessions, unless the operator has set GOGC. The ballast is never
// written, so it costs no memory: it makes collections of a tiny heap rare.
func tuneCollector() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	ballast, before := make([]byte, 32<<20), debug.SetGCPercent(35)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}
