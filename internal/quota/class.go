package quota

// A Class is a kind of work. Every class may use a pool's common part, and each except Patient
// also has a reserve. Of one owner's waits, a later class goes first.
type Class uint8

const (
	// Patient is work of positive patience, and data of unusual size.
	Patient Class = iota
	// Normal is work of patience 0.
	Normal
	// Message is a message or a body that is being read, whose patience is not known yet.
	Message
	// Stream is the overhead of a stream, which may stay open for ever.
	Stream
	// Call is the overhead of a single call, until its patience is known.
	Call
	// Urgent is work of negative patience.
	Urgent
	// Status is a call for the server's health, status or languages.
	Status

	classes
)

// ClassOf returns the class of work with a patience.
func ClassOf(patience int32) Class {
	switch {
	case patience < 0:
		return Urgent
	case patience == 0:
		return Normal
	}
	return Patient
}
