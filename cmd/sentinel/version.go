package main

import (
	"cmp"
	"runtime/debug"

	"sentinel/internal/memo"
)

// release is set by the linker in a release archive.
var release string

// version is the release, or else the commit that the program was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(release, "dev")
}

// build tells programs apart for checkpoints: by version, so that they resume
// on other machines, and by the executable when there is no version.
func build() string {
	if v := version(); v != "dev" {
		return v
	}
	return "dev " + memo.Build()
}
