package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/store"
)

func reviewURL(id int64) string { return fmt.Sprint("/reviews/", id) }

func (d dashboard) reviews(v visit) (page, error) {
	filter, at, err := d.ReviewQuery(v.Request, v.Viewer)
	if err != nil {
		return page{}, err
	}
	list, err := d.Store.Reviews(v.Context(), v.Scope, filter, at)
	return page{title: "Reviews", section: "/reviews", body: reviewsPage(v, list.Items, v.paging(at, list.Total))}, err
}

func (d dashboard) review(v visit) (page, error) {
	id, _ := strconv.ParseInt(v.PathValue("id"), 10, 64)
	review, err := d.Store.Review(v.Context(), v.Scope, id)
	if err != nil {
		return page{}, err
	}
	ruling, err := d.Store.Ruling(v.Context(), v.Scope, id)
	if review.RuledOn != review.Head {
		ruling = nil
	}
	var steps []string
	if app, noApp := d.App(v.Context()); noApp == nil { // without one, nobody reads a command
		steps = toPass(review, ruling, app.Credentials.Slug)
	}
	return page{title: fmt.Sprintf("Review of %s #%d", review.Repository, review.Number), section: "/reviews", body: reviewPage(review, ruling, steps)}, err
}

func verdictLabel(r store.Review) label {
	switch {
	case r.RuledOn == r.Head && r.Passes:
		return label{"Passes", "good"}
	case r.RuledOn == r.Head:
		return label{"Fails", "bad"}
	case r.AuditState == store.Running:
		return auditLabel(r.AuditState, false)
	case r.AuditState == store.Queued:
		return label{"Waiting", "warn"}
	}
	return label{"Not reviewed", "warn"}
}

// verdictWords is the verdict on the head, or why there is none.
func verdictWords(r store.Review) string {
	switch {
	case r.RuledOn == r.Head:
		return r.Headline
	case r.AuditState != store.Queued:
		return r.AuditReason
	case r.Paused:
		return "It waits until you end the repository's pause"
	case r.OverLimit:
		return fmt.Sprintf("It comes from outside, where an author gets %d reviews an hour and all together %d", store.ReviewsPerStranger, store.ReviewsPerRepository)
	}
	return cmp.Or(r.AuditReason, "It is in the queue")
}

// toPass says what would let a pull request pass, given the name by which comments address the App.
func toPass(r store.Review, ruling *audit.Ruling, app string) (steps []string) {
	if ruling == nil || r.State != store.OfferOpen {
		return nil
	}
	if slices.ContainsFunc(ruling.Findings, ruling.Fails) {
		steps = append(steps, fmt.Sprintf("Push a fix, or comment `@%s dismiss REASON` on the pull request.", app))
	}
	if ruling.Unaccepted {
		steps = append(steps, fmt.Sprintf("Its ignore comments come from outside. Read them, and accept them with the comment `@%s review`.", app))
	}
	if ruling.Incomplete() {
		steps = append(steps, fmt.Sprintf("Mend what kept it from being checked, then push or comment `@%s review`.", app))
	}
	return steps
}

func placeOf(f audit.Finding) string { return fmt.Sprintf("%s:%d", f.File, f.Line) }

// toAdd tells the owner of an App that an earlier release created what it lacks.
func toAdd(account string, lacks ghpr.Lacks) string {
	var steps []string
	if len(lacks.Permissions) > 0 {
		steps = append(steps, "add the permission "+strings.Join(lacks.Permissions, " and "))
	}
	if len(lacks.Events) > 0 {
		steps = append(steps, "subscribe to the event "+strings.Join(lacks.Events, " and "))
	}
	return fmt.Sprintf("On the App's settings page on GitHub, under Permissions & events, %s. Then have %s accept the change. "+
		"Without members it cannot ask a team for a review; without the events, a command in a comment waits for the next poll.", strings.Join(steps, ", and "), account)
}
