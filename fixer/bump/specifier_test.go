package bump

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"sentinel/internal/python/manifest"
)

func TestWidenKeepsTheAuthorsStyle(t *testing.T) {
	for written, want := range map[string]string{
		"== 2.10": "== 3.1.6", "2.10": "3.1.6", ">=2, <3": ">=2, <4", "<3.0.0": "<4.0.0", "<2.11": "<3.2", "<=2.10": "<=3.1.6",
		"~=2.10": "~=3.1", "==2.*": "==3.*", "^2.10": "^3.1.6", "~2.10": "~3.1.6", ">=2.0": ">=2.0", "*": "*",
	} {
		if got := widen(written, "2.10", "3.1.6"); got != want {
			t.Errorf("%s became %s, want %s", written, got, want)
		}
	}
}

func TestWidenAlwaysAllowsTheNewVersion(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	version := func() string {
		return fmt.Sprintf("%d.%d.%d", random.IntN(3), random.IntN(3), random.IntN(3))[:3+2*random.IntN(2)]
	}
	for range 3000 {
		written := []string{"==", "<", "<=", "~=", "^", "~", ">="}[random.IntN(7)] + version()
		from, to := version(), version()
		if manifest.Compare(from, to) < 0 && manifest.Allows(manifest.FromPoetry(written), from) &&
			!manifest.Allows(manifest.FromPoetry(widen(written, from, to)), to) {
			t.Fatalf("%s from %s to %s became %s", written, from, to, widen(written, from, to))
		}
	}
}
