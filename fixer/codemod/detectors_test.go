package codemod

import (
	"sentinel/analysts/quality"
	"sentinel/internal/project"
)

func detectorsFor([]string) []project.Detector { return []project.Detector{quality.New(tools())} }
