package main

import (
	"errors"
	"slices"
	"testing"
)

func TestEveryOtherRoundGoesBackwards(t *testing.T) {
	clock := 0
	tick := func(int) (int, error) {
		clock++
		return clock, nil
	}
	var first, second []int
	if err := alternate(3, record(&first, tick), record(&second, tick)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(first, []int{1, 4, 5}) || !slices.Equal(second, []int{2, 3, 6}) {
		t.Errorf("the turns came at %v and %v", first, second)
	}
}

func TestAFailureEndsTheRounds(t *testing.T) {
	broken := errors.New("broken")
	calls := 0
	fail := func(int) error {
		calls++
		return broken
	}
	if err := alternate(3, fail, fail); !errors.Is(err, broken) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
