package session

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sentinel/guard/engine"
	"sentinel/guard/policy"
	"sentinel/internal/servers/serverstest"
)

var pair serverstest.Pair

func TestMain(m *testing.M) {
	status := m.Run()
	pair.Close()
	os.Exit(status)
}

// eachStore runs a test with two handles on one store, as two replicas have.
func eachStore(t *testing.T, test func(t *testing.T, one, other Store)) {
	settings := policy.Sessions{Max: 1000, TTL: 600}
	t.Run("memory", func(t *testing.T) {
		store := Memory(settings)
		test(t, store, store)
	})
	t.Run("redis", func(t *testing.T) {
		_, settings.RedisURL = pair.URLs(t)
		open := func() Store {
			store, err := Redis(t.Context(), settings)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { store.Close() })
			return store
		}
		test(t, open(), open())
	})
}

func TestNoUpdateIsLost(t *testing.T) {
	eachStore(t, func(t *testing.T, one, other Store) {
		var writers sync.WaitGroup
		for i := range 40 {
			writers.Go(func() {
				if err := []Store{one, other}[i%2].Update(t.Context(), "k", func(s Session) Session {
					s.Turns, s.Places = s.Turns+1, engine.Places{{Workflow: "w", Path: []string{"a", "b"}}}
					return s
				}); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if s, err := other.Get(t.Context(), "k"); err != nil || s.Turns != 40 || s.Places.State() != "b" {
			t.Errorf("got %+v, %v", s, err)
		}
	})
}

func TestListsAreBoundedNewestFirstAndByClient(t *testing.T) {
	eachStore(t, func(t *testing.T, one, other Store) {
		for i := range Listed + 10 {
			client, id := map[bool]string{true: "quiet", false: "busy"}[i == 0], fmt.Sprint(i)
			_ = one.Update(t.Context(), id, func(Session) Session { return Session{Client: client, ID: id} })
			_ = one.Record(t.Context(), Violation{Client: client, Session: id})
		}
		for client, want := range map[string]struct {
			n      int
			newest string
		}{Everyone: {Listed, "209"}, "busy": {Listed, "209"}, "quiet": {1, "0"}, "absent": {}} {
			list, err := other.List(t.Context(), client)
			if err != nil || len(list.Sessions) != want.n || len(list.Violations) != want.n ||
				want.n > 0 && (list.Sessions[0].ID != want.newest || list.Violations[0].Session != want.newest) {
				t.Errorf("%q gets %d and %d: %v", client, len(list.Sessions), len(list.Violations), err)
			}
		}
	})
}

func TestReplicasShareEachClientsAllowance(t *testing.T) {
	eachStore(t, func(t *testing.T, one, other Store) {
		for i, client := range []string{"a", "a", "b", "a", "a"} {
			wait, err := []Store{one, other}[i%2].Admit(t.Context(), client, policy.RateLimit{PerMinute: 1, Burst: 2})
			if err != nil || wait > 0 != (i >= 3) || wait > time.Minute {
				t.Errorf("request %d waits %s: %v", i, wait, err)
			}
		}
	})
}

func TestMemoryForgetsTheIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := Memory(policy.Sessions{Max: 2, TTL: 60})
		turns := func(key string) int {
			s, _ := store.Get(t.Context(), key)
			return s.Turns
		}
		for _, key := range []string{"a", "b", "a", "c"} {
			_ = store.Update(t.Context(), key, func(s Session) Session { s.Turns++; return s })
		}
		if turns("a") != 2 || turns("b") != 0 {
			t.Error("the wrong session was dropped")
		}
		if time.Sleep(time.Minute); turns("c") != 0 {
			t.Error("a session outlived its time")
		}
	})
}
