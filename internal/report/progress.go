package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// Progress shows an audit's events as they happen. On a terminal it keeps one
// line up to date and clears it at the end; elsewhere it logs a line a step.
type Progress struct {
	out   io.Writer
	width int // 0 when out is no terminal
	stop  chan struct{}
	done  chan struct{}

	mu       sync.Mutex
	running  []string
	latest   string
	findings int
	cost     float64
}

// NewProgress starts showing progress; width is the terminal's, or 0 for a log.
func NewProgress(out io.Writer, width int) *Progress {
	p := &Progress{out: out, width: width, stop: make(chan struct{}), done: make(chan struct{})}
	go p.animate()
	return p
}

// Event takes one event. It is safe for concurrent use.
func (p *Progress) Event(e audit.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e.Kind {
	case audit.NodeStarted:
		p.running, p.latest = append(p.running, string(e.Node)), ""
	case audit.NodeEnded:
		p.running = slices.DeleteFunc(p.running, func(node string) bool { return node == string(e.Node) })
		p.latest = ""
		p.log(e.Node, fmt.Sprintf("%s in %s", e.Status, duration(e.Took)))
	case audit.Found:
		p.findings++
	case audit.ModelCalled:
		p.cost += e.Usage.CostUSD
	case audit.ToolCalled:
		p.latest = e.Name + " " + e.Text
	case audit.Progress, audit.Wrote, audit.Violation:
		p.latest = e.Text
		p.log(e.Node, e.Text)
	}
}

func (p *Progress) log(node audit.Node, text string) {
	if p.width == 0 {
		fmt.Fprintf(p.out, "%-9s %s\n", node, inert.Line(text))
	}
}

// Close stops the display and clears its line.
func (p *Progress) Close() {
	close(p.stop)
	<-p.done
}

func (p *Progress) animate() {
	defer close(p.done)
	if p.width == 0 {
		return
	}
	const clearLine = "\r\x1b[K"
	spinner, started := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Now()
	tick := time.NewTicker(80 * time.Millisecond)
	defer tick.Stop()
	for frame := 0; ; frame++ {
		select {
		case <-p.stop:
			fmt.Fprint(p.out, clearLine)
			return
		case <-tick.C:
			line := fmt.Sprintf("%c %s  %s", spinner[frame%len(spinner)], duration(time.Since(started)), p.status())
			fmt.Fprint(p.out, clearLine+inert.Clip(line, p.width-1))
		}
	}
}

func (p *Progress) status() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	parts := []string{strings.Join(p.running, ", ")}
	if p.findings > 0 {
		parts = append(parts, count(p.findings, "finding", "findings"))
	}
	if p.cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.3f", p.cost))
	}
	if p.latest != "" {
		parts = append(parts, inert.Line(p.latest))
	}
	return strings.Join(parts, " · ")
}
