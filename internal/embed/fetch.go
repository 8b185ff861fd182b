package embed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sentinel/internal/toolchain"
)

const (
	vocabularyFile = "vocab.txt"
	weightsFile    = "model.safetensors"
	largestFile    = 128 << 20
	fetchTimeout   = 20 * time.Minute
)

// fetch fills dir from the hub, or from the mirror that HF_ENDPOINT names.
func fetch(ctx context.Context, dir string, offline bool) error {
	if offline && !toolchain.Built(dir) {
		return toolchain.ErrNotInstalled
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	hub := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	get := func(name, digest string) error {
		return download(ctx, hub+"/sentence-transformers/"+LocalName+"/resolve/main/"+name, filepath.Join(dir, name), digest)
	}
	return toolchain.Build(ctx, dir, func() error {
		if err := get(vocabularyFile, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"); err != nil {
			return err
		}
		return get(weightsFile, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db")
	})
}

func download(ctx context.Context, url, path, digest string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("%w: check the network, or set HF_ENDPOINT to a mirror", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s: try later, or set HF_ENDPOINT to a mirror", request.URL.Redacted(), response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(response.Body, largestFile))
	if err = errors.Join(err, file.Close()); err == nil && hex.EncodeToString(hash.Sum(nil)) != digest {
		return fmt.Errorf("%s does not have the pinned checksum: check HF_ENDPOINT and any proxy", request.URL.Redacted())
	}
	return err
}
