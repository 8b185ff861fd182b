package ghpr

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v60/github"
)

// decorate adds labels and asks for reviews. GitHub's failure to do so is only a
// warning, and the next audit tries again. What it rejects as invalid, such as a
// reviewer who is no collaborator, is struck from the marker and not tried again.
func (w *writer) decorate(ctx context.Context, number int, labels, reviewers []string) (added bool, err error) {
	d := decoration{writer: w, number: number}
	badLabels, err := d.add("add the label", labels, func(names []string) error {
		// go-github would send a bare list, which GitHub's description no longer has.
		request, err := w.api.NewRequest(http.MethodPost, fmt.Sprintf("repos/%s/%s/issues/%d/labels", w.owner, w.name, number), fields{"labels": names})
		if err == nil {
			_, err = w.api.Do(ctx, request, nil)
		}
		return err
	})
	if err != nil {
		return d.added, err
	}
	badReviewers, err := d.add("ask for a review by", reviewers, func(names []string) error {
		_, _, err := w.api.PullRequests.RequestReviewers(ctx, w.owner, w.name, number, reviewRequest(names))
		return err
	})
	if err != nil || len(badLabels)+len(badReviewers) == 0 {
		return d.added, err
	}
	pull, _, err := w.api.PullRequests.Get(ctx, w.owner, w.name, number)
	if marker, text := cutMarker(pull.GetBody()); len(marker.Findings) > 0 {
		marker.Labels, marker.Reviewers = without(marker.Labels, badLabels), without(marker.Reviewers, badReviewers)
		err = w.edit(ctx, number, &github.PullRequest{Body: new(marker.above(text))})
	}
	return d.added, err
}

type decoration struct {
	*writer
	number int
	added  bool
}

// add sends names together, and singly if one of them spoils the request. It returns the invalid ones.
func (d *decoration) add(doing string, names []string, send func([]string) error) (invalid []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	err = send(names)
	unanswered := errors.Is(err, ErrUnavailable)
	spoilt := status(err) == http.StatusUnprocessableEntity
	switch {
	case status(err) == 0 && !unanswered:
		d.added = d.added || err == nil
		return nil, err
	case spoilt && len(names) > 1:
		for _, name := range names {
			bad, err := d.add(doing, []string{name}, send)
			if invalid = append(invalid, bad...); err != nil {
				return nil, err
			}
		}
		return invalid, nil
	case spoilt && strings.Contains(said(err), "Could not resolve to a node"): // the team exists, and this token cannot see it
		err = errors.New("the App needs the organisation's permission `members: read`, and a token the scope `read:org`")
	case spoilt:
		invalid = names
	}
	d.warnings = append(d.warnings, explain(fmt.Sprintf("PR #%d: could not %s %s", d.number, doing, strings.Join(names, ", ")), err).Error())
	return invalid, nil
}

func reviewRequest(names []string) github.ReviewersRequest {
	var request github.ReviewersRequest
	for _, name := range names {
		if _, team, ok := strings.Cut(name, "/"); ok {
			request.TeamReviewers = append(request.TeamReviewers, team)
		} else {
			request.Reviewers = append(request.Reviewers, name)
		}
	}
	return request
}
