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
	"sentinel/internal/store"
	"sentinel/service"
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
	text = service.NameSettings(text)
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

func cause(a store.Audit) string {
	switch a.Trigger {
	case store.Installed:
		return "App installed"
	case store.Pushed:
		return "Push"
	case store.Reviewed:
		return "Review for " + a.RequestedBy
	case store.Scheduled:
		return "Schedule"
	case store.Allowed:
		return "Mode changed by " + a.RequestedBy
	case store.Released:
		return "Fix released by " + a.RequestedBy
	}
	return "Started by " + a.RequestedBy
}

// retry says how often a waiting audit has failed, and when it goes on.
func retry(a store.Audit) string {
	tries := ""
	if a.Setbacks > 0 {
		tries = fmt.Sprintf("Try %d of %d failed. ", a.Setbacks, store.MaxSetbacks)
	}
	switch wait := time.Until(a.NotBefore); {
	case a.State == store.Running:
		return tries + "It is being tried again now."
	case wait > 0:
		return tries + "The next try is in " + span(wait) + "."
	}
	return tries + "It will go on by itself."
}

func shortCommit(commit string) string { return commit[:min(len(commit), 7)] }
