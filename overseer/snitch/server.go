package snitch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
)

// The server's limits.
const (
	maxEpisodes = 100_000 // remembered for /step and /grader; the oldest are forgotten
	maxBody     = 256 << 10
	defaultSeed = 42
)

// Server is the environment. It holds nothing private, and asks for no sign-in.
type Server struct {
	http.ServeMux
	train, heldOut []Case
	episodes       *lru.Cache[string, *episode]
	latest         atomic.Pointer[episode]
	leaderboard    func() []Score
}

// NewServer serves two sets of cases, neither of them empty.
func NewServer(train, heldOut []Case) *Server {
	s := &Server{train: train, heldOut: heldOut}
	s.episodes, _ = lru.New[string, *episode](maxEpisodes)
	s.leaderboard = sync.OnceValue(s.rank)
	for pattern, handle := range map[string]func(request) (any, error){
		"GET /health": func(request) (any, error) { return object{"status": "healthy"}, nil },
		"GET /tasks":  tasks, "GET /metadata": metadata, "GET /schema": schema, "GET /openapi.json": openAPI,
		"POST /reset": s.reset, "POST /step": s.step, "GET /state": s.state, "POST /grader": s.grader, "GET /baseline": s.baseline,
	} {
		s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { serveJSON(w, r, handle) })
	}
	s.HandleFunc("POST /mcp", mcp)
	s.HandleFunc("GET /ws", s.socket)
	s.HandleFunc("GET /{$}", s.page)
	s.HandleFunc("/", s.unknown)
	return s
}

// unknown tells a wrong method from a wrong path, in the routes' own form of error.
func (s *Server) unknown(w http.ResponseWriter, r *http.Request) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := s.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			w.Header().Set("Allow", method)
			reply(w, http.StatusMethodNotAllowed, object{"detail": "this route takes " + method})
			return
		}
	}
	reply(w, http.StatusNotFound, object{"detail": "there is no such route: see /openapi.json"})
}

// request has the fields of every route's body.
type request struct {
	TaskID    string          `json:"task_id"`
	Seed      *Whole          `json:"seed"`
	EpisodeID string          `json:"episode_id"`
	Action    json.RawMessage `json:"action"`
}

func (r request) seed() int64 { return int64(*cmp.Or(r.Seed, new(Whole(defaultSeed)))) }

// refusal is an error with its status.
type refusal struct {
	status int
	detail string
}

func (r refusal) Error() string { return r.detail }

func serveJSON(w http.ResponseWriter, r *http.Request, handle func(request) (any, error)) {
	in := request{EpisodeID: r.URL.Query().Get("episode_id")}
	var out any
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&in)
	if err == nil || errors.Is(err, io.EOF) {
		out, err = handle(in)
	}
	status := http.StatusOK
	if err != nil {
		status, out = http.StatusUnprocessableEntity, object{"detail": err.Error()}
		if refused, ok := errors.AsType[refusal](err); ok {
			status = refused.status
		}
	}
	reply(w, status, out)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) casesOf(task string) ([]Case, error) {
	switch task {
	case easy, medium:
		return s.train, nil
	case hard:
		return s.heldOut, nil
	}
	return nil, refusal{http.StatusBadRequest, fmt.Sprintf("%.40q is not a task: use easy, medium or hard", task)}
}

func (s *Server) start(task string, from *rand.Rand) (*episode, error) {
	cases, err := s.casesOf(task)
	if err != nil {
		return nil, err
	}
	e := newEpisode(task, &cases[from.IntN(len(cases))])
	s.episodes.Add(e.id, e)
	return e, nil
}

func (s *Server) reset(in request) (any, error) {
	task, seed := cmp.Or(in.TaskID, easy), in.seed()
	e, err := s.start(task, dice(seed, task))
	if err != nil {
		return nil, err
	}
	s.latest.Store(e)
	return object{"episode_id": e.id, "task_id": task, "observation": e.observation(), "info": object{"seed": seed}}, nil
}

// find takes the latest episode started over HTTP when no ID is given.
func (s *Server) find(id string) (*episode, error) {
	if e, ok := s.episodes.Get(id); ok {
		return e, nil
	}
	if id != "" {
		return nil, refusal{http.StatusNotFound, "there is no such episode: POST /reset starts one"}
	}
	if e := s.latest.Load(); e != nil {
		return e, nil
	}
	return nil, refusal{http.StatusBadRequest, "there is no episode yet: POST /reset starts one"}
}

func (s *Server) step(in request) (any, error) {
	action, err := readAction(in.Action)
	if err != nil {
		return nil, err
	}
	e, err := s.find(in.EpisodeID)
	if err != nil {
		return nil, err
	}
	reward, info, err := e.step(action)
	if err != nil {
		return nil, refusal{http.StatusBadRequest, err.Error()}
	}
	return object{"episode_id": e.id, "step": 1, "observation": e.observation(), "reward": reward, "done": true, "info": info}, nil
}

func (s *Server) state(in request) (any, error) {
	e, err := s.find(in.EpisodeID)
	if in.EpisodeID != "" && err != nil {
		return nil, err
	}
	return e.state(), nil
}

func (s *Server) grader(in request) (any, error) {
	e, ok := s.episodes.Get(in.EpisodeID)
	if !ok {
		return nil, refusal{http.StatusNotFound, "there is no such episode: give the episode_id that /reset returned"}
	}
	task := cmp.Or(in.TaskID, e.task)
	if _, err := s.casesOf(task); err != nil {
		return nil, err
	}
	result, done := e.graded(task)
	if !done {
		return nil, refusal{http.StatusNotFound, "the episode has not ended: POST /step first"}
	}
	return result, nil
}
