// Package request takes a translation request from its receipt to its one reply, whichever way
// it came in. To follow one, read request.go from top to bottom.
//
// A [Session] is one client's stream or call. It guarantees that:
//   - Each submit gets exactly one reply, and replies come in completion order.
//   - A request is admitted whole or not at all.
//   - What the session holds is bounded by its window, whether or not the client reads.
//   - Closing it takes its sentences out of the queue.
//   - No work on text is done on an engine's goroutine or under the session's lock. A panic in
//     processing an answer fails only its request.
//
// A session's lock is taken before any of package worker's.
package request
