package quota

// A part is where in a pool a grant is counted. The reserve of a class is part(class).
type part uint8

const (
	common = part(Patient)
	// overdraft has no limit. It counts against its owner's share of every part, and against no other owner.
	overdraft = part(classes)
	// exempt is not counted at all.
	exempt = overdraft + 1

	partBits = 4
)

// A Grant is an amount that has been taken from a pool, and the part that it came from. The zero
// value is nothing. It is one word, because each waiting request holds three.
type Grant int64

func newGrant(from part, amount int) Grant { return Grant(amount)<<partBits | Grant(from) }

// Exempt returns a grant that no pool counts. The caller must bound how much it exempts.
func Exempt(amount int) Grant { return newGrant(exempt, amount) }

// Amount returns how much was granted.
func (g Grant) Amount() int { return int(g >> partBits) }

// IsExempt reports whether the grant came from [Exempt].
func (g Grant) IsExempt() bool { return g.part() == exempt }

func (g Grant) part() part { return part(g & (1<<partBits - 1)) }
