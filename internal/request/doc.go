// Package request is the life of a translation request, whichever way it came in:
// validate, route, split, protect, admit, restore, join, reply.
//
// A [Session] is one client's stream or call. It guarantees that:
//   - Each submit gets exactly one reply, and replies come in completion order.
//   - A request is admitted whole or not at all.
//   - What the session holds is bounded by its window, whether or not it is read.
//   - Closing it takes its sentences out of the queue.
//
// Locks are taken in the order Service, Session, then whatever package worker takes.
package request
