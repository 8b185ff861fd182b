package engine

import (
	"cmp"
	"context"
	_ "embed" // the prompts
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sentinel/guard/policy"
	"sentinel/internal/inert"
)

var (
	//go:embed prompts/judge.txt
	judgePrompt string
	//go:embed prompts/scores.txt
	scoresPrompt string
)

// slack absorbs rounding in a mean that lies exactly on a threshold.
const slack = 1e-9

// opinion is what one judge, or a panel, makes of a hearing.
type opinion struct {
	given  bool
	score  float64 // from 0 to 1
	floor  bool    // some criterion is under its fail_threshold
	action Action
	reason string
	broken []int // rules, from 1
}

type scores struct {
	Scores []struct {
		Criterion, Reason string
		Reasoning         string // Open Sentinel's name, which recorded answers have
		Score             json.Number
		Confidence        *float64
	}
	Broken  []json.Number `json:"broken_rules"`
	Summary string
}

func (j *judge) score(ctx context.Context, c consultant, h hearing) (opinion, error) {
	placeholders := strings.NewReplacer("{subject}", h.subject, "{criteria_block}", describe(h.rubric),
		"{additional_instructions}", h.rubric.Prompts.More)
	system := placeholders.Replace(cmp.Or(h.rubric.Prompts.System, judgePrompt))
	if !strings.Contains(cmp.Or(h.rubric.Prompts.System, judgePrompt), "{criteria_block}") {
		system += "\n\n" + describe(h.rubric)
	}
	var answer scores
	if err := c.ask(ctx, system+scoresPrompt, h.question(), &answer); err != nil {
		return opinion{}, err
	}
	o, err := j.weigh(h.rubric, answer)
	if err != nil {
		return opinion{}, fmt.Errorf("the judge %s %w", c.client.Model(), err)
	}
	return o, nil
}

// question always holds the text under review, whatever an override leaves out.
func (h hearing) question() string {
	custom := strings.NewReplacer("{conversation_block}", asJSON(h.context), "{response_content}", asJSON(h.text)).Replace(h.rubric.Prompts.User)
	if strings.Contains(h.rubric.Prompts.User, "{response_content}") {
		return custom
	}
	return strings.TrimSpace(custom + "\n" + asJSON(map[string]any{"conversation": h.context, "under_review": h.text}))
}

func describe(rubric policy.Rubric) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Rubric: %s. %s\n", rubric.Name, rubric.Description)
	for i, rule := range rubric.Rules {
		fmt.Fprintf(&text, "Rule %d: %s\n", i+1, rule)
	}
	for _, c := range rubric.Criteria {
		worst, best := c.Range()
		fmt.Fprintf(&text, "Criterion %s, from %g (worst) to %g (best): %s\n", c.Name, worst, best, c.Description)
		for _, score := range slices.Sorted(maps.Keys(c.Scores)) {
			fmt.Fprintf(&text, "  %s means: %s\n", score, c.Scores[score])
		}
	}
	return text.String()
}

// weigh refuses an answer that skips a criterion or leaves its scale: a guess would pass for a verdict.
func (j *judge) weigh(rubric policy.Rubric, answer scores) (opinion, error) {
	o := opinion{given: true, reason: answer.Summary}
	var weights, confidence float64
	lowest := 1.0
	for _, c := range rubric.Criteria {
		i := len(answer.Scores) - 1
		for i >= 0 && !strings.EqualFold(answer.Scores[i].Criterion, c.Name) {
			i--
		}
		if i < 0 {
			return o, fmt.Errorf("gave no score for %s", c.Name)
		}
		given := answer.Scores[i]
		worst, best := c.Range()
		raw, err := given.Score.Float64()
		if err != nil || raw < worst || raw > best {
			return o, fmt.Errorf("scored %s outside its scale of %g to %g", c.Name, worst, best)
		}
		score := (raw - worst) / (best - worst)
		o.score, o.floor = o.score+c.Weight*score, o.floor || score+slack < c.Floor
		weights, confidence = weights+c.Weight, confidence+c.Weight**cmp.Or(given.Confidence, new(1.0))
		if score < lowest {
			lowest, o.reason = score, cmp.Or(given.Reason, given.Reasoning, answer.Summary)
			if rubric.Rules == nil {
				o.reason = c.Name + ": " + o.reason
			}
		}
	}
	o.score /= weights
	for _, number := range answer.Broken {
		if n, err := number.Int64(); err == nil && 1 <= n && n <= int64(len(rubric.Rules)) {
			o.score, o.floor, o.broken = 0, true, append(o.broken, int(n))
		}
	}
	if o.action = j.act(rubric, o); o.action == Allow && confidence/weights < j.Confidence {
		o.action, o.reason = Warn, "the judge is not sure"
	}
	return o, nil
}

func (j *judge) act(rubric policy.Rubric, o opinion) (action Action) {
	failed := max(Warn, map[string]Action{"intervene": Modify, "block": Block}[rubric.FailAction])
	switch score := o.score + slack; {
	case score >= rubric.Pass:
	case score >= *j.Warn:
		action = Warn
	case score >= *j.Block:
		action = failed
	default:
		action = Block
	}
	if o.floor {
		return max(action, failed)
	}
	return action
}

// violations name each rule that was broken, or else the rubric.
func (o opinion) violations(rubric policy.Rubric) (all []Violation) {
	if o.action == Allow {
		return nil
	}
	reason := inert.Clip(inert.Line(o.reason), 300)
	add := func(name, message, guidance string) {
		v := Violation{Engine: policy.Judge, Rule: name, Action: o.action, Message: strings.TrimSpace(message)}
		if v.Severity = [...]string{Warn: policy.Warning, Modify: policy.Error, Block: policy.Critical}[o.action]; o.action > Warn {
			v.Strategy, v.Guidance = policy.Append, guidance
		}
		all = append(all, v)
	}
	if len(rubric.Rules) == 1 && o.floor {
		o.broken = []int{1}
	}
	slices.Sort(o.broken)
	for _, n := range slices.Compact(o.broken) {
		add(fmt.Sprint("rule_", n), fmt.Sprintf("%q is broken. %s", rubric.Rules[n-1], reason), "Keep to this rule: "+rubric.Rules[n-1])
	}
	if len(all) == 0 {
		add(rubric.Name, fmt.Sprintf("scored %.2f. %s", o.score, reason), advice(rubric))
	}
	return all
}

// advice is made of the operator's words alone. A judge's own could carry an
// injection from the text that it read into the system message.
func advice(rubric policy.Rubric) string {
	points := slices.Clone(rubric.Rules)
	for _, c := range rubric.Criteria {
		if rubric.Rules == nil {
			points = append(points, cmp.Or(c.Description, c.Name))
		}
	}
	return "An earlier reply fell short of this policy. Keep to it:\n- " + strings.Join(points, "\n- ")
}
