// Package worker runs engines on the sentences of a scheduler.
//
// To add an engine, implement [Engine], or write a program for package process. A
// [Pool] gives each of an engine's slots a goroutine that pulls batches, and
// guarantees that:
//   - Each sentence of admitted work has exactly one outcome, unless it is cancelled.
//   - An engine that dies, hangs or breaks its contract is restarted, and its
//     unanswered sentences return to their old places.
//   - A sentence that keeps killing its engine fails, and no other does.
//   - A panic in an engine or a callback costs only the work in hand, and its value is not logged.
//   - The cache gives only what an engine gave for the same owner, model, pair and text.
//   - No sentence waits for ever on an engine that stays down.
//   - Sentences wait in the queue while their model is fetched, and so hold no slot.
package worker
