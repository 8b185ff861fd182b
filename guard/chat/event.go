package chat

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"strings"
)

// MaxBody bounds a request, a response and what is kept of a stream.
const MaxBody = 32 << 20

// ErrTooLarge reports a body past MaxBody.
var ErrTooLarge = errors.New("the body is larger than 32 MB")

// Event is one server-sent event, as it came.
type Event []byte

// ReadEvent reads up to a blank line, where a line ends in LF, CRLF or CR. With an error it returns what came before.
func ReadEvent(r *bufio.Reader) (e Event, err error) {
	for len(e) <= MaxBody {
		if _, err := r.Peek(1); err != nil {
			return e, err
		}
		waiting, _ := r.Peek(r.Buffered())
		end := bytes.IndexAny(waiting, "\r\n") + 1
		if end == 0 {
			end = len(waiting)
		} else if bytes.HasPrefix(waiting[end-1:], []byte("\r\n")) {
			end++
		}
		e = append(e, waiting[:end]...)
		_, _ = r.Discard(end)
		ending := string(e[len(bytes.TrimRight(e, "\r\n")):])
		if len(strings.ReplaceAll(ending, "\r\n", "\n")) > 1 {
			return e, nil
		}
	}
	return nil, ErrTooLarge
}

func (e Event) lines() [][]byte {
	return bytes.FieldsFunc(bytes.TrimPrefix(e, []byte(ByteOrderMark)), func(r rune) bool { return r == '\n' || r == '\r' })
}

func (e Event) data() (data []byte) {
	for _, line := range e.lines() {
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, value...)
		}
	}
	return bytes.TrimSpace(data)
}

func (e Event) isComment() bool {
	return !slices.ContainsFunc(e.lines(), func(line []byte) bool { return line[0] != ':' })
}

// withData keeps the event's name.
func (e Event) withData(data []byte) (changed Event) {
	for _, line := range e.lines() {
		if bytes.HasPrefix(line, []byte("event:")) {
			changed = slices.Concat(line, []byte("\n"))
		}
	}
	return slices.Concat(changed, []byte("data: "), data, []byte("\n\n"))
}
