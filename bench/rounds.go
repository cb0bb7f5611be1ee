package main

import (
	"log"
	"slices"
	"time"
)

// A turn is one measurement of one contender, which every round repeats.
type turn func(round int) error

// record returns a turn that appends what it measures to results.
func record[T any](results *[]T, measure func(round int) (T, error)) turn {
	return func(round int) error {
		result, err := measure(round)
		*results = append(*results, result)
		return err
	}
}

// alternate runs the turns in each round. Every other round goes backwards, so that a drift
// in the machine's speed favours no contender.
func alternate(rounds int, turns ...turn) error {
	turns = slices.Clone(turns)
	for round := range rounds {
		start := time.Now()
		for _, turn := range turns {
			if err := turn(round); err != nil {
				return err
			}
		}
		log.Printf("round %d of %d took %.0f s", round+1, rounds, time.Since(start).Seconds())
		slices.Reverse(turns)
	}
	return nil
}
