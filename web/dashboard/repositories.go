package dashboard

import (
	"cmp"
	"errors"
	"strings"

	"sentinel/internal/store"
	"sentinel/web"
)

func (d dashboard) repositories(v visit) (page, error) {
	at, err := web.PageOf(v.Request)
	if err != nil {
		return page{}, err
	}
	list, err := d.Store.Summaries(v.Context(), v.Scope, store.SummaryFilter{Text: strings.TrimSpace(v.param("q"))}, at)
	return page{title: "Repositories", section: "/repositories", body: repositoriesPage(v, list.Items, v.paging(at, list.Total))}, err
}

type repositoryData struct {
	store.Summary
	gitHubURL string
	open      []store.Point
	audits    store.List[store.Audit]
	history   []store.Entry
	paging    paging // of the history
}

func (d dashboard) repository(v visit) (page, error) {
	ctx := v.Context()
	at, err := web.PageOf(v.Request)
	if err != nil {
		return page{}, err
	}
	r, err := d.Store.Repository(ctx, v.Scope, v.id())
	if err != nil {
		return page{}, err
	}
	at.Size = cmp.Or(at.Size, 20)
	summary, summaryErr := d.Store.Summaries(ctx, v.Scope, store.SummaryFilter{RepositoryID: r.ID}, store.Page{})
	open, openErr := d.Store.OpenByDay(ctx, v.Scope, r.ID, trendDays)
	audits, auditsErr := d.Store.Audits(ctx, v.Scope, store.AuditFilter{RepositoryID: r.ID}, store.Page{Size: 8})
	history, historyErr := d.Store.Chronicle(ctx, v.Scope, r.ID, at)
	if err := errors.Join(summaryErr, openErr, auditsErr, historyErr); err != nil || len(summary.Items) == 0 {
		return page{}, cmp.Or(err, store.ErrNotFound)
	}
	data := repositoryData{summary.Items[0], d.Settings.GitHubURL + "/" + r.Name, open, audits, history.Items, v.paging(at, history.Total)}
	return page{title: r.Name, section: "/repositories", body: repositoryPage(v, data), charts: true}, nil
}

func (d dashboard) pullRequests(v visit) (page, error) {
	repository, state, at, err := d.PullQuery(v.Request, v.Viewer)
	if err != nil {
		return page{}, err
	}
	list, err := d.Store.PullRequests(v.Context(), v.Scope, repository, state, at)
	return page{title: "Pull requests", section: "/pull-requests", body: pullsPage(v, list.Items, v.paging(at, list.Total))}, err
}
