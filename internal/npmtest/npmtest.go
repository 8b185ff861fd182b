// Package npmtest fetches files of npm packages for tests. It needs npm and tar on PATH.
package npmtest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sentinel/internal/config"
	"sentinel/internal/toolchain"
)

// File gives one file of a pinned package, which is fetched once into the tools folder.
func File(name, file string) (string, error) {
	dir := filepath.Join(config.Default().Tools, "npm", strings.NewReplacer("@", "", "/", "-").Replace(name))
	return filepath.Join(dir, "package", file), toolchain.Build(context.Background(), dir, func() error {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		pack := exec.Command("npm", "pack", "--silent", "--ignore-scripts", name)
		pack.Dir = dir
		archive, err := pack.Output()
		if err != nil {
			return fmt.Errorf("npm pack %s: %w", name, err)
		}
		path := filepath.Join(dir, string(bytes.TrimSpace(archive)))
		if out, err := exec.Command("tar", "-xzf", path, "-C", dir, "package/"+file).CombinedOutput(); err != nil {
			return fmt.Errorf("unpack %s: %w: %s", name, err, out)
		}
		return os.Remove(path)
	})
}
