package main

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/internal/repo"
)

// readDotEnv takes keys and OSNTL_ variables that are not set from ./.env. The
// rest of that file is the client's, whose OPENAI_BASE_URL is the guard itself.
func readDotEnv(cmd *cobra.Command, _ []string) {
	content, err := os.ReadFile(".env")
	if err != nil { // it is usually absent, or a virtual environment
		return
	}
	keys := []string{
		"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY", "GROQ_API_KEY", "TOGETHERAI_API_KEY", "OPENROUTER_API_KEY",
		"LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY", "LANGFUSE_HOST",
	}
	wanted := func(name string) bool {
		return os.Getenv(name) == "" && (slices.Contains(keys, name) || strings.HasPrefix(name, "OSNTL_"))
	}
	values, unread := parseDotEnv(repo.Text(content))
	for _, name := range unread {
		if wanted(name) {
			printPolicyWarnings(cmd, []string{"a line of .env for " + name + " is left out: write it as NAME=value, and close its quotes"})
		}
	}
	for name, value := range values {
		if wanted(name) {
			_ = os.Setenv(name, value) // NeMo's server inherits the keys
		}
	}
}

// parseDotEnv reads a file as python-dotenv does, since a Python client shares it: a key may hold
// $ or #, and a bad line spoils no other. Names come in upper case, with those of the bad lines apart.
func parseDotEnv(text string) (values map[string]string, unread []string) {
	const quoted = `("(?s:\\.|[^"\\])*"|'(?s:\\.|[^'\\])*')[ \t]*(?:#.*)?`
	entry := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*(=)[ \t]*(?:` + quoted + `|([^"'\s].*?)??(?:[ \t]+#.*)?[ \t]*)$)?`)
	reference := regexp.MustCompile(`\$\{[^}]*\}`)
	values = map[string]string{}
	for _, m := range entry.FindAllStringSubmatch(strings.ReplaceAll(text, "\r\n", "\n"), -1) {
		name := strings.ToUpper(m[1])
		if m[2] == "" {
			unread = append(unread, name)
			continue
		}
		if strings.HasPrefix(m[4], "#") && !strings.Contains(m[0], "="+m[4]) { // a comment after no value
			m[4] = ""
		}
		values[name] = reference.ReplaceAllStringFunc(unquoteDotEnv(m[3])+m[4], func(written string) string {
			other, fallback, _ := strings.Cut(written[2:len(written)-1], ":-")
			return cmp.Or(os.Getenv(other), values[strings.ToUpper(other)], fallback)
		})
	}
	return values, unread
}

func unquoteDotEnv(quoted string) string {
	if quoted == "" {
		return ""
	}
	escapes := []string{`\\`, `\`, `\'`, `'`}
	if quoted[0] == '"' {
		escapes = append(escapes, `\"`, `"`, `\n`, "\n", `\r`, "\r", `\t`, "\t")
	}
	return strings.NewReplacer(escapes...).Replace(quoted[1 : len(quoted)-1])
}
