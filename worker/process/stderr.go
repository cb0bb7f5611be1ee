package process

import (
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapio"

	"github.com/tarry/tarry/internal/child"
)

// maxLogLineBytes bounds what is buffered for a program that never ends its line.
const maxLogLineBytes = 64 << 10

// stderr receives a program's standard error. It logs it, keeps its end, and while the
// program starts takes it as a sign of life.
type stderr struct {
	log      zapio.Writer
	buffered int // an upper bound on the bytes that log holds
	tail     child.Tail

	timeout  time.Duration
	mu       sync.Mutex
	deadline *time.Timer // nil once the program is ready
}

func newStderr(log *zap.Logger, timeout time.Duration, fail func(error)) *stderr {
	return &stderr{
		log:     zapio.Writer{Log: log, Level: zap.InfoLevel},
		timeout: timeout,
		deadline: time.AfterFunc(timeout, func() {
			fail(fmt.Errorf("it was not ready, and silent for %v", timeout))
		}),
	}
}

func (s *stderr) Write(p []byte) (int, error) {
	s.mu.Lock()
	if s.deadline != nil {
		s.deadline.Reset(s.timeout)
	}
	s.mu.Unlock()

	_, _ = s.tail.Write(p)
	n, err := s.log.Write(p)
	s.buffered += n
	if s.buffered > maxLogLineBytes {
		s.buffered = 0
		_ = s.log.Sync()
	}
	return n, err
}

// started ends the start-up deadline.
func (s *stderr) started() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.deadline != nil {
		s.deadline.Stop()
		s.deadline = nil
	}
}

func (s *stderr) close() {
	s.started()
	_ = s.log.Close()
}

// appendTail adds the end of the program's standard error to the cause of its exit.
func (s *stderr) appendTail(cause error) error {
	if tail := s.tail.String(); tail != "" {
		return fmt.Errorf("%w; its last words:\n%s", cause, tail)
	}
	return cause
}
