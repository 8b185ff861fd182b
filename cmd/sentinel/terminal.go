package main

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// shellWord writes a path so that a command with it can be pasted.
func shellWord(path string) string {
	if !strings.ContainsAny(path, " \t\n\"'`$\\&|;<>()[]{}*?!#~") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// widthOf is the width of the terminal that w is, or 0.
func widthOf(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// colourFor follows NO_COLOR and FORCE_COLOR, and otherwise colours only a terminal.
func colourFor(w io.Writer) bool {
	return os.Getenv("NO_COLOR") == "" && (os.Getenv("FORCE_COLOR") != "" || widthOf(w) > 0)
}
