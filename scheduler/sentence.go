package scheduler

// A Sentence is the unit that is scheduled. It must not be copied once admitted.
type Sentence[T any] struct {
	// Value is the caller's. The scheduler never looks at it.
	Value T
	// Bytes is the length of the text.
	Bytes int
	// Alone keeps the sentence from sharing a batch. Whoever holds a running sentence
	// may set it before [Scheduler.Retry].
	Alone bool

	state    state
	patience int32
	sequence int32
	whole    int32    // the first sequence number of its group, if that is whole; else loose
	lane     *lane[T] // of its model and owner
	position int      // in its heap or inFront, while waiting
}

const loose = -1

type state uint8

const (
	released  state = iota // not admitted yet, or not any more
	waiting                // in its line
	running                // in a batch
	abandoned              // in a batch, and cancelled: it will not be retried
)

func (s *Sentence[T]) urgent() bool { return s.patience < 0 }

func (s *Sentence[T]) rank() int64 { return int64(s.sequence) + int64(s.patience) }

// before reports whether s goes before another sentence, which may be of another model.
func (s *Sentence[T]) before(other *Sentence[T]) bool {
	mine, theirs := s.lane.owner.lastTurn, other.lane.owner.lastTurn
	if s.urgent() && other.urgent() && mine != theirs {
		return mine < theirs
	}
	return s.key() < other.key()
}

// key packs the order, apart from the owners' turns, into one number, the least first.
// The high part is the patience of an urgent sentence, which is negative, or the rank of
// any other, which is not and is below 2³². The low 31 bits are the sequence.
func (s *Sentence[T]) key() int64 {
	high := s.rank()
	if s.urgent() {
		high = int64(s.patience)
	}
	return high<<31 | int64(s.sequence)
}
