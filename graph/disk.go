package graph

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
)

// DiskCheckpoints keeps one audit's checkpoints in a file of the cache, a line
// each. Like any cache it may be lost or unwritable, which costs only time.
type DiskCheckpoints struct {
	File   string
	Resume bool // otherwise Load starts afresh

	mu sync.Mutex
}

// Load passes over a line that was cut short, whose node then runs again.
func (d *DiskCheckpoints) Load(context.Context) (all []Checkpoint, _ error) {
	if !d.Resume {
		d.Clear()
		return nil, nil
	}
	content, _ := os.ReadFile(d.File)
	for line := range bytes.Lines(content) {
		var c Checkpoint
		if json.Unmarshal(line, &c) == nil {
			all = append(all, c)
		}
	}
	return all, nil
}

// Save adds a checkpoint, which outranks earlier ones of its node.
func (d *DiskCheckpoints) Save(_ context.Context, c Checkpoint) error {
	line, err := json.Marshal(c)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = os.MkdirAll(filepath.Dir(d.File), 0o700)
	if file, err := os.OpenFile(d.File, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.Write(append([]byte("\n"), line...))
		_ = file.Close()
	}
	return nil
}

// Clear forgets the audit.
func (d *DiskCheckpoints) Clear() { _ = os.Remove(d.File) }
