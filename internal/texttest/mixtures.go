// Package texttest makes input for the tests of parsers.
package texttest

import (
	"iter"
	"math/rand/v2"
	"strings"
)

// Mixtures yields count texts, each of up to longest fragments drawn at random. They are
// the same in every run.
func Mixtures(fragments []string, count, longest int) iter.Seq[string] {
	return func(yield func(string) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		for range count {
			var mixture strings.Builder
			for range 1 + random.IntN(longest) {
				mixture.WriteString(fragments[random.IntN(len(fragments))])
			}
			if !yield(mixture.String()) {
				return
			}
		}
	}
}
