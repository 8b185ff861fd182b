package naming

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sentinel/internal/python/syntax"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"DB_PASSWORD": "db password", "resetToken2": "reset token2", "md5Hash": "md5 hash", `x["a-b"]`: "x a b", "é": "",
	} {
		if got := strings.Join(Words(text), " "); got != want {
			t.Errorf("Words(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAmongAgreesWithSplitting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return "aabab"[random.IntN(3) : 3+random.IntN(3)] }
	for range 1000 {
		wanted, list := word(), []string{word(), word(), word()}
		if got := Among(wanted, strings.Join(list, " ")); got != slices.Contains(list, wanted) {
			t.Fatalf("Among(%q, %q) = %v", wanted, list, got)
		}
	}
}

func TestLabel(t *testing.T) {
	for _, code := range []string{"pin", "user.pin", `form["pin"]`, `form.get("pin").strip()`, "str(pin or 0)", "pin[0]"} {
		tree, err := syntax.Parse([]byte(code))
		if err != nil {
			t.Fatal(err)
		}
		if got := Label(tree.Root().First().First()); got != "pin" {
			t.Errorf("Label(%s) = %q", code, got)
		}
	}
}
