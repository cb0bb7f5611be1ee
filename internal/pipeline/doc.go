// Package pipeline translates documents through a server. It cuts each into pieces, sends the
// pieces on one stream, and hands their replies back in order. The command line, jobs and the
// HTTP port all use it.
//
// It guarantees that:
//   - Reading stays a bounded window ahead of writing, so an input of any length fits in memory.
//   - The stream is always read, so a slow writer does not make the server give up on it.
//   - All callbacks run on the caller's goroutine, one at a time.
//   - A panic in the producer or the stream is raised again on the caller's goroutine.
//   - If an input cannot be read, all that came before the fault is still written.
package pipeline
