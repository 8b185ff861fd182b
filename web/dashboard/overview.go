package dashboard

import (
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
	"sentinel/internal/store"
)

// How far back the charts look.
const (
	trendDays  = 30
	trendWeeks = 8
)

type overviewData struct {
	summaries store.List[store.Summary]
	open      []store.Point
	pulls     []store.Point
	audits    store.List[store.Audit]
	confirmed store.List[store.Finding]
	held      store.List[store.Finding]
	openPRs   store.List[store.PullRequest]
	strangers store.List[store.Review]
	stopped   store.List[store.Audit]
	// Only an admin sees these.
	load     store.Load
	spent    float64
	cap      float64
	model    string
	lacksApp bool
}

func (d dashboard) overview(v visit) (page, error) {
	if v.sendBack() {
		return page{}, nil
	}
	data := overviewData{cap: d.Settings.MaxDailyCost, model: d.Settings.Model}
	reads, ctx := errgroup.WithContext(v.Context())
	reads.Go(func() (err error) {
		data.summaries, err = d.Store.Summaries(ctx, v.Scope, store.SummaryFilter{}, store.Page{Size: 8})
		return err
	})
	reads.Go(func() (err error) {
		data.open, err = d.Store.OpenByDay(ctx, v.Scope, 0, trendDays)
		return err
	})
	reads.Go(func() error { return d.readWaiting(v, &data) })
	reads.Go(func() error { return d.readWork(v, &data) })
	if v.Admin {
		reads.Go(func() error { return d.readOperations(v, &data) })
	}
	if err := reads.Wait(); err != nil {
		return page{}, err
	}
	if v.Admin && data.summaries.Total == 0 {
		return d.setup(v)
	}
	return page{title: "Overview", section: "/", body: overviewPage(v, data), charts: true}, nil
}

// readWaiting reads what is confirmed, and what waits for a person.
func (d dashboard) readWaiting(v visit, data *overviewData) error {
	ctx, few := v.Context(), store.Page{Size: 3}
	confirmed, confirmedErr := d.Store.Findings(ctx, v.Scope, store.FindingFilter{State: store.FindingOpen, Confidence: audit.Confirmed}, store.Page{Size: 6})
	held, heldErr := d.Store.Findings(ctx, v.Scope, store.FindingFilter{State: store.FindingOpen, Held: true}, few)
	open, openErr := d.Store.PullRequests(ctx, v.Scope, 0, audit.PROpen, few)
	strangers, strangersErr := d.Store.Reviews(ctx, v.Scope, store.ReviewFilter{State: store.OfferOpen, Unaccepted: true}, few)
	stopped, err := d.Store.StoppedAudits(ctx, v.Scope, few.Size)
	data.confirmed, data.held, data.openPRs, data.strangers, data.stopped = confirmed, held, open, strangers, stopped
	return errors.Join(confirmedErr, heldErr, openErr, strangersErr, err)
}

func (d dashboard) readWork(v visit, data *overviewData) error {
	pulls, pullsErr := d.Store.PullRequestsByWeek(v.Context(), v.Scope, trendWeeks)
	audits, err := d.Store.Audits(v.Context(), v.Scope, store.AuditFilter{}, store.Page{Size: 5})
	data.pulls, data.audits = pulls, audits
	return errors.Join(pullsErr, err)
}

func (d dashboard) readOperations(v visit, data *overviewData) error {
	load, loadErr := d.Store.Load(v.Context())
	spent, spentErr := d.Store.SpentToday(v.Context())
	installations, err := d.Store.Installations(v.Context())
	data.load, data.spent, data.lacksApp = load, spent, len(installations) == 0
	return errors.Join(loadErr, spentErr, err)
}

// chart is what the script draws. Its legend is rendered here, and says the same in words.
type chart struct {
	Weekly bool     `json:"weekly"`
	Times  []int64  `json:"times"`
	Series []series `json:"series"`
}

type series struct {
	Name   string `json:"name"`
	Values []int  `json:"values"`
	tone   string
	figure int // shown in the legend
}

func newChart(points []store.Point, labels []label) (c chart) {
	for _, p := range points {
		c.Times = append(c.Times, p.At.Unix())
	}
	for i, l := range labels {
		s := series{Name: l.text, tone: l.tone}
		for _, p := range points {
			s.Values = append(s.Values, p.Counts[i])
		}
		c.Series = append(c.Series, s)
	}
	return c
}

func findingsChart(points []store.Point) chart {
	var labels []label
	for _, severity := range audit.Severities() {
		labels = append(labels, label{capital(severity), string(severity)})
	}
	c := newChart(points, labels)
	for i, s := range c.Series {
		c.Series[i].figure = s.Values[len(s.Values)-1]
	}
	slices.Reverse(c.Series)
	return c
}

func pullsChart(points []store.Point) chart {
	c := newChart(points, []label{{"Opened", "open"}, {"Merged", "merged"}, {"Closed", "idle"}})
	c.Weekly = true
	for i, s := range c.Series {
		c.Series[i].figure = sum(s.Values)
	}
	return c
}

func (c chart) blank() bool {
	return !slices.ContainsFunc(c.Series, func(s series) bool { return sum(s.Values) > 0 })
}

func sum(values []int) (total int) {
	for _, n := range values {
		total += n
	}
	return total
}

// now counts the open findings of a severity.
func (o overviewData) now(severity audit.Severity) int {
	return o.open[len(o.open)-1].Counts[severity.Rank()]
}
