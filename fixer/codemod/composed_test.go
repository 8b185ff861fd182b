package codemod

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sentinel/internal/project/projecttest"
	"sentinel/internal/servers/serverstest"
)

var (
	programCount = flag.Int("programs", 320, "how many programs TestComposedPrograms composes")
	programSeed  = flag.Uint64("seed", 1, "which ones")
)

// family is the programs of one fix for one library.
type family struct {
	Kind    string // how composed.py runs them
	rule    string
	header  string
	compose func(*rand.Rand) program
}

func families() []family {
	database := func(driver, arguments string) family {
		return family{"sql", "sql-injection", "import json\nimport os\n\nimport " + driver + "\n\nconnection = " + driver + ".connect(" + arguments + ")\n", composeSQL}
	}
	command := family{"command", "command-injection", "import os\nimport subprocess\n", composeCommand}
	path := family{"path", "path-traversal", "import os\nimport shutil\nfrom pathlib import Path\n\nfrom flask import send_file\n\n" +
		"BASE = os.path.join(os.getcwd(), 'store')\nSLASHED = 'store/'\nHOME = Path('store')\n\n\ndef store():\n    return 'store'\n", composePath}
	return []family{
		database("sqlite3", "':memory:'"), database("psycopg2", "os.environ['POSTGRES']"), database("psycopg", "os.environ['POSTGRES']"),
		database("pymysql", "**json.loads(os.environ['MYSQL'])"), command, path,
		{"page", "xss", "from flask import make_response\n", composePage},
		{"page", "xss", "from flask import make_response\nfrom markupsafe import escape\n", composePage},
		database("sqlite3", "':memory:'"), command, path,
	}
}

// batch is a module of programs, before and after its fixes.
type batch struct {
	Kind, Before, After string
	Programs            []program
}

// composeBatch writes a module, and fixes what the real detector finds in it.
func composeBatch(t *testing.T, r *rand.Rand, f family, size int, counts map[string]int) batch {
	b := batch{Kind: f.Kind, Before: f.header + "from flask import Flask, request\n\napp = Flask(__name__)\n"}
	for i := range size {
		p := f.compose(r)
		p.Name = fmt.Sprint("view", i)
		b.Before += fmt.Sprintf("\n\n@app.post('/%s')\ndef %[1]s():\n    %s\n", p.Name, strings.ReplaceAll(p.Body, "\n", "\n    "))
		b.Programs = append(b.Programs, p)
	}
	files := map[string]string{"m.py": b.Before}
	if r.IntN(3) > 0 {
		files["schema.sql"] = composedSchema
	}
	project := projecttest.Open(t, files)
	results := FixAll(t.Context(), project, detect(t, project, f.rule))
	found := map[string]bool{}
	for _, result := range results {
		if result.Declined != nil && strings.HasPrefix(result.Declined.Reason, crashed) {
			t.Error(result.Declined.Reason)
		}
		for _, finding := range result.Findings {
			view, _, _ := strings.Cut(finding.Symbol, ".")
			found[view] = found[view] || result.Declined == nil
		}
	}
	for i, p := range b.Programs {
		fixed, reported := found[p.Name]
		b.Programs[i].Patched = fixed
		counts[f.rule+map[[2]bool]string{{true, true}: " patched", {false, true}: " declined", {false, false}: " unreported"}[[2]bool{fixed, reported}]]++
	}
	b.After = contents(patched(t, project, results...))["m.py"]
	return b
}

// TestComposedPrograms composes programs from the contexts that the fixes for SQL, commands, paths and
// pages must tell apart, and runs each patched one before and after, on real shells, files and databases.
func TestComposedPrograms(t *testing.T) {
	bin, err := tools().Env(t.Context(), "composed-programs", "flask==3.1.0", "psycopg2-binary==2.9.10", "psycopg[binary]==3.2.3", "pymysql==1.1.2", "cryptography")
	if err != nil {
		t.Fatal(err)
	}
	r, all, counts := rand.New(rand.NewPCG(*programSeed, 0)), families(), map[string]int{}
	size := min(50, *programCount/len(all)+1)
	var batches []batch
	for i := 0; i*size < *programCount; i++ {
		batches = append(batches, composeBatch(t, r, all[i%len(all)], size, counts))
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Log(outcome, counts[outcome])
	}
	for _, f := range all {
		if counts[f.rule+" patched"] < counts[f.rule+" declined"]/2 {
			t.Errorf("few programs with %s are patched: %v", f.rule, counts)
		}
	}

	var servers serverstest.Pair
	t.Cleanup(servers.Close)
	maria := serverstest.MySQL(t)
	account, _ := json.Marshal(map[string]any{"host": maria.Host, "port": maria.Port, "user": maria.User, "password": maria.Password, "database": maria.Database})
	input, _ := json.Marshal(map[string]any{"Schema": composedSchema, "Batches": batches})
	script, _ := filepath.Abs("testdata/composed.py")
	command := exec.CommandContext(t.Context(), filepath.Join(bin, "python"), script)
	command.Dir, command.Stdin = t.TempDir(), strings.NewReader(string(input))
	command.Env = append(os.Environ(), "POSTGRES="+servers.Empty(t), "MYSQL="+string(account))
	out, err := command.CombinedOutput()
	if t.Log(string(out)); err != nil {
		t.Error(err)
	}
}
