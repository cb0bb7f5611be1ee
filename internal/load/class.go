package load

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// A Class is a flow of sentences that arrive at a set rate, however slow the server is.
type Class struct {
	Patience int32
	// Rate is how many arrive in a second.
	Rate float64
	// Words, unless zero, admits only sentences of at most that many.
	Words int
}

const minRate, maxRate = 1e-3, 1e6

// ParseClass reads a class such as "patience=-1,rate=2,words=8". Only the rate is required.
func ParseClass(s string) (Class, error) {
	var c Class
	for field := range strings.SplitSeq(s, ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		var n int64
		var err error
		switch key {
		case "patience":
			n, err = strconv.ParseInt(value, 10, 32)
			c.Patience = int32(n)
		case "words":
			n, err = strconv.ParseInt(value, 10, 32)
			c.Words = int(n)
		case "rate":
			c.Rate, err = strconv.ParseFloat(value, 64)
		default:
			return Class{}, fmt.Errorf("%q is not patience, rate or words, as in patience=-1,rate=2", key)
		}
		if err != nil || c.Words < 0 {
			return Class{}, fmt.Errorf("%s cannot be %q", key, value)
		}
	}
	if c.Rate >= minRate && c.Rate <= maxRate {
		return c, nil
	}
	return Class{}, errors.New("it needs a rate from 0.001 to 1000000 sentences a second, as in patience=-1,rate=2")
}

// Gaps returns a function that gives the time to each next arrival: that of a Poisson process,
// or the mean if even is set. A seed always gives the same gaps.
func (c Class) Gaps(seed int, even bool) func() time.Duration {
	mean := float64(time.Second) / c.Rate
	if even {
		return func() time.Duration { return time.Duration(mean) }
	}
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return func() time.Duration { return time.Duration(mean * random.ExpFloat64()) }
}

// Choose returns those of the sentences that the class admits.
func (c Class) Choose(sentences []string) []string {
	var chosen []string
	for _, s := range sentences {
		if c.Words == 0 || len(strings.Fields(s)) <= c.Words {
			chosen = append(chosen, s)
		}
	}
	return chosen
}
