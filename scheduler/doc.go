// Package scheduler decides which sentences an engine translates next.
//
// Each admitted sentence takes the next sequence number, and carries a patience.
// Those of negative patience are urgent and go first, the lowest patience ahead. The
// rest go by rank, which is sequence plus patience. Ties go by sequence.
//
// If several owners have urgent sentences, they take turns, a sentence at a time.
//
// The guarantees:
//   - A sentence of patience p >= 0 is passed by at most p later non-urgent
//     sentences for the same model.
//   - An owner's first urgent sentence is passed by at most one of each other owner's,
//     among those that one slot serves.
//   - A retried or reprioritized sentence keeps its sequence number.
//   - A batch is formed only when a slot asks, holds one model's sentences, and is
//     either all urgent or not at all.
//   - A patient leader may take companions of its own length out of turn, but only
//     those that every waiting sentence has agreed to let in front.
//   - Express and reserved slots change who takes the next sentence, and never which
//     sentence is next.
//   - A short queue is spread over the free slots.
//   - A group of sentences is admitted whole or not at all.
//   - An operation costs O(log n) for each sentence that it touches. Grouping by length
//     adds a pass over at most 1,024 sentences, and each change looks at the free slots.
//     Taking an urgent sentence looks at each owner that has one.
//
// The rules live in a core that has no goroutine, lock, I/O or clock. [Scheduler]
// adds the lock and the waiting.
package scheduler
