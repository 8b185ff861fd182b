package chat

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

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

// Channel is one of the texts that a stream builds: a choice's answer, or its reasoning.
type Channel struct {
	Choice int
	Aside  bool
}

// Piece is text that an event adds to a channel.
type Piece struct {
	Channel
	Text string
}

// Stream puts a streamed answer together.
type Stream struct {
	API API
	// Pieces are what the last event added.
	Pieces []Piece
	// Unreadable is set once an event held something other than JSON.
	Unreadable bool

	choices map[int]*partial
	size    int
}

// Add takes in an event.
func (s *Stream) Add(e Event) (kind Kind, err error) {
	data := e.data()
	switch s.Pieces = s.Pieces[:0]; {
	case len(data) == 0 && (!bytes.ContainsRune(e, '{') || e.isComment()):
		return Aside, nil
	case bytes.HasPrefix(data, []byte("[DONE]")):
		return Done, nil
	}
	parsed, ok := parse(data)
	if !ok {
		s.Unreadable = true
		return Decisive, nil
	}
	if kind = s.API.event(s, parsed); s.size > MaxBody {
		return kind, ErrTooLarge
	}
	return kind, nil
}

func (s *Stream) choice(i int) *partial {
	const overhead = 128
	if s.choices == nil {
		s.choices = map[int]*partial{}
	}
	if s.choices[i] == nil {
		s.choices[i], s.size = &partial{}, s.size+overhead
	}
	return s.choices[i]
}

// say adds to a choice's answer, which ends its reasoning.
func (s *Stream) say(choice int, text string) Kind {
	p := s.choice(choice)
	if text == "" {
		return Empty
	}
	s.end(Channel{choice, true}, &p.aside)
	s.write(Channel{choice, false}, &p.text, text)
	return Words
}

func (s *Stream) reason(choice int, text string) Kind {
	if text == "" {
		return Empty
	}
	s.write(Channel{choice, true}, &s.choice(choice).aside, text)
	return Aside
}

func (s *Stream) write(to Channel, b *blocks, text string) {
	if b.ended {
		b.WriteByte('\n')
	}
	b.WriteString(text)
	b.ended, s.size, s.Pieces = false, s.size+len(text), append(s.Pieces, Piece{to, text})
}

// end closes a block of text, so that nothing waits for it to go on.
func (s *Stream) end(of Channel, b *blocks) {
	if b.Len() > 0 && !b.ended {
		b.ended, s.Pieces = true, append(s.Pieces, Piece{of, "\n"})
	}
}

// endBlock closes the only choice's blocks if the event's name says that one is done.
func (s *Stream) endBlock(event string, kind Kind) Kind {
	if p := s.choice(0); strings.HasSuffix(event, ".done") {
		s.end(Channel{0, false}, &p.text)
		s.end(Channel{0, true}, &p.aside)
	}
	return kind
}

// repeat takes in a whole part, which ought only to repeat the fragments before it. Whatever is new in it counts.
func (s *Stream) repeat(choice int, whole Message) (kind Kind) {
	p := s.choice(choice)
	if !strings.Contains(p.aside.String(), whole.Aside) {
		kind = s.reason(choice, whole.Aside)
	}
	if !strings.Contains(p.text.String(), whole.Text) {
		kind = s.say(choice, whole.Text)
	}
	for _, call := range whole.Calls {
		kind, p.repeated, s.size = Decisive, append(p.repeated, call), s.size+len(call.Name)+len(call.Arguments)+1
	}
	return kind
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
	if len(texts) == 0 {
		return
	}
	whole, indexes := map[int]string{}, s.indexes()
	for position, text := range texts {
		whole[indexes[position]] = text
	}
	left := maps.Clone(whole)
	for n, event := range events {
		data := plainJSON(event.data())
		if changed := s.API.rewriteEvent(data, whole, left); !bytes.Equal(changed, data) {
			events[n] = event.withData(changed)
		}
	}
}
