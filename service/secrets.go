package service

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The files in the data folder that hold what the operator did not set.
const (
	AdminTokenFile    = "admin-token"
	EncryptionKeyFile = "encryption-key"
)

// ReadSecret reads a secret from the data folder. It is empty if the file does not exist.
func ReadSecret(home, name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(home, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

// MakeSecret is ReadSecret, but makes a random one the first time.
func MakeSecret(home, name string) (string, error) {
	if secret, err := ReadSecret(home, name); secret != "" || err != nil {
		return secret, err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(home, name+"-")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(rand.Text() + rand.Text() + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	// A link fails if another process was first, and then its secret stands.
	if err := os.Link(file.Name(), filepath.Join(home, name)); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	secret, err := ReadSecret(home, name)
	if secret == "" && err == nil {
		err = fmt.Errorf("%s is empty: delete it to have a new one made", filepath.Join(home, name))
	}
	return secret, err
}
