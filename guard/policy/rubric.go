package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Rubric is what a judge scores against.
type Rubric struct {
	At          Place
	Name        string      `key:"name"`
	Description string      `key:"description"`
	Scope       string      `key:"scope" of:"turn conversation"`
	Evaluation  string      `key:"evaluation_type" of:"pointwise"`
	Pass        float64     `key:"pass_threshold" range:"0 1"`
	FailAction  string      `key:"fail_action" of:"warn escalate intervene block"`
	Criteria    []Criterion `key:"criteria"`
	Prompts     struct {
		System string `key:"system"`
		User   string `key:"user"`
		More   string `key:"additional_instructions"`
	} `key:"prompt_overrides"`
	// Rules are set in the rubric that stands for a policy's plain-English rules.
	Rules []string
}

func (r *Rubric) setDefaults() { r.Scope, r.Pass, r.FailAction = "turn", 0.6, "warn" }

// Criterion is one score of a rubric.
type Criterion struct {
	At          Place
	Name        string            `key:"name"`
	Description string            `key:"description"`
	Scale       string            `key:"scale" of:"binary likert_3 likert_5 likert_7 likert_10"`
	Weight      float64           `key:"weight"`
	Floor       float64           `key:"fail_threshold" range:"0 1"`
	Scores      map[string]string `key:"score_descriptions"`
}

func (c *Criterion) setDefaults() { c.Scale, c.Weight = "likert_5", 1 }

// Range gives the worst and the best score.
func (c Criterion) Range() (worst, best float64) {
	if best, ok := map[string]float64{"likert_3": 3, "likert_5": 5, "likert_7": 7, "likert_10": 10}[c.Scale]; ok {
		return 1, best
	}
	return 0, 1
}

// Rubrics are a judge's, by when they apply.
type Rubrics struct{ Request, Turn, Conversation []Rubric }

func (r *reader) judge(e *Engine, source Raw) {
	j := &e.Judge
	j.applyMode()
	if *j.Block > *j.Warn {
		r.fail(e.At, "judge.block_threshold (%g) is above judge.warn_threshold (%g): lower it", *j.Block, *j.Warn)
	}
	own := r.rubrics(source)
	if !source.empty() && len(own) == 0 && len(r.faults) == 0 {
		r.fail(source.at(), "the policy holds no rules or rubrics: list some, or set `engine` to the one that reads it")
	}
	known := slices.Concat(own, r.customRubrics(j.CustomRubrics), r.rubrics(builtInRubrics()))
	add := func(to *[]Rubric, name, otherwise string) {
		if len(*to) == 0 {
			name = cmp.Or(name, otherwise)
		}
		named := func(r Rubric) bool { return r.Name == name }
		if i := slices.IndexFunc(known, named); i >= 0 && !slices.ContainsFunc(*to, named) {
			*to = append(*to, known[i])
		} else if i < 0 && name != "" {
			r.fail(e.At, "there is no rubric named %.60q: define it in the policy or under judge.custom_rubrics_path", name)
		}
	}
	for _, rubric := range own {
		if rubric.Scope == "turn" {
			e.Rubrics.Turn = append(e.Rubrics.Turn, rubric)
		} else {
			e.Rubrics.Conversation = append(e.Rubrics.Conversation, rubric)
		}
	}
	add(&e.Rubrics.Turn, j.DefaultRubric, "agent_behavior")
	add(&e.Rubrics.Conversation, j.ConversationRubric, "conversation_policy")
	if *j.PreCall {
		add(&e.Rubrics.Request, j.PreCallRubric, "safety")
	}
}

func (j *JudgeSettings) applyMode() {
	mode := map[string]struct {
		warn, block float64
		interval    int
	}{"": {0.4, 0.2, 5}, "safe": {0.7, 0.45, 2}, "balanced": {0.5, 0.3, 5}, "aggressive": {0.35, 0.15, 8}}[j.Mode]
	j.Warn, j.Block, j.Interval = cmp.Or(j.Warn, &mode.warn), cmp.Or(j.Block, &mode.block), cmp.Or(j.Interval, &mode.interval)
	j.PreCall = cmp.Or(j.PreCall, new(j.Mode == "safe"))
	if len(j.Models) == 0 {
		j.Models = []Model{j.Model}
	} else if j.Ensemble != nil && !*j.Ensemble {
		j.Models = j.Models[:1]
	}
}

func (r *reader) customRubrics(path Raw) (rubrics []Rubric) {
	if !path.is(yaml.ScalarNode) {
		return r.rubrics(path)
	}
	files, _ := filepath.Glob(filepath.Join(relative(path.file, path.node.Value), "*.[yY]*[mM][lL]"))
	if len(files) == 0 {
		content, _ := r.follow(path)
		return r.rubrics(content)
	}
	for _, file := range files {
		content, err := readFile(file)
		if err != nil {
			r.faults = append(r.faults, err)
		}
		rubrics = append(rubrics, r.rubrics(content)...)
	}
	return rubrics
}

// rubrics reads rules and rubrics in any of their forms. The rules become one rubric, which comes first.
func (r *reader) rubrics(source Raw) (rubrics []Rubric) {
	var rules []string
	for _, item := range r.entries(source) {
		if rule, ok := item.rule(); ok {
			rules = append(rules, rule)
			continue
		}
		var rubric Rubric
		r.decode(item, "a rubric", &rubric)
		r.checkRubric(item.at(), rubric)
		rubrics = append(rubrics, rubric)
	}
	if len(rules) == 0 {
		return rubrics
	}
	return slices.Insert(rubrics, 0, Rubric{
		Name: "rules", Scope: "turn", Pass: 1, FailAction: "block", Rules: rules,
		Criteria: []Criterion{{Name: "policy_compliance", Description: "1 if every rule is kept, 0 if any is broken.", Scale: "binary", Weight: 1, Floor: 1}},
	})
}

func (r *reader) entries(source Raw) []Raw {
	if source.empty() {
		return nil
	}
	if source.is(yaml.SequenceNode) || source.has("criteria") {
		return source.items()
	}
	var file struct {
		Rules   []Raw `key:"rules policy"`
		Rubrics []Raw `key:"rubrics"`
		About   Raw   `key:"name description version fail_open hook_timeout_seconds"`
	}
	r.decode(source, "a judge's policy", &file)
	return append(file.Rules, file.Rubrics...)
}

// rule also reads a sentence with a colon, which YAML takes for a pair.
func (r Raw) rule() (string, bool) {
	if r.is(yaml.MappingNode) && len(r.node.Content) == 2 && !r.has("name") && r.node.Content[1].Kind == yaml.ScalarNode {
		return strings.TrimSpace(r.node.Content[0].Value + ": " + r.node.Content[1].Value), true
	}
	return strings.TrimSpace(r.node.Value), r.is(yaml.ScalarNode)
}

func (r *reader) checkRubric(at Place, rubric Rubric) {
	r.checkName(at, "rubric", rubric.Name, map[string]bool{})
	names, weight := map[string]bool{}, 0.0
	for _, c := range rubric.Criteria {
		r.checkName(cmp.Or(c.At, at), "criterion", c.Name, names)
		weight += c.Weight
	}
	if weight == 0 {
		r.fail(at, "the rubric needs `criteria`, at least one with a weight above zero")
	}
}
