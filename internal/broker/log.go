package broker

import (
	"fmt"
	"sync/atomic"

	"go.uber.org/zap"
)

// A logger passes on the server's warnings and errors, and keeps the first that would have ended
// the process for Start to return.
type logger struct {
	*zap.SugaredLogger
	fatal atomic.Pointer[error]
}

func (l *logger) Noticef(format string, v ...any) { l.Debugf(format, v...) }

func (*logger) Tracef(string, ...any) {}

func (l *logger) Fatalf(format string, v ...any) {
	err := fmt.Errorf(format, v...)
	if !l.fatal.CompareAndSwap(nil, &err) {
		l.Error(err)
	}
}
