package ghpr

import (
	"testing"
	"time"
)

func TestAnUnnamedWaitDoublesWhileWaitingDoesNotHelp(t *testing.T) {
	a := newAccount(time.Second)
	for _, c := range []struct{ sinceLastEnded, want time.Duration }{
		{day, time.Minute}, {-time.Minute, time.Minute}, {time.Second, 2 * time.Minute}, {time.Second, 4 * time.Minute}, {time.Hour, time.Minute},
	} {
		a.limited = time.Now().Add(-c.sinceLastEnded)
		if got := a.guessWait(); got != c.want {
			t.Errorf("%v after the last limit ended it waits %v, want %v", c.sinceLastEnded, got, c.want)
		}
	}
}
