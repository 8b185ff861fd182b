package manifest

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// cutoff is one of uv's or PDM's exclude-newer settings: a fixed time, or a span before now. The zero value excludes nothing.
type cutoff struct{ timestamp, span string }

func (f *File) readCutoffs(options *Value) {
	f.cutoffs = map[string]cutoff{"": {options.Text("exclude-newer"), options.Text("exclude-newer-span")}}
	for name, v := range options.Get("exclude-newer-package").Fields() {
		f.cutoffs[Normalise(name)] = cutoff{cmp.Or(v.Text("timestamp"), v.Data), v.Text("span")}
	}
}

// pdmCutoff reads a date, a time, or a span such as 7d.
func pdmCutoff(text string) cutoff {
	if span := strings.ToUpper(text); span != "" && durationPart.FindString(span) == span {
		return cutoff{span: span}
	}
	if len(text) == len(time.DateOnly) {
		text += "T00:00:00Z"
	}
	return cutoff{timestamp: text}
}

// Cutoff gives the time after which a uv.lock or a project of PDM's takes no release of a package, if there is one.
func (f *File) Cutoff(name string, now time.Time) (time.Time, bool) {
	c, own := f.cutoffs[name]
	if !own {
		c = f.cutoffs[""]
	}
	if c.span != "" { // uv ignores the timestamp that it writes beside a span
		return now.Add(-isoDuration(c.span)), true
	}
	at, err := time.Parse(time.RFC3339, c.timestamp) // `false` lifts the limit for a package
	return at, err == nil
}

var durationPart = regexp.MustCompile(`([\d.]+)([WDHMS])`)

// isoDuration reads a span such as P1W or PT36H. uv allows no months, so M is minutes.
func isoDuration(text string) (total time.Duration) {
	units := map[string]time.Duration{"W": 7 * 24 * time.Hour, "D": 24 * time.Hour, "H": time.Hour, "M": time.Minute, "S": time.Second}
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseFloat(part[1], 64)
		total += time.Duration(n * float64(units[part[2]]))
	}
	return total
}
