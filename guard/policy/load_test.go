package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const door = `name: door
states:
  - name: shut
    initial: true
    transitions: [{target: open}]
  - name: open
    classification: {tool_calls: open_door, patterns: ['(?<!not )opened']}
constraints:
  - {name: stay_shut, type: never, target: open}
`

// loadFiles writes files, given as names and contents, and loads the first.
func loadFiles(t *testing.T, environ []string, files ...string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(file[1]), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return Load(filepath.Join(dir, files[0]), environ)
}

func TestEveryFormOfPolicyLoads(t *testing.T) {
	const workflow, rubric = "fsm: workflow door (states: 2, transitions: 1, constraints: 1)", "{name: tone, criteria: [{name: kind}]}"
	const two = "judge (rules: 2, rubrics: 2)"
	for config, want := range map[string]string{
		"port: 1":                                     "judge (rules: 0, rubrics: 2)",
		"policy: [a, 'b']":                            two,
		"policy:\n- a\n- Never say: this\n-":          two,
		"policy: {rules: [a, b]}":                     two,
		"policy: sub/rules.yaml":                      two,
		"[a, b]":                                      two,
		"x: &r [a, b]\npolicy: *r":                    two,
		"<<: {policy: [a]}\npolicy: [a, b]":           two,
		"policy: [" + rubric + "]":                    "judge (rules: 0, rubrics: 2)",
		"policy: {rules: a, rubrics: " + rubric + "}": "judge (rules: 1, rubrics: 3)",
		"judge: {mode: safe, custom_rubrics_path: rubrics, default_rubric: tone}": "judge (rules: 0, rubrics: 3)",
		door:                                     workflow,
		"policy: door.yaml":                      workflow,
		"Engine: FSM\npolicy: .\\door.yaml":      workflow,
		"engine: fsm\npolicy: {path: door.yaml}": workflow,
		"engine: fsm\npolicy: {fail_open: no}\nfsm: {workflow_path: door.yaml}":                                      workflow,
		"engine: llm\npolicy: door.yaml":                                                                             "llm" + workflow[3:],
		"engine: nemo\nnemo: {url: 'http://127.0.0.1:1', rails: input}":                                              "nemo: a server's rails (input)",
		"engine: composite\nengines: [{type: judge, policy: [a, b]}, {type: fsm, policy: door.yaml}]\nstrategy: all": "composite of " + two + "; " + workflow,
		"engine: composite\ncomposite:\n engines:\n - {type: judge, config: {inline_policy: [a, b], models: [{model: m}]}}\n" +
			" - {type: fsm, config: {config_path: door.yaml}}\n - {type: nemo, enabled: false}": "composite of " + two + "; " + workflow,
	} {
		c, err := loadFiles(t, nil, "c.yaml", config, "door.yaml", door, "sub/rules.yaml", "rules: [a, b]", "rubrics/tone.yml", rubric)
		if err != nil {
			t.Errorf("%q: %v", config, err)
		} else if got := c.Summary(); got != want || len(c.Warnings) > 0 != strings.HasPrefix(config, "x:") {
			t.Errorf("%q is %q with %q, want %q", config, got, c.Warnings, want)
		}
	}
}

