//go:build linux

package trials

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// pendingSubmits holds the submits of one stream that await their replies.
type pendingSubmits struct {
	nativeTranslations map[string]string // by text; any other text comes back in upper case

	mu   sync.Mutex
	next uint64
	open map[uint64]pendingSubmit // by index
}

type pendingSubmit struct {
	*tarryv1.Submit
	translation string
	cancelled   bool
}

// add records a submit. Call it before the submit is sent.
func (p *pendingSubmits) add(s *tarryv1.Submit, toBeCancelled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = make(map[uint64]pendingSubmit)
	}
	p.open[p.next] = pendingSubmit{s, cmp.Or(p.nativeTranslations[s.GetText()], strings.ToUpper(s.GetText())), toBeCancelled}
	p.next++
}

// checkReply removes the submit that a reply answers, or says what is wrong with the reply.
func (p *pendingSubmits) checkReply(reply *tarryv1.TranslateResponse) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	e, ok := p.open[reply.GetIndex()]
	delete(p.open, reply.GetIndex())
	switch {
	case !ok:
		return fmt.Errorf("no submit awaits the reply %.300v", reply)
	case reply.GetId() != e.GetId() || !e.allows(reply):
		return fmt.Errorf("the submit %.300v got the reply %.300v", e.Submit, reply)
	}
	return nil
}

func (e pendingSubmit) allows(reply *tarryv1.TranslateResponse) bool {
	poisoned := strings.Contains(e.GetText(), poison)
	switch reply.GetError().GetReason() {
	case tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED:
		return reply.GetError() == nil && !poisoned && reply.GetText() == e.translation
	case tarryv1.ErrorReason_ERROR_REASON_CANCELLED:
		return e.cancelled
	case tarryv1.ErrorReason_ERROR_REASON_TIMED_OUT:
		return e.GetTimeout() != nil
	case tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED:
		return poisoned
	default:
		return false
	}
}

// checkEmpty fails if a submit has had no reply.
func (p *pendingSubmits) checkEmpty() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.open {
		return fmt.Errorf("%d submits have no reply, such as %.300v", len(p.open), e.Submit)
	}
	return nil
}
