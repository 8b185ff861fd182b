package codemod

import (
	"testing"

	"sentinel/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}
