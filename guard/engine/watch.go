package engine

import (
	"slices"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
)

// Watch says what part of a stream must wait until the whole reply has been checked.
type Watch struct {
	All bool
	// Text and Aside are the patterns that would block the reply if its text, or its reasoning, matched.
	Text, Aside []policy.Pattern

	scanners map[chat.Channel][]*policy.Scanner
}

func (w Watch) with(other Watch) Watch {
	return Watch{All: w.All || other.All, Text: slices.Concat(w.Text, other.Text), Aside: slices.Concat(w.Aside, other.Aside)}
}

// Feed reads what a numbered event adds to the reply.
func (w *Watch) Feed(event int, piece chat.Piece) {
	if w.All {
		return
	}
	scanners, known := w.scanners[piece.Channel]
	if !known {
		patterns := w.Text
		if piece.Aside {
			patterns = w.Aside
		}
		for _, pattern := range patterns {
			scanners = append(scanners, pattern.Scanner())
		}
		if w.scanners == nil {
			w.scanners = map[chat.Channel][]*policy.Scanner{}
		}
		w.scanners[piece.Channel] = scanners
	}
	for _, s := range scanners {
		s.Feed(event, piece.Text)
	}
	if len(w.scanners) > maxChannels {
		w.All = true
	}
}

// maxChannels bounds the work on a stream of very many choices, which is then held whole.
const maxChannels = 256

// FirstHeld gives the number of the first event that must wait, which may be past the last.
func (w *Watch) FirstHeld() int {
	if w.All {
		return 0
	}
	first := policy.Closed
	for _, scanners := range w.scanners {
		for _, s := range scanners {
			first = min(first, s.Open())
		}
	}
	return first
}
