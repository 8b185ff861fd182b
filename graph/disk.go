package graph

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"sentinel/audit"
)

// DiskCheckpoints is a folder that keeps one audit's checkpoints.
type DiskCheckpoints string

func (d DiskCheckpoints) file(node audit.Node) string {
	return filepath.Join(string(d), string(node)+".json")
}

// Load passes over a checkpoint that was cut short, whose node then runs again.
func (d DiskCheckpoints) Load(context.Context) ([]Checkpoint, error) {
	var all []Checkpoint
	for _, node := range audit.Nodes() {
		content, err := os.ReadFile(d.file(node))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		var c Checkpoint
		if json.Unmarshal(content, &c) == nil {
			all = append(all, c)
		}
	}
	return all, nil
}

// Save replaces the node's checkpoint.
func (d DiskCheckpoints) Save(_ context.Context, c Checkpoint) error {
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return os.WriteFile(d.file(c.Node), content, 0o600)
}

// Clear forgets the audit.
func (d DiskCheckpoints) Clear() error { return os.RemoveAll(string(d)) }
