package chat

import (
	"bufio"
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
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

func (e Event) data() (data []byte) {
	for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(e, []byte("\ufeff")), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, value...)
		}
	}
	return bytes.TrimSpace(data)
}

// Kind says what an event adds to an answer. A greater kind outranks a lesser in the same event.
type Kind int

// The kinds of event.
const (
	Empty    Kind = iota // a role, or nothing
	Aside                // a comment, reasoning or usage
	Words                // text of the answer
	Decisive             // a tool call, or a choice's end
	Done                 // the stream's end
)

// Stream puts a streamed answer together.
type Stream struct {
	choices map[int]*partial
	size    int
	// Tail is the end of the text that the last event added to.
	Tail string
	// Unreadable is set once an event held something other than JSON.
	Unreadable bool
}

// tailSize is how much earlier text is seen again with each new piece.
const tailSize = 256

// Add takes in an event.
func (s *Stream) Add(e Event) (kind Kind, err error) {
	data := e.data()
	switch s.Tail = ""; {
	case len(data) == 0 && bytes.ContainsRune(e, '{') && e[0] != ':':
		s.Unreadable = true
		return Decisive, nil
	case len(data) == 0:
		return Aside, nil
	case bytes.HasPrefix(data, []byte("[DONE]")):
		return Done, nil
	case data[0] != '{':
		s.Unreadable = true
		return Decisive, nil
	}
	for _, choice := range choices(data).Array() {
		kind = max(kind, s.addChoice(choice))
	}
	if s.size > MaxBody {
		return kind, ErrTooLarge
	}
	return kind, nil
}

func (s *Stream) addChoice(choice gjson.Result) Kind {
	const overhead = 128
	i, delta := int(choice.Get("index").Int()), choice.Get("delta")
	if s.choices == nil {
		s.choices = map[int]*partial{}
	}
	if s.choices[i] == nil {
		s.choices[i], s.size = &partial{}, s.size+overhead
	}
	p, part := s.choices[i], ReadMessage(delta)
	p.text.WriteString(part.Text)
	s.size += len(part.Text)
	if len(part.Calls) > 0 {
		s.size += len(delta.Raw)
		p.addCalls(delta)
	}
	switch {
	case len(part.Calls) > 0 || choice.Get("finish_reason").Str != "":
		return Decisive
	case part.Text != "":
		s.Tail += p.text.String()[max(0, p.text.Len()-len(part.Text)-tailSize):]
		return Words
	case delta.Get("reasoning*").String() != "":
		return Aside
	}
	return Empty
}

func (s *Stream) indexes() []int { return slices.Sorted(maps.Keys(s.choices)) }

// Replies returns each choice's message so far.
func (s *Stream) Replies() (replies []Message) {
	for _, i := range s.indexes() {
		replies = append(replies, s.choices[i].message())
	}
	return replies
}

// Rewrite replaces the text of Replies, by position, in the stream's events.
// A choice's first event gets all of the new text.
func (s *Stream) Rewrite(events []Event, texts map[int]string) {
	left, indexes := map[int]string{}, s.indexes()
	for position, text := range texts {
		left[indexes[position]] = text
	}
	for n, event := range events {
		data := event.data()
		for position, choice := range choices(data).Array() {
			i := int(choice.Get("index").Int())
			if text, ok := left[i]; ok {
				data, left[i] = rewriteChoice(data, position, "delta", text), ""
				events[n] = slices.Concat([]byte("data: "), data, []byte("\n\n"))
			}
		}
	}
}
