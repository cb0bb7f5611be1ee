// Package fleet carries batches over NATS JetStream, from dispatchers to workers on other
// machines. [New] makes a server a dispatcher, and [StartWorker] lends engines to all of them.
//
// The broker delivers, redelivers and replicates. The order stays each dispatcher's own:
//   - A dispatcher has one batch out for each slot of the fleet. The rest waits in its queue.
//   - A worker takes a batch only for a free slot, and an urgent one before any other.
//   - A batch that a reserved slot took has a queue of its own, so it waits behind no bulk work.
//   - A worker reports results as they finish, patient ones in groups. It acknowledges the
//     batch only once the dispatcher has confirmed them all. Of two results for one item,
//     the first counts.
//   - A worker restarts its own engines, and isolates the sentences that crash them.
//   - A batch whose worker falls silent goes to another. One that the broker loses, or that
//     has outlived two, returns to the queue.
//   - A batch whose dispatcher has gone is dropped.
//   - Sentences whose model no worker has fetched yet wait in the dispatcher's queue.
//
// A dispatcher's side is in dispatcher.go, members.go, probe.go, send.go, inflight.go and stream.go.
// A worker's is in worker.go, hosted.go, pull.go, capacity.go, attempt.go and metrics.go.
// fetch.go has both sides of fetching a model. Package fleetv1 defines the messages.
package fleet
