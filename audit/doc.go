// Package audit is the vocabulary that every other part of Sentinel shares:
// findings, edits, changes, traces, events and the report. Its values are plain
// data that survive a round trip through JSON. It imports nothing of ours and
// touches no file, process or socket.
package audit
