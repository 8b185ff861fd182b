package llm

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"sentinel/audit"
)

// Cache keeps paid answers. A key is a hex hash of the content that the answer rests on.
type Cache interface {
	Get(ctx context.Context, key string) (value []byte, ok bool)
	Put(ctx context.Context, key string, value []byte) error
}

// DiskCache is a Cache in the folder that it names, which processes may share.
type DiskCache string

// Get implements Cache.
func (dir DiskCache) Get(_ context.Context, key string) ([]byte, bool) {
	value, err := os.ReadFile(filepath.Join(string(dir), key))
	return value, err == nil
}

// Put implements Cache.
func (dir DiskCache) Put(_ context.Context, key string, value []byte) error {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(string(dir), key), value, 0o600)
}

// Recall reads what Remember kept for this model and content, and reports whether it found it.
func (c *Client) Recall(ctx context.Context, content string, into any) bool {
	if c.Cache == nil {
		return false
	}
	value, ok := c.Cache.Get(ctx, c.key(content))
	return ok && json.Unmarshal(value, into) == nil
}

// Remember keeps a value that this model derived from the content. It does so
// also when the context has ended, since the answer has been paid for.
func (c *Client) Remember(ctx context.Context, content string, value any) {
	if c.Cache == nil {
		return
	}
	encoded, err := json.Marshal(value)
	if err == nil {
		ctx, cancel := afterwards(ctx)
		defer cancel()
		err = c.Cache.Put(ctx, c.key(content), encoded)
	}
	if err != nil {
		slog.WarnContext(ctx, "a model's answer could not be cached", "error", err)
	}
}

func (c *Client) key(content string) string {
	return audit.Hash([]byte(c.model.name + "\x00" + content))
}
