package quota

// A Class is a kind of work. Every class may use a pool's common part, and each except Patient
// also has a reserve. Of those that wait, a later class goes first.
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
	// Call is the overhead of a single call.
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

// A Grant is an amount that has been taken from a pool, and the part that it came from. The zero
// value is nothing. It is one word, because each waiting request holds three.
type Grant int64

// A part of a pool is named by the class whose reserve it is.
const (
	common   = Patient
	exempt   = classes
	partBits = 3
)

func newGrant(part Class, amount int) Grant { return Grant(amount)<<partBits | Grant(part) }

// Exempt returns a grant that no pool counts. The caller must bound how much it exempts.
func Exempt(amount int) Grant { return newGrant(exempt, amount) }

// Amount returns how much was granted.
func (g Grant) Amount() int { return int(g >> partBits) }

// IsExempt reports whether the grant came from [Exempt].
func (g Grant) IsExempt() bool { return g.part() == exempt }

func (g Grant) part() Class { return Class(g & (1<<partBits - 1)) }
