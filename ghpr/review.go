package ghpr

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/google/go-github/v60/github"

	"sentinel/audit"
	"sentinel/internal/track"
)

// Review is all that is said to a pull request about one of its commits.
type Review struct {
	audit.Ruling
	Number int
	Base   string
	Diff   Diff
	Look   track.Look // tells what became of the findings in earlier comments
	// Planned has, by finding ID, the edits that its fix is expected to make, so
	// that its comment can span them. GitHub cannot move a comment later.
	Planned map[string][]audit.Edit
	// Changes are the fixes, once Final is set. Until then a comment that is still right is left as it is.
	Changes []audit.Change
	Final   bool

	// OnDefault has the IDs of findings that the default branch has too.
	OnDefault  map[string]bool
	Disclose   bool // such findings may be shown, though the repository is public
	CheckOnly  bool
	DetailsURL string
}

// PostReview brings a pull request's check run and comments in line with a review, the check run first.
// Posting it again writes nothing, or only what an interrupted call left out. It never approves.
func (r *Repo) PostReview(ctx context.Context, review Review, gate Gate) error {
	info, err := r.Info(ctx) // asked now, since the repository may have just been made public
	if err != nil {
		return err
	}
	w := &reviewer{Repo: r.named(info), Review: review, quoter: quoter{review.Look.Mask}, discreet: !info.Private && !review.Disclose}
	if w.login, err = r.login(ctx); err != nil {
		return err
	}
	ctx = withGate(ctx, gate)
	if err := w.postVerdict(ctx, verdictName(review.Base, info.DefaultBranch)); err != nil || review.CheckOnly {
		return explain("post the review's check run", err)
	}
	return explain("post the review's comments", w.postComments(ctx))
}

// reviewer posts one review.
type reviewer struct {
	*Repo
	Review
	quoter
	login    string
	discreet bool // nothing may be told of the code that the repository already has
}

// withheld reports whether showing a finding would tell the public of a weakness that is already merged.
// A model's may be one, since it reads whole functions.
func (w *reviewer) withheld(f audit.Finding) bool {
	return w.discreet && f.Analyst == audit.Security && f.Facts.Advisory == nil && (f.Addition != nil || f.ByModel || w.OnDefault[f.ID])
}

func (w *reviewer) shown() []audit.Finding {
	return slices.DeleteFunc(slices.Clone(w.Findings), w.withheld)
}

// verdictName names the base, since a check run belongs to a commit: a pull
// request of the same commit into a laxer branch must not answer for this one.
func verdictName(base, defaultBranch string) string {
	if base == defaultBranch {
		return "Sentinel review"
	}
	return "Sentinel review (" + base + ")"
}

// postVerdict has no neutral conclusion, which a branch rule would take for a pass.
func (w *reviewer) postVerdict(ctx context.Context, name string) error {
	conclusion := map[bool]string{true: "success", false: "failure"}[w.Passes()]
	output := &github.CheckRunOutput{Title: new(w.Headline()), Summary: new(w.summary())}
	content, err := json.Marshal([]any{conclusion, output})
	if err != nil {
		return err
	}
	key := audit.Hash(content)[:16]
	var details *string
	if w.DetailsURL != "" {
		details = &w.DetailsURL
	}
	var run *github.CheckRun
	posted := func() (_ bool, err error) {
		run, err = w.standingRun(ctx, w.Commit, name)
		return run.GetExternalID() == key, err
	}
	if there, err := posted(); there || err != nil {
		return err
	}
	return w.server.once(ctx, func() (err error) {
		if run != nil {
			_, _, err = w.api.Checks.UpdateCheckRun(ctx, w.owner, w.name, run.GetID(), github.UpdateCheckRunOptions{
				Name: name, ExternalID: &key, DetailsURL: details, Conclusion: &conclusion, Output: output})
			return err
		}
		_, _, err = w.api.Checks.CreateCheckRun(ctx, w.owner, w.name, github.CreateCheckRunOptions{
			Name: name, HeadSHA: w.Commit, ExternalID: &key, DetailsURL: details, Status: new("completed"), Conclusion: &conclusion, Output: output})
		return err
	}, posted)
}
