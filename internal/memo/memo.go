// Package memo keeps results in a cache folder. The folder may be deleted,
// damaged or read-only at any time: that costs time and nothing else.
package memo

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"sentinel/audit"
)

// Forever is the age limit of a result that depends only on its key.
const Forever = time.Duration(math.MaxInt64)

// Entry is the place of one result.
type Entry struct{ path string }

// In names the result of a kind that has this key. With no folder, nothing is kept.
func In(dir, kind string, key ...string) Entry {
	if dir == "" {
		return Entry{}
	}
	return Entry{filepath.Join(dir, kind, audit.Hash([]byte(strings.Join(key, "\x00")))[:32])}
}

// Load fills value, a pointer, and reports whether the entry was whole and younger than maxAge.
func (e Entry) Load(value any, maxAge time.Duration) bool {
	info, err := os.Stat(e.path)
	if err != nil || time.Since(info.ModTime()).Abs() >= maxAge {
		return false
	}
	body, ok := e.LoadBytes()
	return ok && gob.NewDecoder(bytes.NewReader(body)).Decode(value) == nil
}

// LoadBytes returns what SaveBytes was given, if the entry is whole.
func (e Entry) LoadBytes() ([]byte, bool) {
	content, err := os.ReadFile(e.path)
	sum, body, _ := bytes.Cut(content, []byte("\n"))
	return body, err == nil && string(sum) == audit.Hash(body)
}

// Save replaces the entry in one step, if it can.
func (e Entry) Save(value any) {
	var body bytes.Buffer
	if e.path != "" && gob.NewEncoder(&body).Encode(value) == nil {
		e.SaveBytes(body.Bytes())
	}
}

// SaveBytes is Save for a value that is already encoded.
func (e Entry) SaveBytes(body []byte) {
	if e.path == "" || os.MkdirAll(filepath.Dir(e.path), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(filepath.Dir(e.path), "new-")
	if err != nil {
		return
	}
	_, _ = file.WriteString(audit.Hash(body) + "\n") // Load notices a short write
	_, _ = file.Write(body)
	if file.Close() != nil || os.Rename(file.Name(), e.path) != nil {
		_ = os.Remove(file.Name())
	}
}

// Build identifies the running program, for the key of a result that our own code computes.
func Build() string { return build() }

var build = sync.OnceValue(func() string {
	program, _ := os.Executable()
	if info, err := os.Stat(program); err == nil {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return time.Now().String()
})
