package ghpr

import (
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// maxListed is how many items one of the summary's lists has.
const maxListed = 50

// summary is the check run's text, with what a reviewer must read first on top.
func (w *reviewer) summary() string {
	if w.Error != "" {
		return w.prose(w.Error)
	}
	mended := w.Since.Mended
	if w.discreet {
		mended = nil // a pull request that deletes every file would list them all
	}
	dismissed := slices.DeleteFunc(slices.Clone(w.Dismissed), func(d audit.Dismissal) bool { return w.withheld(d.Finding) })
	return fit(slices.Concat(
		section("Ignore comments that it adds", w.Since.Ignores, func(i audit.Ignore) string { return w.place(i.File, i.Line) + " " + w.code(i.Comment) }),
		[]string{w.acceptance()},
		section("Settings that it changes", w.Since.Settings, func(file string) string { return w.code(file) + ": this review used the base's" }),
		section("What it adds", w.shown(), w.listed), []string{w.remainder()},
		section("Dismissed", dismissed, func(d audit.Dismissal) string {
			return w.listed(d.Finding) + ", by " + w.code(d.By) + ": " + w.prose(d.Reason)
		}),
		section("What it mends", mended, w.listed),
		section("Changed, and out of the base's scope", w.Since.Unaudited, w.code),
		[]string{w.checks(), fmt.Sprintf("A new finding of %s severity or worse fails this check. Compared with %.12s.", w.FailsAt, w.Since.Base)},
	), maxText)
}

func section[T any](heading string, items []T, show func(T) string) []string {
	if len(items) == 0 {
		return nil
	}
	text := "### " + heading + "\n\n- " + strings.Join(convert(items[:min(len(items), maxListed)], show), "\n- ")
	if more := len(items) - maxListed; more > 0 {
		text += fmt.Sprintf("\n- and %d more", more)
	}
	return []string{text}
}

func (w *reviewer) mention() string { return "@" + strings.TrimSuffix(w.login, "[bot]") }

func (w *reviewer) acceptance() string {
	if !w.Unaccepted {
		return ""
	}
	return "**They come from outside, so this check fails until someone who may push accepts them** with the comment " + w.code(w.mention()+" review") + "."
}

func (w *reviewer) listed(f audit.Finding) string {
	text := fmt.Sprintf("**%s** %s at %s", f.Severity, w.prose(f.Title), w.place(f.File, f.Line))
	if f.ByModel {
		text += ", seen only by a model, so it fails nothing"
	}
	return text
}

func (w *reviewer) remainder() (text string) {
	if n := len(w.Findings) - len(w.shown()); n > 0 {
		text = fmt.Sprintf("Findings that only maintainers can see, on the Sentinel dashboard: %d. ", n)
	}
	if w.Doubtful > 0 && !w.discreet {
		text += fmt.Sprintf("Findings of low confidence, which fail nothing: %d.", w.Doubtful)
	}
	return text
}

// checks says what could not be checked. A model's reasons are left out, since they may speak of any code.
func (w *reviewer) checks() string {
	table := "| Check | Status | Detail |\n|---|---|---|\n"
	for _, check := range w.Checks {
		if slices.Contains(audit.CheckNames(), check.Name) || check.Status != audit.OK && !strings.HasSuffix(string(check.Name), "-agent") {
			table += fmt.Sprintf("| %s | %s | %s |\n", inert.Cell(w.code(string(check.Name))), check.Status, inert.Cell(w.prose(check.Reason)))
		}
	}
	return table
}

// comment words the findings at one place, with a fix if there is one for the lines that the comment is on.
func (w *reviewer) comment(r remark, on anchor) string {
	f, d := r[0], description{quoter: w.quoter}
	blocks := []string{d.heading(f), w.prose(f.Explanation), d.path(f)}
	blocks = append(blocks, section("Also", r[1:], w.listed)...)
	if f.ByModel {
		blocks = append(blocks, "Only a model saw this, so check that it is real.")
	}
	if f.Witness != nil {
		f.Witness = new(*f.Witness)
		f.Witness.Test = "" // a suggestion cannot add a file
	}
	blocks = append(blocks, w.witness(f.Witness), w.remedy(f, on),
		"<sub>Not a problem? Someone who may push can reply "+w.code(w.mention()+" dismiss REASON")+".</sub>")
	return w.markerOf(r, "").above(fit(blocks, maxText))
}

func (w *reviewer) remedy(f audit.Finding, on anchor) string {
	i := slices.IndexFunc(w.Changes, func(c audit.Change) bool { return slices.Contains(c.Findings, f.ID) && c.Validation.Holds() })
	// A fix that it shares with a withheld finding would show where that is.
	if i < 0 || slices.ContainsFunc(w.Findings, func(other audit.Finding) bool {
		return w.withheld(other) && slices.Contains(w.Changes[i].Findings, other.ID)
	}) {
		return w.prose(f.Advice)
	}
	change := w.Changes[i]
	text := strings.TrimSpace("**"+change.Validation.Result.Words()+":** "+w.prose(change.Title)+". "+w.prose(change.Validation.Reason)) + "\n"
	for _, step := range change.BeforeMerge {
		text += "- Before you merge: " + w.prose(step) + "\n"
	}
	if suggestion, ok := w.suggestion(change.Edits, on); ok && !change.IsSuggestion() {
		return text + "\n" + suggestion
	}
	return text + "\n" + w.block("diff", change.Diff, 6000)
}
