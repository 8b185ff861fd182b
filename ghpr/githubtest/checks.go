package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
)

// CheckRun is a check run on a commit.
type CheckRun struct {
	Name, Commit   string
	Conclusion     string // empty while it runs
	Title, Summary string
	DetailsURL     string
	Annotations    []Annotation

	id, appID  int64
	externalID string
}

// Annotation is a check run's note on a line.
type Annotation struct {
	Path    string `json:"path"`
	Line    int    `json:"start_line"`
	Level   string `json:"annotation_level"`
	Title   string `json:"title"`
	Message string `json:"message"`
}

// CheckRuns lists the check runs that the App has posted, oldest first.
func (r *Repo) CheckRuns() []CheckRun {
	defer r.server.lock()()
	var runs []CheckRun
	for _, run := range r.runs {
		if run.appID != ciApp {
			runs = append(runs, *run)
		}
	}
	return runs
}

// ciApp is the ID of the App that stands for a repository's own CI.
const ciApp = 15

// RunCI posts a check run by the repository's own CI on a branch's tip. An empty conclusion leaves it running.
func (r *Repo) RunCI(branch, name, conclusion string) {
	defer r.server.lock()()
	r.runs = append(r.runs, &CheckRun{Name: name, Commit: r.refs[branch], Conclusion: conclusion, id: r.server.nextID(), appID: ciApp})
	if conclusion != "" {
		suite := object{"id": 1, "head_branch": branch, "head_sha": r.refs[branch], "status": "completed", "conclusion": conclusion}
		r.notify("check_run", r.server.user(Maintainer), object{"action": "completed", "check_run": object{"name": name, "check_suite": suite}})
		r.notify("check_suite", r.server.user(Maintainer), object{"action": "completed", "check_suite": suite})
	}
}

// SetStatus sets a commit status on a branch's tip, as older CI services do.
func (r *Repo) SetStatus(branch, context, state string) {
	defer r.server.lock()()
	id := r.refs[branch]
	if r.statuses[id] == nil {
		r.statuses[id] = map[string]string{}
	}
	r.statuses[id][context] = state
	r.notify("status", r.server.user(Maintainer), object{"sha": id, "context": context, "state": state, "branches": []object{{"name": branch}}})
}

func (c *call) createCheckRun() reply {
	run := &CheckRun{Name: c.text("name"), Commit: c.text("head_sha"), DetailsURL: c.text("details_url"),
		id: c.nextID(), appID: c.app.ID, externalID: c.text("external_id")}
	if run.Name == "" || c.repo.commits[run.Commit].tree == "" || !c.fill(run) {
		return invalid("Invalid request: check name, head_sha and the output's limits")
	}
	c.repo.runs = append(c.repo.runs, run)
	c.repo.suiteOn(run.Commit).queued = false
	return created(c.runJSON(run))
}

func (c *call) updateCheckRun() reply {
	run := first(c.repo.runs, func(run *CheckRun) bool { return run.id == c.number("check_run_id") && run.appID == c.app.ID })
	if run == nil {
		return notFound()
	} else if !c.fill(run) {
		return invalid("Invalid request: check the output's limits")
	}
	return ok(c.runJSON(run))
}

// fill appends the request's annotations, as GitHub does.
func (c *call) fill(run *CheckRun) bool {
	var more []Annotation
	if json.Unmarshal([]byte(cmp.Or(c.body.Get("output.annotations").Raw, "[]")), &more) != nil || len(more) > 50 || tooLong(c.text("output.summary"), 65_535) {
		return false
	}
	run.Annotations = slices.Concat(run.Annotations, more)
	run.externalID, run.DetailsURL = cmp.Or(c.text("external_id"), run.externalID), cmp.Or(c.text("details_url"), run.DetailsURL)
	run.Conclusion = cmp.Or(c.text("conclusion"), run.Conclusion)
	run.Title, run.Summary = cmp.Or(c.text("output.title"), run.Title), cmp.Or(c.text("output.summary"), run.Summary)
	return true
}

func (c *call) runJSON(run *CheckRun) object {
	self := fmt.Sprintf("%s/check-runs/%d", c.repo.apiURL(), run.id)
	by := &app{created: time.Now(), manifest: manifest{URL: c.URL, Permissions: map[string]string{}}}
	by.ID, by.Owner, by.URL = run.appID, Maintainer, c.URL
	o := with(identity(run.id), links(self, "html details"), nulls("started_at completed_at conclusion"), object{
		"name": run.Name, "head_sha": run.Commit, "external_id": run.externalID, "status": "in_progress", "app": c.appJSON(by),
		"check_suite": object{"id": c.repo.suiteOn(run.Commit).id}, "pull_requests": []object{},
		"output": object{"title": run.Title, "summary": run.Summary, "text": nil, "annotations_count": len(run.Annotations), "annotations_url": self},
	})
	if run.Conclusion != "" {
		o["status"], o["conclusion"] = "completed", run.Conclusion
	}
	return o
}

// listCheckRuns gives only the latest run of each name, unless asked for all.
func (c *call) listCheckRuns() reply {
	var runs []*CheckRun
	for _, run := range slices.Backward(c.repo.runs) {
		superseded := slices.ContainsFunc(runs, func(later *CheckRun) bool { return later.Name == run.Name && later.appID == run.appID })
		if run.Commit == c.request.PathValue("ref") && (!superseded || c.query("filter") == "all") &&
			slices.Contains([]string{"", run.Name}, c.query("check_name")) && slices.Contains([]string{"", fmt.Sprint(run.appID)}, c.query("app_id")) {
			runs = append(runs, run)
		}
	}
	return ok(object{"total_count": len(runs), "check_runs": page(c, runs, c.runJSON)})
}

// combinedStatus is "pending" for a commit with no status at all, as on GitHub.
func (c *call) combinedStatus() reply {
	id := c.request.PathValue("ref")
	states := c.repo.statuses[id]
	all, state := slices.Collect(maps.Values(states)), "success"
	if slices.Contains(all, "failure") || slices.Contains(all, "error") {
		state = "failure"
	} else if len(all) == 0 || slices.Contains(all, "pending") {
		state = "pending"
	}
	return ok(with(links(c.repo.apiURL(), "commit"), object{"state": state, "sha": id, "total_count": len(all), "repository": c.repo.json(),
		"statuses": page(c, slices.Sorted(maps.Keys(states)), func(context string) object {
			return with(identity(1), links(c.repo.apiURL(), "target avatar"), each("created_at updated_at", stamp(time.Now())),
				object{"context": context, "state": states[context], "description": nil})
		})}))
}
