package servers

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/google/renameio/v2"
)

// address is how a server is reached. It outlives the server, so that an orphan can be adopted.
type address struct {
	Port     int    `json:"port"`
	Password string `json:"password"`
}

func (a address) host() string { return fmt.Sprintf("127.0.0.1:%d", a.Port) }

// loadAddress reads the file, which it makes the first time.
func loadAddress(file string) (a address, err error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return address{Password: rand.Text()}.move(file)
	}
	if err == nil {
		err = json.Unmarshal(content, &a)
	}
	if err != nil {
		return a, fmt.Errorf("read the server's password in %s: %w", file, err)
	}
	return a, nil
}

func (a address) free() bool {
	listener, err := net.Listen("tcp", a.host())
	return err == nil && listener.Close() == nil
}

// move picks an unused port and records it.
func (a address) move(file string) (address, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return a, err
	}
	defer listener.Close()
	a.Port = listener.Addr().(*net.TCPAddr).Port
	content, err := json.Marshal(a)
	if err != nil {
		return a, err
	}
	return a, renameio.WriteFile(file, content, 0o600)
}

func (a address) listening() bool {
	conn, err := net.DialTimeout("tcp", a.host(), time.Second)
	return err == nil && conn.Close() == nil
}
