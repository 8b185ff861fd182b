package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"sentinel/guard/policy"
)

const (
	keptViolations = 5000
	keptClients    = 10_000
)

// Memory keeps at most settings.Max sessions, and drops the one idle for longest.
func Memory(settings policy.Sessions) Store {
	m := &memory{ttl: settings.TTL.Duration()}
	m.sessions, _ = simplelru.NewLRU[string, *Session](settings.Max, nil)
	m.paidUntil, _ = simplelru.NewLRU[string, time.Time](keptClients, nil)
	return m
}

type memory struct {
	ttl        time.Duration
	mu         sync.Mutex
	sessions   *simplelru.LRU[string, *Session]
	paidUntil  *simplelru.LRU[string, time.Time]
	violations []Violation
}

func (m *memory) Get(_ context.Context, key string) (Session, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.get(key), nil
}

func (m *memory) get(key string) Session {
	if s, ok := m.sessions.Peek(key); ok && time.Since(s.Updated) < m.ttl {
		return *s
	}
	return Session{}
}

func (m *memory) Update(_ context.Context, key string, change func(Session) Session) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := change(m.get(key))
	s.Updated = time.Now()
	m.sessions.Add(key, &s)
	return nil
}

func (m *memory) Record(_ context.Context, v Violation) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.violations = append(m.violations[max(0, len(m.violations)-keptViolations+1):], v)
	return nil
}

func (m *memory) List(_ context.Context, client string) (Listing, error) {
	m.mu.Lock()
	sessions, violations := m.sessions.Values(), m.violations // neither is changed in place
	m.mu.Unlock()
	list := Listing{[]Session{}, []Violation{}}
	for _, s := range slices.Backward(sessions) {
		if len(list.Sessions) == Listed || time.Since(s.Updated) >= m.ttl {
			break
		}
		if client == Everyone || s.Client == client {
			list.Sessions = append(list.Sessions, *s)
		}
	}
	for _, v := range slices.Backward(violations) {
		if len(list.Violations) < Listed && (client == Everyone || v.Client == client) {
			list.Violations = append(list.Violations, v)
		}
	}
	return list, nil
}

func (m *memory) Admit(_ context.Context, client string, limit policy.RateLimit) (time.Duration, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cost, lead := pace(limit)
	until, _ := m.paidUntil.Get(client)
	now := time.Now()
	ahead := max(until.Sub(now), 0) + cost
	if ahead > lead {
		return ahead - lead, nil
	}
	m.paidUntil.Add(client, now.Add(ahead))
	return 0, nil
}

func (m *memory) Close() error { return nil }
