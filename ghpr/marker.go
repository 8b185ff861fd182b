package ghpr

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"sentinel/internal/track"
)

const (
	markerOpen  = "<!-- sentinel:v1 "
	markerClose = " -->"
	// maxMarker leaves half of a body for people to read.
	maxMarker = maxBody / 2
	// maxUnpacked bounds what a marker may inflate to.
	maxUnpacked = 1 << 20
)

// Marker is what one of our PRs or review comments remembers, hidden at the top of its body.
// It is packed so that no text in it can end the comment or read as a reference.
type Marker struct {
	// Findings have the whole repository's IDs and paths, also when one folder was audited.
	Findings  []track.Record `json:"findings"`
	Package   string         `json:"package,omitempty"` // what a bump raises
	Labels    []string       `json:"labels,omitempty"`
	Reviewers []string       `json:"reviewers,omitempty"` // logins, and "org/team"
	// Withdrawn is written by the same request that closes the PR, so our close
	// differs from a person's even when both use one account.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Settled is set in a review's comment whose finding no longer stands.
	Settled Settlement `json:"settled,omitempty"`
}

// Settlement is what ended a finding in a pull request.
type Settlement string

// The settlements.
const (
	Mended    Settlement = "mended"
	Silenced  Settlement = "silenced"
	Dismissed Settlement = "dismissed"
)

func (m Marker) String() string {
	// None of these can fail: the value is plain data, and the sink is memory.
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	_ = json.NewEncoder(packer).Encode(m)
	_ = packer.Close()
	return markerOpen + base64.StdEncoding.EncodeToString(packed.Bytes()) + markerClose
}

// cutMarker returns a body's first marker, and the body without it.
func cutMarker(body string) (m Marker, rest string) {
	before, after, _ := strings.Cut(body, markerOpen)
	packed, after, closed := strings.Cut(after, markerClose)
	unpacker := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if !closed || json.NewDecoder(io.LimitReader(unpacker, maxUnpacked)).Decode(&m) != nil {
		return Marker{}, body
	}
	return m, before + strings.TrimLeft(after, "\r\n")
}

// above puts the marker on top of a text, in which nothing else may then pass for one.
func (m Marker) above(text string) string {
	return m.String() + "\n\n" + strings.ReplaceAll(text, markerOpen, "<!-- sentinel"+gap+":v1 ")
}
