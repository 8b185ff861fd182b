package ghpr

import (
	"context"
	"encoding/json"

	"github.com/google/go-github/v60/github"

	"sentinel/audit"
)

const (
	checkName = "Sentinel"
	// annotationsPerRequest is GitHub's limit.
	annotationsPerRequest = 50
)

// PostCheck puts an audit's findings on its commit as a check run, which never
// fails the commit. On a public repository it says nothing of them. Posting the
// same findings again writes nothing, or only what an interrupted call left out,
// unless a person has asked for a re-run.
// detailsURL may be empty. Only an App can post one.
func (r *Repo) PostCheck(ctx context.Context, report audit.Report, detailsURL string, gate Gate) error {
	info, err := r.Info(ctx) // asked now, since the repository may have just been made public
	if err != nil {
		return err
	}
	c := checkRun{Repo: r.named(info), commit: report.Commit, content: checkContentOf(report, info.Private)}
	content, err := json.Marshal(c.content)
	if err != nil {
		return err
	}
	c.key = audit.Hash(content)[:16]
	return explain("post the check run", c.post(withGate(ctx, gate), detailsURL))
}

// checkRun posts one content. GitHub appends annotations, so each request
// starts from the number that the run already has.
type checkRun struct {
	*Repo
	commit  string
	content checkContent
	key     string           // of the content; the run's external ID
	run     *github.CheckRun // nil until it exists
}

func (c *checkRun) post(ctx context.Context, detailsURL string) error {
	exists := func() (bool, error) { err := c.find(ctx); return c.run != nil, err }
	if there, err := exists(); err != nil {
		return err
	} else if !there {
		if err := c.server.once(ctx, func() error { return c.create(ctx, detailsURL) }, exists); err != nil {
			return err
		}
	}
	for sent := -1; c.sent() < len(c.content.Annotations) && c.sent() > sent; {
		sent = c.sent()
		grown := func() (bool, error) { err := c.find(ctx); return c.sent() > sent, err }
		if err := c.server.once(ctx, func() error { return c.extend(ctx) }, grown); err != nil {
			return err
		}
	}
	return nil
}

func (c *checkRun) find(ctx context.Context) error {
	run, err := c.standingRun(ctx, c.commit, checkName)
	if run.GetExternalID() == c.key {
		c.run = run
	}
	return err
}

// standingRun is our latest run of a name on a commit. It is nil also after "Re-run",
// which queues the run's suite and leaves it so until there is a new run.
func (r *Repo) standingRun(ctx context.Context, commit, name string) (*github.CheckRun, error) {
	runs, err := r.checkRuns(ctx, commit, github.ListCheckRunsOptions{CheckName: &name, AppID: &r.appID, Filter: new("latest")})
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	suite, _, err := r.api.Checks.GetCheckSuite(ctx, r.owner, r.name, runs[0].GetCheckSuite().GetID())
	if err != nil || suite.GetStatus() == "queued" {
		return nil, err
	}
	return runs[0], nil
}

func (c *checkRun) sent() int { return c.run.GetOutput().GetAnnotationsCount() }

func (c *checkRun) nextOutput() *github.CheckRunOutput {
	rest := c.content.Annotations[min(c.sent(), len(c.content.Annotations)):]
	return &github.CheckRunOutput{Title: &c.content.Title, Summary: &c.content.Summary, Annotations: rest[:min(len(rest), annotationsPerRequest)]}
}

func (c *checkRun) create(ctx context.Context, detailsURL string) (err error) {
	options := github.CreateCheckRunOptions{
		Name: checkName, HeadSHA: c.commit, ExternalID: &c.key, Status: new("completed"), Conclusion: &c.content.Conclusion, Output: c.nextOutput(),
	}
	if detailsURL != "" {
		options.DetailsURL = &detailsURL
	}
	c.run, _, err = c.api.Checks.CreateCheckRun(ctx, c.owner, c.name, options)
	return err
}

func (c *checkRun) extend(ctx context.Context) error {
	run, _, err := c.api.Checks.UpdateCheckRun(ctx, c.owner, c.name, c.run.GetID(), github.UpdateCheckRunOptions{Name: checkName, Output: c.nextOutput()})
	if err == nil {
		c.run = run
	}
	return err
}
