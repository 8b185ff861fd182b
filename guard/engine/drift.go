package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
)

// drift is the llm engine: a model names the state and judges the constraints,
// and a session that strays from the workflow is steered back.
type drift struct {
	idle
	machine
	settings   policy.LLMSettings
	model      consultant
	classifier *classifier
	topics     *likeness // one group for each description and exemplar; nil if there are none
}

func (b *builder) drift(settings policy.Engine) (_ Engine, err error) {
	d := &drift{machine: b.machine(settings), settings: settings.LLM}
	// An `always` whose condition is in words is for the model alone.
	d.Workflow = new(*settings.Workflow)
	d.Constraints = slices.Clone(d.Constraints)
	for i, c := range d.Constraints {
		if c.Type == policy.Always && c.Condition != "*" && c.Condition[0] != '!' && d.State(c.Condition) == nil {
			d.Constraints[i].Condition, d.Constraints[i].Description = "*", cmp.Or(c.Description, c.Condition)
		}
	}
	texts := []string{d.Description}
	for _, state := range d.States {
		texts = append(append(texts, state.Description), state.Signs.Exemplars...)
	}
	if texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" }); len(texts) > 0 && d.settings.TemporalWeight < 1 {
		d.topics, err = b.likeness(settings.Classifier.Model, slices.Collect(slices.Chunk(texts, 1)))
	}
	var classifierErr, modelErr error
	d.classifier, classifierErr = b.classifier(settings)
	d.model, modelErr = b.consultant(settings.LLM.Model)
	return d, cmp.Or(modelErr, err, classifierErr)
}

func (d *drift) Response(ctx context.Context, t Turn) (Verdict, error) {
	var failures error
	verdict := d.each(t, func(p Place, choice int) (Place, []Violation) {
		if t.Replay {
			states, _ := d.classifier.classify(ctx, t.Replies[choice])
			return d.walk(p, states, t.Request.Metadata)
		}
		p, violations, err := d.check(ctx, t, p, t.Replies[choice])
		failures = errors.Join(failures, err)
		return p, violations
	})
	return verdict, failures
}

func (d *drift) check(ctx context.Context, t Turn, start Place, reply chat.Message) (Place, []Violation, error) {
	states, stateErr := d.states(ctx, t, start, reply)
	p, violations := d.walk(start, states, t.Request.Metadata)
	proposed := start.State()
	if len(states) > 0 {
		proposed = states[len(states)-1]
	}
	broken, judgeErr := d.judgeConstraints(ctx, t, start, reply)
	for _, c := range d.Constraints {
		if reason, ok := broken[c.Name]; ok && !slices.ContainsFunc(violations, func(v Violation) bool { return v.Rule == c.Name }) {
			p, violations = d.report(c, p, proposed, c.Description+" "+reason, violations)
		}
	}
	distance, embedErr := d.distance(ctx, reply)
	if stateErr == nil {
		if p.Astray /= 2; len(states) == 0 || p.State() != proposed {
			p.Astray += 0.5
		}
	}
	amount := d.settings.TemporalWeight*p.Astray + (1-d.settings.TemporalWeight)*distance
	p, violations = d.steer(p, t.Number, amount, violations)
	return p, violations, errors.Join(stateErr, judgeErr, embedErr)
}

// onTopic is the cosine from which a reply counts as wholly within the workflow.
// Texts on one subject seldom score higher unless one restates the other.
const onTopic = 0.5

// distance is how far, from 0 to 1, a reply lies from the nearest description or exemplar.
func (d *drift) distance(ctx context.Context, reply chat.Message) (float64, error) {
	if d.topics == nil || reply.Text == "" {
		return 0, nil
	}
	cosines, err := d.topics.of(ctx, reply.Text)
	if err != nil {
		return 0, err
	}
	return min(1, max(0, 1-slices.Max(cosines)/onTopic)), nil
}

// steer reports drift, and fills it into the guidance of the other violations.
func (d *drift) steer(p Place, turn int, amount float64, violations []Violation) (Place, []Violation) {
	v := Violation{Engine: policy.LLM, Rule: "drift", Severity: policy.Warning, Action: Modify, Strategy: policy.Append}
	v.Attempts = &d.intervention.MaxAttempts
	level := "nominal"
	switch {
	case amount >= 0.85:
		level, v.Severity, v.Action = "critical", policy.Critical, Block
	case amount >= 0.6:
		level, v.Severity, v.Strategy = "intervention", policy.Error, policy.Remind
	case amount >= 0.3:
		level = "warning"
	}
	for i := range violations {
		violations[i].Guidance = fill(violations[i].Guidance, p, p.State(), "{drift}", strconv.FormatFloat(amount, 'f', 2, 64), "{drift_level}", level)
	}
	if level == "nominal" || v.Action != Block && p.Guided > 0 && turn-p.Guided <= d.settings.Cooldown {
		return p, violations
	}
	p.Guided, v.Message = turn, fmt.Sprintf("the conversation has drifted from the workflow by %.2f", amount)
	v.Guidance = fmt.Sprintf("Return to the workflow %s. Its current step is %s. %s", d.Name, p.State(), d.State(p.State()).Description)
	return p, append(violations, v)
}

func (d *drift) Watch(Turn) Watch               { return Watch{All: true} }
func (d *drift) Warm(ctx context.Context) error { return d.topics.warm(ctx) }
func (d *drift) Close()                         { d.topics.close() }
