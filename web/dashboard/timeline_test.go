package dashboard

import (
	"testing"
	"time"

	"sentinel/audit"
)

func TestARunOfTestsKeepsOneLine(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.Submit("acme/shop")
	lease := must(s.Store.Claim(t.Context(), "worker", false, time.Hour))
	tests := func(done, left int, text string) audit.Event {
		return audit.Event{Time: time.Now(), Node: audit.NodePropose, Kind: audit.Progress, Name: "the suite", Done: done, Left: left, Text: text}
	}
	events := []audit.Event{{Time: time.Now(), Node: audit.NodePropose, Kind: audit.NodeStarted},
		tests(10, 90, "the suite: 10 done, 90 left, 3s"), tests(60, 40, "the suite: 60 done, 40 left, 6s")}
	if err := lease.AddEvents(t.Context(), events); err != nil {
		t.Fatal(err)
	}
	b := signedInTab(t, s)
	b.open(auditURL(id))
	b.sees("[data-node=propose] li:only-child", "60 done, 40 left")
	b.until(`document.querySelector("[data-node=propose] progress").position === 0.6`)
}
