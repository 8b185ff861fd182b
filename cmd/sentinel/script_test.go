package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"sentinel/internal/config"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	testscript.Main(m, map[string]func(){"sentinel": main})
}

// TestScripts runs the transcripts, in which `exits N COMMAND...` expects an exit status.
func TestScripts(t *testing.T) {
	tools := config.Default().Tools
	if err := toolchain.New(tools, false).Install(t.Context()); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("SENTINEL_TOOLS", tools)
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("TMPDIR", os.TempDir())
			scripts, err := filepath.Abs(filepath.Join("..", "..", "scripts"))
			env.Setenv("SCRIPTS", scripts)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			status := 0
			if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
				status = exit.ExitCode()
			}
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("exit status %d, want %s", status, args[0])
			}
		}},
	})
}
