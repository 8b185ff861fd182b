package snitch

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// session is one WebSocket's own episode, and the stream that its traces are drawn from.
type session struct {
	server  *Server
	episode *episode
	dice    *rand.Rand
}

func (s *Server) socket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close(websocket.StatusNormalClosure, "") }()
	conn.SetReadLimit(maxBody)
	client := session{server: s}
	for {
		_, data, err := conn.Read(r.Context())
		if err != nil {
			return
		}
		answer := client.handle(data)
		if answer == nil || wsjson.Write(r.Context(), conn, answer) != nil {
			return
		}
	}
}

func failure(code, message string) object {
	return object{"type": "error", "data": object{"message": message, "code": code}}
}

// handle answers a message, or returns nil to close.
func (c *session) handle(data []byte) object {
	var message struct {
		Type string
		Data json.RawMessage
	}
	if err := json.Unmarshal(data, &message); err != nil {
		return failure("INVALID_JSON", err.Error())
	}
	switch message.Type {
	case "reset":
		return c.reset(message.Data)
	case "step":
		return c.step(message.Data)
	case "state":
		return object{"type": "state", "data": c.episode.state()}
	case "close":
		return nil
	}
	return failure("UNKNOWN_TYPE", "the type must be reset, step, state or close")
}

// reset without a seed goes on to the stream's next trace, so that a training loop does not see one for ever.
func (c *session) reset(data json.RawMessage) object {
	var in request
	if len(data) > 0 {
		if err := json.Unmarshal(data, &in); err != nil {
			return failure("VALIDATION_ERROR", err.Error())
		}
	}
	task := cmp.Or(in.TaskID, easy)
	if in.Seed != nil || c.dice == nil {
		c.dice = dice(in.seed(), task)
	}
	e, err := c.server.start(task, c.dice)
	if err != nil {
		return failure("VALIDATION_ERROR", err.Error())
	}
	c.episode = e
	return object{"type": "observation", "data": object{"observation": e.observation(), "reward": nil, "done": false}}
}

func (c *session) step(data json.RawMessage) object {
	if c.episode == nil {
		return failure("SESSION_ERROR", "there is no episode yet: send reset")
	}
	action, err := readAction(data)
	if err != nil {
		return failure("VALIDATION_ERROR", err.Error())
	}
	reward, info, err := c.episode.step(action)
	if err != nil {
		return failure("EXECUTION_ERROR", err.Error())
	}
	return object{"type": "observation", "data": object{"observation": c.episode.observation(), "reward": reward, "done": true, "info": info, "metadata": info}}
}
