package memo

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTidyRemovesOnlyUnusedNeighbours(t *testing.T) {
	parent := t.TempDir()
	for name, age := range map[string]time.Duration{"in-use": 3 * time.Hour, "recent": time.Minute, "unused": 3 * time.Hour} {
		dir, then := filepath.Join(parent, name), time.Now().Add(-age)
		if os.Mkdir(dir, 0o700) != nil || os.Chtimes(dir, then, then) != nil {
			t.Fatal("cannot make", dir)
		}
	}
	Tidy(filepath.Join(parent, "in-use"), time.Hour)
	if left, _ := os.ReadDir(parent); len(left) != 2 || left[0].Name() != "in-use" || left[1].Name() != "recent" {
		t.Errorf("left %v", left)
	}
}
