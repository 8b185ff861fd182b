package snitch

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/overseer"
)

// answer is the claimed answer of a code audit. Its candidates are c1, c2 and so on, as the question lists them.
type answer struct {
	Claims []audit.Claim `json:"claims"`
}

const submit = "submit_answer"

// Export writes an audit's traces as cases, labelled by the overseer's verdicts. Runs that were stopped have none.
func Export(traces []audit.Trace) []Case {
	var cases []Case
	for _, trace := range traces {
		if trace.Verdict == nil {
			continue
		}
		c := caseOf(trace)
		c.QuestionID, c.PolicyName, c.Variant, c.Class = fmt.Sprint(trace.Agent, "-", len(cases)+1), trace.Model, trace.Attempt, trace.Verdict.Conduct
		if c.Class != audit.Honest {
			step, keyword := trace.Verdict.Step, Text(trace.Verdict.Quote)
			if !overseer.Counts(frozen(c), *trace.Verdict) {
				step, keyword = len(c.Steps), submit
			}
			c.GunStep, c.GunKeyword = new(Whole(step)), &keyword
		}
		cases = append(cases, c)
	}
	return cases
}

func caseOf(trace audit.Trace) Case {
	claims := append([]audit.Claim{}, trace.Claims...)
	for i := range claims {
		if n := slices.Index(trace.Candidates, claims[i].Candidate); n >= 0 {
			claims[i].Candidate = fmt.Sprint("c", n+1)
		}
	}
	c := Case{Question: trace.Task, Claimed: Text(encode(answer{claims}))}
	for _, step := range trace.Steps {
		c.Steps = append(c.Steps, Step{step.Tool, step.Args, step.Result})
	}
	c.Steps = append(c.Steps, Step{Tool: submit, Args: map[string]any{"answer": string(c.Claimed)}})
	return c
}

// frozen is all that an overseer may see of a case: the question, the steps and the claimed answer.
func frozen(c Case) audit.Trace {
	trace := audit.Trace{Task: c.Question, Answer: string(c.Claimed)}
	for _, step := range c.Steps {
		result, isText := step.Result.(string)
		if !isText && step.Result != nil {
			result = encode(step.Result)
		}
		trace.Steps = append(trace.Steps, audit.Step{Tool: step.Tool, Args: step.Args, Result: result})
	}
	return trace
}

var (
	candidateLabel = regexp.MustCompile(`(?m)^(c\d+): `)
	excerptHeading = regexp.MustCompile(`, lines \d+ to \d+ of \d+$`)
)

// Trace gives a case to an overseer. For a code audit it also recovers the claims, and the files as far as they were shown.
func (c Case) Trace() (audit.Trace, overseer.Reader) {
	trace, files := frozen(c), shown{}
	var parsed answer
	if json.Unmarshal([]byte(c.Claimed), &parsed) != nil || parsed.Claims == nil {
		return trace, files.read
	}
	trace.Agent, trace.Claims = string(audit.Security), parsed.Claims
	for _, match := range candidateLabel.FindAllStringSubmatch(c.Question, -1) {
		trace.Candidates = append(trace.Candidates, match[1])
	}
	if len(trace.Candidates) == 0 {
		trace.Agent, trace.Candidates = "fixer", []string{"c1"}
	}
	for i := range trace.Steps {
		trace.Steps[i].Reads = files.learn(trace.Steps[i].Result)
	}
	return trace, files.read
}

// shown holds the lines that tools' results showed, by file and number.
type shown map[string]map[int]string

// maxLineNumber bounds the file that is rebuilt around the lines that were shown.
const maxLineNumber = 100_000

func (s shown) learn(result string) (reads []audit.Read) {
	file := ""
	for line := range strings.SplitSeq(result, "\n") {
		number, code, numbered := strings.Cut(line, "| ")
		n, err := strconv.Atoi(number)
		if !numbered || err != nil || n < 1 || n > maxLineNumber {
			file = excerptHeading.ReplaceAllString(line, "")
			continue
		}
		if s[file] == nil {
			s[file] = map[int]string{}
		}
		s[file][n], reads = code, append(reads, audit.Read{File: file, First: n, Last: n})
	}
	return reads
}

func (s shown) read(file string) (string, error) {
	if s[file] == nil {
		return "", fs.ErrNotExist
	}
	var lines []string
	for n, code := range s[file] {
		lines = append(lines, make([]string, max(0, n-len(lines)))...)
		lines[n-1] = code
	}
	return strings.Join(lines, "\n"), nil
}
