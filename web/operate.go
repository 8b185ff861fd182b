package web

import (
	"sentinel/internal/store"
	"sentinel/service"
)

func (s *Server) readSwitch(c call) (any, error) { return s.Store.Switch(c.Context()) }

func (s *Server) setSwitch(c call) (any, error) {
	const example = `{"active": true}`
	var body struct{ Active *bool }
	if err := c.read(&body, example); err != nil {
		return nil, err
	}
	if body.Active == nil {
		return nil, badRequest("the body must be JSON such as %s", example)
	}
	return s.SetSwitch(c.Context(), c.viewer, *body.Active)
}

func (s *Server) status(c call) (any, error) {
	if !c.viewer.Admin {
		return nil, service.ErrForbidden
	}
	load, err := s.Store.Load(c.Context())
	if err != nil {
		return nil, err
	}
	spent, err := s.Store.SpentToday(c.Context())
	return struct {
		store.Load
		Version  string  `json:"version"`
		Model    string  `json:"model"`
		SpentUSD float64 `json:"spent_today_usd"`
		CapUSD   float64 `json:"daily_cap_usd"`
	}{load, s.version, s.Settings.Model, spent, s.Settings.MaxDailyCost}, err
}

func (s *Server) listActions(c call) (any, error) {
	q := &query{call: c}
	repository, page := s.repository(q), q.page()
	if q.err != nil {
		return nil, q.err
	}
	return s.Store.Actions(c.Context(), c.viewer.Scope, repository, page)
}

func (s *Server) appForm(c call) (any, error) {
	var body struct{ Organisation, Name string }
	if err := c.read(&body, `{"organisation": "acme"}`); err != nil {
		return nil, err
	}
	return s.NewAppForm(c.w, c.Request, c.viewer, body.Organisation, body.Name)
}
