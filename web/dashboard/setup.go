package dashboard

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sentinel/ghpr"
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
	app           *service.App // nil until it has been created, and once it is gone
	appFault      string       // why a created App cannot be used
	unchecked     string       // why GitHub could not say whether it still exists
	creator       store.Creator
	installations []store.Installation
	lacking       map[string]ghpr.Lacks // by account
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
	audits, err := d.Store.Audits(v.Context(), v.Scope, store.AuditFilter{State: store.Done}, store.Page{Size: 1})
	data.audited = audits.Total > 0
	err = errors.Join(err, d.readApp(v.Context(), &data))
	return page{title: "Setup", section: "/setup", body: setupPage(data), still: true}, err
}

// readApp asks GitHub too, which tells nobody when an App is deleted.
func (d dashboard) readApp(ctx context.Context, data *setupData) error {
	app, err := d.App(ctx)
	if err != nil {
		if !errors.Is(err, service.ErrNoApp) {
			data.appFault = err.Error()
		}
		return nil
	}
	switch err := d.CheckApp(ctx, app); {
	case errors.Is(err, service.ErrAppGone):
		data.appFault = err.Error() + ". If it is gone, create another: each repository keeps its history when you install that one on it"
		return nil
	case err != nil:
		data.unchecked = err.Error()
	default:
		data.lacking = d.Lacking(ctx, app)
	}
	creator, creatorErr := d.Store.AppCreator(ctx)
	installations, err := d.Store.Installations(ctx)
	data.app, data.creator, data.installations = app, creator, installations
	return errors.Join(creatorErr, err)
}

// admins names everyone who is one.
func (s setupData) admins() string {
	admins := []string{"The token's holder"}
	if s.creator.Login != "" {
		admins = append(admins, s.creator.Login+", who created the App")
	} else {
		admins = append(admins, "the App's owner, if that is a person")
	}
	return strings.Join(append(admins, s.settings.Admins...), "; ")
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
		return errors.New("there is no model to call: set SENTINEL_MODEL, and unset SENTINEL_OFFLINE")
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
