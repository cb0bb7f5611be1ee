package fleet

import "math"

// A class says which of an engine's slots a batch may use.
type class string

const (
	classUrgent   class = "urgent"   // any slot
	classReserved class = "reserved" // a reserved slot
	classOther    class = "other"    // an ordinary slot
)

// patience returns the patience under which a worker queues a batch of the class for its own
// engine, so that the batch gets a slot of the sort that it was counted against.
func (c class) patience() int32 {
	switch c {
	case classUrgent:
		return -1
	case classReserved:
		return 0
	default:
		return math.MaxInt32
	}
}

// A queue holds the batches of one class for one kind of engine. At the broker it has a subject and a
// consumer. Engines are of one kind if they offer the same models and batch sizes.
type queue struct {
	kind  string
	class class
}

func (q queue) consumer() string { return q.kind + "-" + string(q.class) }
