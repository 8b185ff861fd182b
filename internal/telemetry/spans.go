package telemetry

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"sentinel/audit"
)

// Run observes one worker's run of one audit. It is safe for concurrent use.
type Run struct {
	metrics metrics
	tracer  trace.Tracer
	root    trace.Span
	began   time.Time

	mu    sync.Mutex
	nodes map[audit.Node]trace.Span
}

// Begin starts observing a run. Its nodes are spans below the run's, and tool and model calls below their node's.
func (t *Telemetry) Begin(id, repository string) *Run {
	r := &Run{metrics: t.metrics, tracer: t.spans.Tracer("sentinel"), began: time.Now(), nodes: map[audit.Node]trace.Span{}}
	r.root = r.start(nil, "audit", "chain", r.began,
		attribute.String("sentinel.audit", id), attribute.String("sentinel.repository", repository), attribute.String("session.id", id))
	return r
}

// start takes LangSmith's word for the kind of span. Langfuse goes by the gen_ai attributes.
func (r *Run) start(parent trace.Span, name, kind string, at time.Time, attributes ...attribute.KeyValue) trace.Span {
	_, span := r.tracer.Start(trace.ContextWithSpan(context.Background(), parent), name,
		trace.WithTimestamp(at), trace.WithAttributes(append(attributes, attribute.String("langsmith.span.kind", kind))...))
	return span
}

// Observe takes the run's next event.
func (r *Run) Observe(e audit.Event) {
	r.metrics.count(e)
	r.mu.Lock()
	defer r.mu.Unlock()
	parent, started := r.nodes[e.Node]
	if !started {
		parent = r.root
	}
	began := e.Time.Add(-e.Took)
	switch e.Kind {
	case audit.NodeStarted:
		r.nodes[e.Node] = r.start(r.root, string(e.Node), "chain", e.Time)
	case audit.NodeEnded:
		if delete(r.nodes, e.Node); started {
			end(parent, e)
		}
	case audit.CheckEnded:
		end(r.start(parent, "check "+e.Name, "tool", began), e)
	case audit.ToolCalled:
		end(r.start(parent, "execute_tool "+e.Name, "tool", began,
			attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", e.Name)), e)
	case audit.ModelCalled:
		end(r.start(parent, "chat "+e.Name, "llm", began,
			attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.request.model", e.Name),
			attribute.Int("gen_ai.usage.input_tokens", e.Usage.InputTokens), attribute.Int("gen_ai.usage.output_tokens", e.Usage.OutputTokens),
			attribute.Float64("gen_ai.usage.cost", e.Usage.CostUSD)), e)
	case audit.Violation, audit.Judged, audit.Wrote:
		parent.AddEvent(string(e.Kind), trace.WithTimestamp(e.Time), trace.WithAttributes(attribute.String("name", e.Name)))
	}
}

func end(span trace.Span, e audit.Event) {
	if e.Status == audit.Failed {
		span.SetStatus(codes.Error, "")
	}
	span.End(trace.WithTimestamp(e.Time))
}

// End takes the state that the run left the audit in, and its report. Findings
// count only once it is done, since each run of an audit reports them again.
func (r *Run) End(state string, report audit.Report) {
	if counted, _ := report.Counted(); state == "done" {
		for _, f := range counted {
			r.metrics.findings.WithLabelValues(string(f.Severity)).Inc()
		}
	}
	r.metrics.audits.WithLabelValues(state).Inc()
	r.metrics.auditTime.WithLabelValues().Observe(time.Since(r.began).Seconds())
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, span := range r.nodes {
		span.End()
	}
	if r.root.SetAttributes(attribute.String("sentinel.state", state)); state == "failed" {
		r.root.SetStatus(codes.Error, "")
	}
	r.root.End()
}
