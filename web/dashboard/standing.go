package dashboard

import (
	"fmt"
	"net/url"
	"strings"

	"sentinel/audit"
	"sentinel/internal/store"
)

// standingLabel says in a word or two where a finding stands.
func standingLabel(f store.Finding) label {
	switch f.Standing {
	case store.InPR, store.Refused, store.Merged:
		pr := pullLabel(f.PRState)
		return label{fmt.Sprintf("#%d %s", f.PullRequest, strings.ToLower(pr.text)), pr.tone}
	case store.Overlaps:
		return label{fmt.Sprintf("Waits for #%d", f.Awaits), "idle"}
	case store.PatchOnly:
		return resultLabel(f.Fix)
	}
	return map[store.Standing]label{
		store.Silenced: {"Silenced", "warn"}, store.Fixed: {"Fixed", "good"}, store.Dismissed: {"Dismissed", "idle"},
		store.Disputed: {"Disputed", "idle"}, store.Doubted: {"Not counted", "idle"}, store.Held: {"Fix held", "warn"},
		store.NoFix: {"No fix", "idle"}, store.Suggested: suggestedLabel(), store.Blocked: {"No PR possible", "warn"},
		store.OtherPR: {"In another's PR", "open"}, store.Archived: {"Archived", "idle"}, store.Paused: {"Paused", "idle"},
		store.ReportOnly: {"Report only", "idle"}, store.SharesHold: {"Waits for a release", "warn"}, store.Capped: {"Waits its turn", "idle"},
		store.Auditing: {"In an audit", "busy"}, store.Pending: {"Waits for an audit", "idle"},
	}[f.Standing]
}

func suggestedLabel() label { return label{"Suggested diff", "idle"} }

// control is a button that calls the API, one that opens a dialog, or a link.
type control struct {
	text            string
	api, body, done string
	dialog          string
	href            string
	download        bool
}

// nextStep says where a finding stands, and gives the control that its words name. Any open finding can also be dismissed.
func (f findingData) nextStep(r store.Repository) (string, control) {
	record, auditNow := f.record, control{text: "Audit now", api: "POST /api/audits", body: body("repo", r.Name)}
	switch record.Standing {
	case store.Silenced:
		return "The code is still there, but an ignore comment has silenced this.", control{}
	case store.Fixed:
		return "The latest audit no longer finds this.", control{}
	case store.Dismissed:
		return "It gets no new pull request unless you reopen it." + stillOpen(record.Finding),
			control{text: "Reopen", api: "POST /api/findings/reopen", body: numbers(record.ID), done: "Reopened."}
	case store.InPR:
		return "Review the pull request. Sentinel never merges.", control{text: "Review the pull request", href: f.pull.URL}
	case store.Refused:
		return "A person closed its pull request, so it gets no other. To take the fix after all, reopen it on GitHub.",
			control{text: "Reopen it on GitHub", href: f.pull.URL}
	case store.Merged:
		return "Its fix is merged. The next audit checks that the finding is gone; you can audit now.", auditNow
	case store.Disputed:
		return "It gets no pull request while the model disputes it. Fix it by hand, or dismiss it.", control{}
	case store.Doubted:
		return "It is below this repository's `min_confidence`, so it gets no fix. Fix it by hand, or dismiss it.", control{}
	case store.Held:
		return "A pull request would show this weakness to everyone, so it waits until you release the fix.",
			control{text: "Release the fix", dialog: "release", body: numbers(record.ID)}
	case store.NoFix, store.Blocked:
		return sentence(f.Outcome) + " Fix it by hand, or dismiss it.", control{}
	case store.Suggested:
		return "Only you can tell whether the suggested diff is right, so it gets no pull request. Apply it by hand, or dismiss it.", control{}
	case store.Auditing:
		return f.released() + "An audit that takes it up is queued or running: follow the audit.",
			control{text: "Follow the audit", href: link("/audits", "repo", r.Name)}
	case store.Pending:
		return f.released() + "The next audit takes it up; you can audit now.", auditNow
	}
	words, action := f.obstacle(r)
	return f.released() + words, action
}

// obstacle is nextStep where something other than the finding keeps its fix from a PR.
func (f findingData) obstacle(r store.Repository) (string, control) {
	mode := func(text, name string) control {
		return control{text: text, api: "PATCH /api" + repositoryURL(r.ID), body: body(name, false), done: "Saved."}
	}
	awaited := control{text: fmt.Sprint("Review #", f.record.Awaits), href: fmt.Sprint(f.gitHubURL, "/pull/", f.record.Awaits)}
	switch f.record.Standing {
	case store.PatchOnly:
		if r.Local {
			return "A folder gets no pull requests: download the patch.", f.patch()
		}
		return "Without the App it gets no pull request: download the patch, or have the App installed here.", f.patch()
	case store.Archived:
		return "The repository is archived, so it takes no pull request until you unarchive it on GitHub.", control{text: "Unarchive it on GitHub", href: f.gitHubURL}
	case store.Paused:
		return "The repository is paused, so no pull request opens until you end the pause.", mode("End the pause", "paused")
	case store.ReportOnly:
		return "The repository is set to report only, so none opens until you allow pull requests.", mode("Allow pull requests", "report_only")
	case store.OtherPR:
		return fmt.Sprintf("Someone else's pull request makes this bump: review #%d.", f.record.Awaits), awaited
	case store.Overlaps:
		return fmt.Sprintf("An open pull request changes the same code or pin. Review #%d; this fix follows once it is merged or closed.", f.record.Awaits), awaited
	case store.SharesHold:
		return "Its fix also mends a finding that is still held: see the held fixes.",
			control{text: "See the held fixes", href: link("/findings", "repo", r.Name, "held", "true")}
	}
	return "Other fixes fill the limits on open and daily pull requests. See the other findings, and release, merge or close their fixes.",
		control{text: "See the other findings", href: link("/findings", "repo", r.Name)}
}

func (f findingData) released() string {
	if f.record.ReleasedBy == "" {
		return ""
	}
	return "Released by " + f.record.ReleasedBy + ". "
}

func stillOpen(f store.Finding) string {
	if f.PRState != audit.PROpen {
		return ""
	}
	return fmt.Sprintf(" #%d stays open until someone closes it on GitHub.", f.PullRequest)
}

// patch downloads the finding's change. It has no text if there is none to apply.
func (f findingData) patch() control {
	if f.change == nil || !f.change.Validation.Holds() || f.patchAudit == "" {
		return control{}
	}
	return control{text: "Download the patch", href: "/api" + auditURL(f.patchAudit) + "/patches/" + url.PathEscape(f.change.ID), download: true}
}
