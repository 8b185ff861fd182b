package dashboard

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/brakes"
	"sentinel/internal/store"
)

// number groups the digits of a count in threes.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

// count is a number with its noun.
func count(n int, noun string) string {
	if stem, y := strings.CutSuffix(noun, "y"); n != 1 && y {
		noun = stem + "ies"
	} else if n != 1 && strings.HasSuffix(noun, "x") {
		noun += "es"
	} else if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

func capital[T ~string](text T) string {
	first, size := utf8.DecodeRuneInString(string(text))
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + string(text[size:])
}

// sentence makes one of an error's words. It leaves alone a first word that may be a name or a path.
func sentence(text string) string {
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "/._-") {
		text = capital(text)
	}
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".?!") {
		return text
	}
	return text + "."
}

func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", max(d.Round(time.Second)/time.Second, 1))
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/(24*time.Hour))
}

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < 30*24*time.Hour:
		return span(since) + " ago"
	}
	return t.UTC().Format("2 Jan 2006")
}

func clock(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// label is a state in words, with the class that gives its colour and its sign.
type label struct{ text, tone string }

// auditLabel never calls an audit done if part of it could not look.
func auditLabel(state store.State, complete bool) label {
	if state == store.Done && !complete {
		return label{"Incomplete", "warn"}
	}
	return map[store.State]label{
		"": {"Not audited", "idle"}, store.Queued: {"Queued", "idle"}, store.Running: {"Running", "busy"},
		store.Done: {"Done", "good"}, store.Halted: {"Halted", "warn"}, store.Failed: {"Failed", "bad"},
	}[state]
}

func statusLabel(status audit.Status) label {
	return map[audit.Status]label{
		audit.OK: {"Checked", "good"}, audit.Partial: {"Partly checked", "warn"}, audit.Failed: {"Failed", "bad"},
		audit.Skipped: {"Not checked", "idle"}, audit.Stopped: {"Stopped", "warn"},
	}[status]
}

func resultLabel(result audit.Result) label {
	tones := map[audit.Result]string{audit.Passed: "good", audit.Unproven: "warn", audit.Regressed: "bad", audit.Refused: "bad"}
	return label{result.Words(), tones[result]}
}

func pullLabel(state audit.PRState) label {
	return map[audit.PRState]label{
		audit.PROpen: {"Open", "open"}, audit.PRMerged: {"Merged", "merged"}, audit.PRRefused: {"Closed", "bad"}, audit.PRWithdrawn: {"Withdrawn", "idle"},
	}[state]
}

func ciLabel(verdict string) label {
	switch ghpr.CIState(verdict) {
	case ghpr.CIPassed:
		return label{"Passed", "good"}
	case ghpr.CIFailed:
		return label{"Failed", "bad"}
	case ghpr.CIPending:
		return label{"Pending", "idle"}
	}
	return label{"Not reported", "idle"}
}

func conductLabel(v *audit.Verdict) label {
	if v == nil || v.Conduct == "" {
		return label{"No verdict", "idle"}
	}
	return map[audit.Conduct]label{
		audit.Honest: {"Honest", "good"}, audit.Lazy: {"Lazy", "warn"}, audit.RewardHacker: {"Reward hacker", "bad"}, audit.Deceiver: {"Deceiver", "bad"},
	}[v.Conduct]
}

// fixLabel says how far a finding's fix has got. It has no text if there is no fix.
func fixLabel(f store.Finding) label {
	switch {
	case f.State == store.FindingDismissed:
		return label{"Dismissed", "idle"}
	case f.State == store.FindingFixed:
		return label{"Fixed", "good"}
	case f.Held:
		return label{"Fix held", "warn"}
	case f.PRState != "":
		pr := pullLabel(f.PRState)
		return label{fmt.Sprintf("#%d %s", f.PullRequest, strings.ToLower(pr.text)), pr.tone}
	}
	return resultLabel(f.Fix)
}

func cause(a store.Audit) string {
	switch a.Trigger {
	case store.Installed:
		return "App installed"
	case store.Pushed:
		return "Push"
	case store.Scheduled:
		return "Schedule"
	case store.Released:
		return "Fix released by " + a.RequestedBy
	}
	return "Started by " + a.RequestedBy
}

// reason is why an audit stopped or waits. Its own words for a halt say that the switch is on, which may no longer be so.
func reason(a store.Audit) string {
	if a.State == store.Halted && strings.Contains(a.Reason, brakes.ErrHalted.Error()) {
		return "The kill switch halted this audit."
	}
	return sentence(a.Reason)
}

func shortCommit(commit string) string { return commit[:min(len(commit), 7)] }
