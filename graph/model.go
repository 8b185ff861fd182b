package graph

import (
	"fmt"

	"sentinel/analysts"
	"sentinel/audit"
	"sentinel/guard"
	"sentinel/internal/brakes"
	"sentinel/internal/llm"
	"sentinel/overseer"
)

// whyNoModel is empty when the audit uses a model.
func (r *run) whyNoModel() string {
	switch {
	case r.NoModel != "":
		return r.NoModel
	case r.Settings.Model == "":
		return "SENTINEL_MODEL is not set, so the audit ran on rules alone"
	case r.Settings.Offline:
		return "Sentinel is offline, so the audit ran on rules alone"
	}
	return ""
}

// connect sets up the model behind its brakes and the guard, and the overseer of its agents.
func (r *run) connect(spent audit.Usage) error {
	if r.whyNoModel() != "" {
		return nil
	}
	budget := r.Budget
	if budget == nil {
		budget = brakes.Local(r.Settings, spent.CostUSD)
	}
	client, err := llm.New(llm.Options{Settings: r.Settings.Models, Switch: r.Switch, Budget: budget, Cache: r.Answers, Mask: r.masker.Mask, Subject: r.pin.Target})
	if err != nil {
		return err
	}
	panel := overseer.Panel{Rules: overseer.Rules{Raisable: analysts.Raisable()}}
	if name := r.Settings.OverseerModel; name != "" {
		second, err := client.WithModel(name)
		if err != nil {
			return fmt.Errorf("SENTINEL_OVERSEER_MODEL: %w", err)
		}
		panel.Second = overseer.Model{Client: second}
	}
	r.overseer = panel
	policy, err := guard.ForAudit(r.Settings, client)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, policy.Close)
	r.client = client.WithGuard(policy)
	return nil
}
