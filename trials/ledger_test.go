//go:build linux

package trials

import (
	"fmt"
	"strings"
	"sync"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A ledger holds the submits of one stream that await their replies.
type ledger struct {
	mu   sync.Mutex
	next uint64
	open map[uint64]entry // by index
}

type entry struct {
	*tarryv1.Submit
	cancelled bool
}

// enter must come before the submit is sent.
func (l *ledger) enter(s *tarryv1.Submit, toBeCancelled bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = make(map[uint64]entry)
	}
	l.open[l.next] = entry{s, toBeCancelled}
	l.next++
}

// settle closes the entry that a reply answers, or says what is wrong with the reply.
func (l *ledger) settle(reply *tarryv1.TranslateResponse) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	e, ok := l.open[reply.GetIndex()]
	delete(l.open, reply.GetIndex())
	switch {
	case !ok:
		return fmt.Errorf("no submit awaits the reply %.300v", reply)
	case reply.GetId() != e.GetId() || !e.explains(reply):
		return fmt.Errorf("the submit %.300v got the reply %.300v", e.Submit, reply)
	}
	return nil
}

func (e entry) explains(reply *tarryv1.TranslateResponse) bool {
	poisonous := strings.Contains(e.GetText(), poison)
	switch reply.GetError().GetReason() {
	case tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED:
		return reply.GetError() == nil && !poisonous && reply.GetText() == strings.ToUpper(e.GetText())
	case tarryv1.ErrorReason_ERROR_REASON_CANCELLED:
		return e.cancelled
	case tarryv1.ErrorReason_ERROR_REASON_TIMED_OUT:
		return e.GetTimeout() != nil
	case tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED:
		return poisonous
	default:
		return false
	}
}

// balance fails if a submit has had no reply.
func (l *ledger) balance() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.open {
		return fmt.Errorf("%d submits have no reply, such as %.300v", len(l.open), e.Submit)
	}
	return nil
}
