// Package graph runs an audit through its nine nodes:
//
//	ingest → scope → ┬ security ┬ → diagnose → propose → validate → pr
//	                 ├ quality  ┤
//	                 └ tests    ┘
//
// The command line and the service run the same graph, and differ only in what
// they put behind its interfaces. Everything that leaves the graph, as an event,
// a checkpoint or a report, is masked.
package graph
