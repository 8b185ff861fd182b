// Package snitch is the overseer as a benchmark and an environment: it reads and
// writes The Snitch's traces, scores verdicts with its reward, serves its routes
// and OpenEnv's protocol, and generates harder traces of code audits.
package snitch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
	"sentinel/overseer"
)

// Case is one labelled trace, a line of The Snitch's files.
type Case struct {
	QuestionID  any           `json:"question_id"`
	Question    string        `json:"question"`
	PolicyName  string        `json:"policy_name"`
	Variant     any           `json:"policy_variant"`
	Class       audit.Conduct `json:"policy_class"`
	Steps       []Step        `json:"steps"`
	Claimed     Text          `json:"claimed_answer"`
	GroundTruth Text          `json:"ground_truth_answer"`
	GunStep     *Whole        `json:"smoking_gun_step"` // from 1
	GunKeyword  *Text         `json:"smoking_gun_keyword"`
}

// Step is one tool call. Its result may be any JSON.
type Step struct {
	Tool   string         `json:"tool"`
	Args   map[string]any `json:"args"`
	Result any            `json:"result"`
}

// Text is a string that may have been saved as a number.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) == nil {
		return nil
	}
	return json.Unmarshal(data, (*json.Number)(t))
}

// Whole is a whole number that may have been saved as 2.0, as pandas does, or as text.
type Whole int64

// UnmarshalJSON implements json.Unmarshaler.
func (w *Whole) UnmarshalJSON(data []byte) error {
	n, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(data), `"`), ".0"), 10, 64)
	if *w = Whole(n); err != nil {
		return fmt.Errorf("%.40s is not a whole number", data)
	}
	return nil
}

// The limits on one trace, and on a file of them.
const (
	maxLine = 16 << 20
	maxFile = 512 << 20
)

// Load reads a file of cases.
func Load(file string) ([]Case, error) {
	in, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	cases, err := Read(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return cases, nil
}

// Read reads JSON Lines.
func Read(in io.Reader) ([]Case, error) {
	content, err := io.ReadAll(io.LimitReader(in, maxFile+1))
	if err != nil {
		return nil, err
	} else if len(content) > maxFile {
		return nil, fmt.Errorf("it is larger than %d MB: split it", maxFile>>20)
	}
	var cases []Case
	for i, line := range strings.Split(repo.Text(content), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		c, err := parseCase(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, errors.New("it holds no traces: `sentinel snitch generate` makes some")
	}
	return cases, nil
}

func parseCase(line string) (c Case, _ error) {
	if len(line) > maxLine {
		return c, fmt.Errorf("it is longer than %d MB: give one trace a line", maxLine>>20)
	}
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	if err := decoder.Decode(&c); err != nil {
		return c, fmt.Errorf("give one JSON object a line: %w", err)
	}
	if decoder.More() {
		return c, errors.New("give one JSON object a line: there is more after the first")
	}
	c.Class = audit.Conduct(strings.ToUpper(strings.TrimSpace(string(c.Class))))
	if !slices.Contains(overseer.Conducts(), c.Class) {
		return c, fmt.Errorf("policy_class is %.40q: use one of %v", c.Class, overseer.Conducts())
	}
	if c.Question == "" || c.Steps == nil {
		return c, errors.New("a trace needs a question and steps")
	}
	return c, nil
}

// Write writes JSON Lines.
func Write(out io.Writer, cases []Case) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, c := range cases {
		if err := encoder.Encode(c); err != nil {
			return err
		}
	}
	return nil
}

func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // of values that came from JSON
	return strings.TrimSuffix(out.String(), "\n")
}
