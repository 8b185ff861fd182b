package service

import (
	"context"
	"fmt"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Topic names something that can change. A notice carries only its topic, and
// may be lost: listeners read what changed from Postgres, and also look unasked.
type Topic string

// SwitchTopic is the kill switch.
const SwitchTopic Topic = "switch"

// The topics that only workers listen to.
const (
	deliveryTopic Topic = "deliveries"
	deletionTopic Topic = "deletions"
	pollTopic     Topic = "poll"
)

// AuditTopic is an audit's events and state.
func AuditTopic(id string) Topic { return Topic("audit/" + id) }

func cancelTopic(id string) Topic { return Topic("cancel/" + id) }

// hub shares one Redis subscription among a process's listeners.
type hub struct {
	channel      string
	subscription *redis.PubSub

	mu        sync.Mutex
	listeners map[Topic]map[chan struct{}]bool
}

func newHub(ctx context.Context, client *redis.Client) *hub {
	// Channels are shared by all of a server's databases.
	h := &hub{channel: fmt.Sprint("sentinel:notices:", client.Options().DB), listeners: map[Topic]map[chan struct{}]bool{}}
	h.subscription = client.Subscribe(ctx, h.channel)
	go func() {
		for message := range h.subscription.Channel() {
			h.tell(Topic(message.Payload))
		}
	}()
	return h
}

func (h *hub) close() { h.subscription.Close() }

func (h *hub) tell(topic Topic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for listener := range h.listeners[topic] {
		nudge(listener)
	}
}

// nudge signals on a channel with room for one, unless a signal already waits.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Listen signals whenever any process announces the topic, until the context ends.
func (s *Service) Listen(ctx context.Context, topic Topic) <-chan struct{} {
	h, listener := s.hub, make(chan struct{}, 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.listeners[topic] == nil {
		h.listeners[topic] = map[chan struct{}]bool{}
	}
	h.listeners[topic][listener] = true
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.listeners[topic], listener); len(h.listeners[topic]) == 0 {
			delete(h.listeners, topic)
		}
	})
	return listener
}

func (s *Service) announce(ctx context.Context, topic Topic) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), redisPatience)
	defer cancel()
	if s.redis.Publish(ctx, s.hub.channel, string(topic)).Err() != nil {
		s.hub.tell(topic)
	}
}
