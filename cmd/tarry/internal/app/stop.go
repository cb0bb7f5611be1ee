package app

import (
	"context"
	"errors"
	"slices"
)

// A stopList holds what has been started, and stops it in the reverse order.
type stopList []func() error

func (l *stopList) add(stop func()) {
	l.addFallible(func() error {
		stop()
		return nil
	})
}

func (l *stopList) addFallible(stop func() error) { *l = append(*l, stop) }

// run calls every function, even after one fails.
func (l *stopList) run() (err error) {
	for _, stop := range slices.Backward(*l) {
		err = errors.Join(err, stop())
	}
	return err
}

// unlessStopped drops the error of a start that was told to stop, since that is not a failure.
func unlessStopped(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}
