package engine

import (
	"context"
	_ "embed" // the server's script
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/guard/policy"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
)

// NeMoRequirement is the release that is installed to serve a folder.
const NeMoRequirement = "nemoguardrails[server]==0.24.1"

const nemoStartTimeout = 5 * time.Minute

//go:embed nemo_server.py
var nemoScript string

// nemoServer finds the server at its URL, or starts one, and another if that dies.
func (b *builder) nemoServer(settings policy.NeMoSettings) (_ *attempt[*nemoServer], stop func()) {
	var server *attempt[*nemoServer]
	var running sync.RWMutex // held for reading while a process may live
	server = newAttempt(func(life context.Context) (*nemoServer, error) {
		s := &nemoServer{&http.Client{Transport: llm.Transport()}, strings.TrimSuffix(strings.TrimRight(settings.URL, "/"), "/v1"), settings.ConfigID}
		if settings.URL != "" {
			ctx, cancel := context.WithTimeout(life, time.Minute)
			defer cancel()
			return s, s.chooseConfig(ctx)
		}
		running.RLock()
		exited, err := b.launch(life, settings, s)
		go func() {
			defer running.RUnlock()
			if exited != nil {
				<-exited
				server.forget()
			}
		}()
		return s, err
	})
	return server, func() {
		server.close()
		running.Lock()
		defer running.Unlock()
	}
}

// launch starts a server on a socket that only this user can reach, and points s at it.
func (b *builder) launch(life context.Context, settings policy.NeMoSettings, s *nemoServer) (exited <-chan struct{}, err error) {
	folder, err := filepath.Abs(settings.Folder)
	if err == nil {
		_, err = os.ReadDir(folder)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: point the policy at a folder that holds NeMo's config.yml", err)
	}
	b.Log.Info("starting NeMo Guardrails, which is installed on first use", "folder", folder)
	bin, err := b.Tools.Env(life, "nemoguardrails", NeMoRequirement)
	if err != nil {
		return nil, err
	}
	private, err := os.MkdirTemp("", "nemo")
	if err != nil {
		return nil, err
	}
	if b.Offline {
		settings.Environ = slices.Concat(settings.Environ, []string{"HF_HUB_OFFLINE=1"})
	}
	alive, end := context.WithCancelCause(life)
	socket, done := filepath.Join(private, "socket"), make(chan struct{})
	go func() {
		defer close(done)
		defer os.RemoveAll(private)
		end(runNeMo(alive, filepath.Join(bin, "python"), folder, socket, settings.Environ))
	}()
	if err = s.await(alive, socket); err != nil {
		end(err)
	}
	return done, err
}

func (s *nemoServer) await(alive context.Context, socket string) error {
	s.url, s.client = "http://nemo", &http.Client{Transport: &http.Transport{
		IdleConnTimeout: 2 * time.Second, // under uvicorn's, so that no request meets a closing connection
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	ctx, cancel := context.WithTimeout(alive, nemoStartTimeout)
	defer cancel()
	for {
		if _, err := s.call(ctx, http.MethodGet, "/v1/rails/configs", ""); err == nil {
			return s.chooseConfig(ctx)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// runNeMo returns when the process has ended. Its standard output, which repeats every message, is dropped.
func runNeMo(ctx context.Context, python, folder, socket string, environ []string) error {
	var complaints lastWords
	cmd := exec.CommandContext(ctx, python, "-I", "-c", nemoScript, folder, socket)
	cmd.Env = slices.Concat(os.Environ(), environ, []string{"NEMO_GUARDRAILS_NO_USAGE_STATS=1", "NEMO_GUARDRAILS_DISABLE_CHAT_UI=true"})
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = folder, &complaints, time.Second
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	err := cmd.Run()
	return fmt.Errorf("the server ended (%w): %s", err, inert.Line(string(complaints)))
}

// lastWords keeps the end of what is written to it.
type lastWords []byte

func (w *lastWords) Write(p []byte) (int, error) {
	*w = append(*w, p...)
	*w = (*w)[max(0, len(*w)-400):]
	return len(p), nil
}