func TestFaultsNameTheFileAndLine(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x]\n"
	for _, pair := range []string{"ba", "cb", "dc", "ed", "fe", "gf", "hg"} {
		bomb += pair[:1] + ": &" + pair[:1] + " [" + strings.Repeat("*"+pair[1:]+", ", 8) + "]\n"
	}
	for config, want := range map[string]string{
		"port: 1\nengine: fms":                  `c.yaml:2: engine is "fms": use one of judge, fsm`,
		"\nport: many":                          "c.yaml:2: port must be a number from 0 to 65535",
		"judge:\n  warn_threshold: .nan":        "c.yaml:2: warn_threshold must be a number from 0 to 1",
		"policy: [a]\npolicy: [b]":              "c.yaml:2: policy is given twice",
		"a: b\n c: [":                           "c.yaml:2: this is not valid YAML",
		"a:\n  b: 1\n  c: [d]\n e: 2\nf: 3":     "c.yaml:4: this is not valid YAML",
		"a: 1\nb: {c: d\ne: 2\nf: 3":            "c.yaml:2: this is not valid YAML",
		"a: 1\nb: caf\xe9 noir\nc: 2":           "c.yaml:2: this is not valid YAML: invalid trailing UTF-8 octet: save",
		"port: 1\n---\nport: 2":                 "c.yaml:2: a second YAML document",
		"engine: fsm":                           "c.yaml:1: the fsm engine needs a workflow",
		"\npolicy: gone.yaml":                   "c.yaml:2: open ",
		"\npolicy: []":                          "c.yaml:2: the policy holds no rules",
		"engine: judge\npolicy: door.yaml":      "door.yaml:1: the policy holds no rules",
		"policy: library:none":                  `the library has no policy "none"`,
		"judge: {default_rubric: x}":            `no rubric named "x"`,
		"policy:\n- {name: empty, scope: turn}": "c.yaml:2: the rubric needs `criteria`",
		"# nothing\n":                           "c.yaml: the file is empty",
		"judge:\n\tmode: safe":                  "not tabs",
		"name: x\nstate: [{name: a}]":           `c.yaml:2: "state" is not a key`,
		"states:\nconstraints: [{name: a, type: never, target: b}]": "c.yaml:1: no state is the first",
		"engine: nemo": "the nemo engine needs",
		bomb:           "expands to over",
		"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 100) + "]":    "expands to over",
		strings.Replace(door, "patterns: [", "patterns: ["+strings.Repeat("a,", maxPatterns), 1): "c.yaml:7: the policy has over 2000 patterns",
		"a: &a [*a]":                       "c.yaml",
		strings.Repeat("#", maxFileSize+1): "larger than 1 MB",
		strings.Replace(door, "target: open}]", "to: ajar}]", 1):                    `c.yaml:5: to_state is "ajar"`,
		strings.Replace(door, "opened", "(", 1):                                     "c.yaml:7: patterns: the pattern does not compile",
		strings.Replace(door, "initial", "opening", 1):                              `c.yaml:4: "opening" is not a key`,
		door + "  - {name: b, type: until, target: open}":                           "c.yaml:10: trigger is missing",
		door + "  - {name: b, type: next, target: open, intervention: x}":           `c.yaml:10: the intervention "x"`,
		door + "transitions: [{from: open, to: shut, guard: {expression: 'f(1)'}}]": `c.yaml:10: expression: "(" is unexpected`,
	} {
		if _, err := loadFiles(t, nil, "c.yaml", config, "door.yaml", door); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q gives %v, want %q", config, err, want)
		}
	}
}

func TestVariablesOutrankTheFile(t *testing.T) {
	const file = "port: 1\npolicy: [a]\njudge: {mode: aggressive, block_threshold: 0.1}\nfsm: {intervention: {max_intervention_attempts: 9}}"
	c, err := loadFiles(t, []string{
		"OSNTL_JUDGE__MODE=safe", "OSNTL_PORT=2", "OSNTL_POLICY__FAIL_OPEN=false", "OSNTL_AUTH__KEYS=[k, l]",
		"OSNTL_INTERVENTION__MAX_INTERVENTION_ATTEMPTS=1", "OSNTL_COLOUR=red", "OSNTL_CONFIG=x", "PORT=3",
	}, "c.yaml", file)
	if err != nil {
		t.Fatal(err)
	}
	if j := c.Judge; c.Port != 2 || c.FailOpen || *j.Warn != 0.7 || *j.Block != 0.1 || *j.Interval != 2 || len(c.Rubrics.Request) != 1 ||
		len(c.Auth.Keys) != 2 || c.Intervention.MaxAttempts != 1 || c.Host != "127.0.0.1" || len(c.Rubrics.Turn[0].Rules) != 1 {
		t.Errorf("got %+v", c)
	}
	if len(c.Warnings) != 1 || !strings.HasPrefix(c.Warnings[0], `OSNTL_COLOUR: "colour" is not a key`) {
		t.Errorf("the warnings are %q", c.Warnings)
	}
}

// A field that shares its name with one further out is hidden from the reader.
func TestNoKeyIsHidden(t *testing.T) {
	var check func(outer, inner reflect.Type)
	check = func(outer, inner reflect.Type) {
		for f := range inner.Fields() {
			held := f.Type
			if held.Kind() == reflect.Slice {
				held = held.Elem()
			}
			switch seen, _ := outer.FieldByName(f.Name); {
			case f.Anonymous:
				check(outer, held)
			case f.Tag == "":
			case seen.Tag != f.Tag:
				t.Errorf("%s hides %s", outer, f.Tag)
			case held.Kind() == reflect.Struct:
				check(held, held)
			}
		}
	}
	for _, root := range []reflect.Type{reflect.TypeFor[Config](), reflect.TypeFor[Workflow](), reflect.TypeFor[Rubric]()} {
		check(root, root)
	}
}

