package main

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/subosito/gotenv"
)

// readDotEnv takes keys and OSNTL_ variables that are not set from ./.env. The
// rest of that file is the client's, whose OPENAI_BASE_URL is the guard itself.
func readDotEnv(cmd *cobra.Command, _ []string) {
	content, _ := os.ReadFile(".env") // it is usually absent, or a virtual environment
	values, err := gotenv.StrictParse(bytes.NewReader(content))
	if err != nil { // which quotes the line, secret and all
		printPolicyWarnings(cmd, []string{".env has a line that is not NAME=value, and is read only as far as that"})
	}
	keys := []string{
		"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY", "GROQ_API_KEY", "TOGETHERAI_API_KEY", "OPENROUTER_API_KEY",
		"LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY", "LANGFUSE_HOST",
	}
	for name, value := range values {
		if name = strings.ToUpper(name); os.Getenv(name) == "" && (slices.Contains(keys, name) || strings.HasPrefix(name, "OSNTL_")) {
			_ = os.Setenv(name, value) // NeMo's server inherits the keys
		}
	}
}
