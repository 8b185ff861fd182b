package guard

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"slices"
	"strings"

	"sentinel/guard/chat"
	"sentinel/internal/inert"
)

// identity says which session a call belongs to.
//
// A conversation without an ID is known by marks: a hash of all its messages up
// to each reply. The first mark is its key. Conversations that open alike share
// that key, so what is stored under it carries the mark that it is true of.
type identity struct {
	client, id string
	key        string // empty until a conversation without an ID has its first reply
	anonymous  bool
	marks      []string
	hash       hash.Hash
}

const shownID = 80

func identify(client, id string, request *chat.Request) identity {
	who := identity{client: client, id: "(no ID)", anonymous: id == "", hash: sha256.New()}
	who.write(client, id)
	if !who.anonymous {
		who.key, who.id = who.mark(), strings.Clone(inert.Clip(id, shownID))
		return who
	}
	for _, m := range request.Messages() {
		who.add(m)
	}
	return who
}

func (who *identity) write(texts ...string) {
	for _, text := range texts {
		who.hash.Write(append(binary.AppendUvarint(nil, uint64(len(text))), text...))
	}
}

func (who *identity) mark() string { return hex.EncodeToString(who.hash.Sum(nil)[:16]) }

// add leaves out a call's arguments, which clients parse and write anew. Its result follows anyway.
func (who *identity) add(m chat.Message) {
	who.write(m.Role, strings.TrimSpace(m.Text))
	for _, call := range m.Calls {
		who.write("\x00call", call.Name)
	}
	if m.Role != "assistant" {
		return
	}
	if who.marks = append(who.marks, who.mark()); who.key == "" {
		who.key, who.id = who.marks[0], "(no ID) "+who.marks[0][:8]
	}
}

// extend follows the first of a call's replies.
func (who *identity) extend(replies []chat.Message) {
	if who.anonymous && len(replies) > 0 {
		who.add(replies[0])
	}
}

// tip is the latest mark, and empty for a session with an ID.
func (who *identity) tip() string {
	if len(who.marks) == 0 {
		return ""
	}
	return who.marks[len(who.marks)-1]
}

// continues reports whether the conversation has passed through a mark.
func (who *identity) continues(mark string) bool {
	return !who.anonymous || slices.Contains(who.marks, mark)
}