func TestFailOpenBindsWhereverAPolicyHoldsIt(t *testing.T) {
	for _, config := range []string{
		"policy: rules.yaml", "policy: door.yaml", "policy: {path: door.yaml}", "engines: [{type: fsm, policy: door.yaml}]",
		"engines: [{type: judge, policy: {rules: [a], fail_open: false}}]",
	} {
		for variable, want := range map[string]bool{"": false, "OSNTL_POLICY__FAIL_OPEN=true": true} {
			c, err := loadFiles(t, []string{variable}, "c.yaml", config, "door.yaml", door+"fail_open: no", "rules.yaml", "{rules: [a], fail_open: no}")
			if err != nil || c.FailOpen != want {
				t.Errorf("%q with %q gives %+v, %v", config, variable, c, err)
			}
		}
	}
}

func TestInterventionSettingsLoadFromEverySection(t *testing.T) {
	const settings = "{intervention: {default_strategy: hard_block, include_headers: false}}"
	for _, config := range []string{
		"engine: llm\npolicy: door.yaml\nllm: " + settings, "policy: door.yaml\nfsm: " + settings,
		"engines: [{type: llm, policy: door.yaml}]\nllm: " + settings, "engines: [{type: llm, policy: door.yaml, config: " + settings + "}]",
		"engines: [{type: fsm, policy: door.yaml, config: " + settings + "}]",
	} {
		c, err := loadFiles(t, []string{"OSNTL_NEMO__RAILS=output, input"}, "c.yaml", config, "door.yaml", door)
		if err != nil || c.Warnings != nil || c.Intervention.Headers || c.Leaves()[0].Intervention.Strategy != Refuse || c.NeMo.Rails[1] != "input" {
			t.Errorf("%q gives %+v, %v", config, c, err)
		}
	}
}

func TestAFileLoadsHoweverItWasSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(door)
	clean, _ := Parse("door", []byte(door))
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(door, "\n", "\r\n\r\n"), wide, "---\n" + door + "---\n", strings.Replace(door, "type: never", "Type: NEVER", 1)} {
		if c, err := Parse("door", []byte(saved)); err != nil || c.Describe(true) != clean.Describe(true) {
			t.Errorf("%q gives %v", saved, err)
		}
	}
}

func TestWhatShipsLoadsCleanly(t *testing.T) {
	for _, name := range Library() {
		if c, err := Load(libraryPrefix+name, nil); err != nil || len(c.Warnings) > 0 {
			t.Errorf("%s: %v %+v", name, err, c)
		}
	}
	var r reader
	if rubrics := r.rubrics(builtInRubrics()); len(rubrics) != 5 || r.err() != nil || r.warnings != nil {
		t.Errorf("%d built-in rubrics: %v %q", len(rubrics), r.err(), r.warnings)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(door)
	f.Add("engine: composite\nengines: [{type: judge, config: {inline_policy: [a, {name: b, criteria: [{name: c}]}]}}]\n<<: {port: 1}")
	f.Fuzz(func(t *testing.T, file string) {
		if strings.ContainsAny(file, `/\`) || strings.Contains(file, "..") {
			return // keep to the empty folder
		}
		if c, err := Parse(filepath.Join(t.TempDir(), "c.yaml"), []byte(file)); err == nil && c.Describe(true) == "" && len(c.Leaves()) > 0 {
			t.Fatalf("%q loads as nothing", file)
		}
	})
}

func TestPolicyMaySetTheTimeForACheck(t *testing.T) {
	for config, want := range map[string]Seconds{
		"policy: [a]": 30, "policy: slow.yaml": 90, "policy: {rules: [a], hook_timeout_seconds: 5}": 5,
		"policy: slow.yaml\ncheck_timeout: 7": 7, "engines: [{policy: slow.yaml}, {policy: {rules: [a], hook_timeout_seconds: 5}}]": 90,
	} {
		if c, err := loadFiles(t, nil, "c.yaml", config, "slow.yaml", door+"hook_timeout_seconds: 90"); err != nil || c.Timeout != want {
			t.Errorf("%q gives %+v, %v; want %v", config, c, err, want)
		}
	}
	if _, err := loadFiles(t, nil, "c.yaml", "policy: {rules: [a], hook_timeout_seconds: 0}"); err == nil {
		t.Error("a policy may leave no time for any check")
	}
}
