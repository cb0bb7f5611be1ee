package overlap

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Policy says what happens to new work that arrives at the limit.
type Policy string

const (
	// PreferNew cancels the oldest work, and starts the new once that has stopped. Still
	// newer work replaces it meanwhile.
	PreferNew Policy = "prefer-new"
	// Wait has new work wait in order, and drops it if MaxWaiting are waiting already.
	Wait Policy = "wait"
	// PreferOld drops new work.
	PreferOld Policy = "prefer-old"
	// KeepLatest has new work wait, in the place of any that waited before.
	KeepLatest Policy = "keep-latest"
	// Parallel drops new work too, but only at a limit above 1.
	Parallel Policy = "parallel"
)

// Policies returns every policy.
func Policies() []Policy { return []Policy{PreferNew, Wait, PreferOld, KeepLatest, Parallel} }

// Choices lists the policies for a message.
const Choices = "prefer-new, wait, prefer-old, keep-latest or parallel"

// ParsePolicy reads a policy's name, with a dash or an underscore.
func ParsePolicy(name string) (Policy, error) {
	p := Policy(strings.ReplaceAll(name, "_", "-"))
	if !slices.Contains(Policies(), p) {
		return "", fmt.Errorf("%q is not %s", name, Choices)
	}
	return p, nil
}

// These bound the fields of a rule, far above any sensible value.
const (
	MaxLimit   = 1000
	MaxWaiting = 100_000
)

// A Rule is a policy and its bounds.
type Rule struct {
	Policy Policy
	// Limit is how much may run at once.
	Limit int
	// MaxWaiting is how much may wait. Only [Wait] uses it.
	MaxWaiting int
}

// Validate returns an error unless the rule has the bounds that its policy needs.
func (r Rule) Validate() error {
	switch {
	case r.Limit < 1 || r.Limit > MaxLimit:
		return fmt.Errorf("the limit must be from 1 to %d", MaxLimit)
	case r.Policy == Parallel && r.Limit == 1:
		return errors.New("parallel needs a limit above 1")
	case r.Policy == Wait && (r.MaxWaiting < 1 || r.MaxWaiting > MaxWaiting):
		return fmt.Errorf("wait needs a bound on how many may wait, from 1 to %d", MaxWaiting)
	}
	return nil
}

func (r Rule) String() string {
	s := string(r.Policy)
	if r.Limit > 1 {
		s += fmt.Sprintf(", limit %d", r.Limit)
	}
	if r.Policy == Wait {
		s += fmt.Sprintf(", %d places", r.MaxWaiting)
	}
	return s
}
