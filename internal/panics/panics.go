// Package panics recovers from panics, so that a fault costs only the work in hand.
//
// What it reports never holds a user's text. A panic's value may quote some, so only the value's type
// is given, unless the runtime made it. The stack has functions and lines, and no arguments.
package panics

import (
	"errors"
	"fmt"
	"runtime"

	"go.uber.org/zap"
)

// ErrInternal is what a client is told of work that a panic has failed.
var ErrInternal = errors.New("internal error; the log has the details")

// An Error describes a panic, with its stack. It is for the log, and not for clients.
type Error struct {
	value, stack string
}

func (e *Error) Error() string { return "panic: " + e.value + "\n" + e.stack }

// Catch calls f, and returns its error, or an [*Error] if it panics.
func Catch(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = describe(value)
		}
	}()
	return f()
}

// Recover must be deferred directly. If there is a panic, it stops it, logs it, and calls fail unless
// that is nil. A lock that the panic has left locked stays so, and fail must not need it.
func Recover(log *zap.Logger, fail func()) {
	value := recover()
	if value == nil {
		return
	}
	e := describe(value)
	log.Error("recovered from a panic", zap.String("panic", e.value), zap.String("stack", e.stack))
	if fail != nil {
		fail()
	}
}

// describe must run in the deferred call, while the stack still has the frames that panicked.
func describe(value any) *Error {
	const ownFrames = 2 // describe and the deferred function
	stack := zap.StackSkip("", ownFrames).String
	switch value := value.(type) {
	case *Error: // It was caught on another goroutine, whose stack is the one that matters.
		return value
	case runtime.Error:
		return &Error{value: value.Error(), stack: stack}
	default:
		return &Error{value: fmt.Sprintf("a value of type %T", value), stack: stack}
	}
}
