package dashboard

import (
	"context"
	"errors"
	"slices"
	"time"

	"sentinel/internal/config"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
	"sentinel/internal/mask"
	"sentinel/internal/store"
	"sentinel/service"
	"sentinel/web"
)

type setupData struct {
	settings      config.Settings
	app           *service.App // nil until it has been created
	appFault      string       // why a created App cannot be used
	installations []store.Installation
	audited       bool
	webhooks      bool
	model         label // the result of a test call, if one was just made
}

func (s setupData) installed() bool {
	return slices.ContainsFunc(s.installations, func(i store.Installation) bool { return i.Allowed && !i.Suspended })
}

func (d dashboard) setup(v visit) (page, error) { return d.checklist(v, label{}) }

func (d dashboard) checklist(v visit, model label) (page, error) {
	if !v.Admin {
		return page{}, service.ErrForbidden
	}
	data := setupData{settings: d.Settings, webhooks: d.GetsWebhooks(), model: model}
	var err error
	if data.installations, err = d.Store.Installations(v.Context()); err != nil {
		return page{}, err
	}
	if data.app, err = d.App(v.Context()); err != nil && !errors.Is(err, service.ErrNoApp) {
		data.appFault = err.Error()
	}
	audits, err := d.Store.Audits(v.Context(), v.Scope, store.AuditFilter{}, store.Page{Size: 1})
	data.audited = audits.Total > 0
	return page{title: "Setup", section: "/setup", body: setupPage(data)}, err
}

func (d dashboard) checkModel(v visit) (page, error) {
	if !v.Admin {
		return page{}, service.ErrForbidden
	}
	if err := d.callModel(v.Context()); err != nil {
		return d.checklist(v, label{sentence("the check failed: " + inert.Clip(mask.New(d.Settings.Secrets()...).Mask(err.Error()), 500)), "bad"})
	}
	return d.checklist(v, label{"The model answered.", "good"})
}

// callModel makes one small call, behind the kill switch and within the day's cap.
func (d dashboard) callModel(ctx context.Context) error {
	if d.Settings.Model == "" || d.Settings.Offline {
		return errors.New("there is no model to call: set SENTINEL_MODEL, and run without --offline")
	}
	settings := d.Settings.Models
	settings.FallbackModel = "" // it would hide a fault in the first
	client, err := llm.New(llm.Options{Settings: settings, Switch: d.Service, Budget: d.Store.Budget(store.Caps{Day: settings.MaxDailyCost})})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 45*time.Second)
	defer cancel()
	_, err = client.Chat(ctx, llm.Request{MaxTokens: 256, Messages: []llm.Message{{Role: llm.User, Content: "Answer with the word OK."}}})
	return err
}

func (d dashboard) activity(v visit) (page, error) {
	at, err := web.PageOf(v.Request)
	if err != nil {
		return page{}, err
	}
	actions, err := d.Store.Actions(v.Context(), v.Scope, 0, at)
	return page{title: "Activity", section: "/activity", body: activityPage(actions.Items, v.paging(at, actions.Total))}, err
}
