package witness

import (
	"testing"
	"time"
)

func TestASiteLeavesTimeForThoseThatWait(t *testing.T) {
	for waiting, want := range map[int]time.Duration{0: 100 * time.Second, 1: 85 * time.Second, 9: 50 * time.Second} {
		w := Witnesses{Options: Options{Budget: 2 * time.Minute}, spent: 20 * time.Second}
		if w.reserve(waiting); w.left() != want {
			t.Errorf("with %d sites waiting, %v is left, want %v", waiting, w.left(), want)
		}
	}
}
