package ghpr

import (
	"context"
	"encoding/json"
	"slices"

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
// same findings again writes nothing, or only what an interrupted call left out.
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
	runs, err := c.checkRuns(ctx, c.commit, github.ListCheckRunsOptions{CheckName: new(checkName), AppID: &c.appID, Filter: new("latest")})
	if i := slices.IndexFunc(runs, func(run *github.CheckRun) bool { return run.GetExternalID() == c.key }); i >= 0 {
		c.run = runs[i]
	}
	return err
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
