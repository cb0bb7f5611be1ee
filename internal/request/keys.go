package request

import (
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/overlap"
)

// Requests of one session overlap if they share a key.
type key struct{ name, target string }

// keyed is a request's part in that.
type keyed struct {
	key  key
	rule overlap.Rule
}

// ruleOf returns the rule that a submit asks for.
func ruleOf(policy tarryv1.Overlap, limits *Limits) (overlap.Rule, bool) {
	switch policy {
	case tarryv1.Overlap_OVERLAP_UNSPECIFIED, tarryv1.Overlap_OVERLAP_KEEP_LATEST:
		return overlap.Rule{Policy: overlap.KeepLatest, Limit: 1}, true
	case tarryv1.Overlap_OVERLAP_PREFER_NEW:
		return overlap.Rule{Policy: overlap.PreferNew, Limit: 1}, true
	case tarryv1.Overlap_OVERLAP_PREFER_OLD:
		return overlap.Rule{Policy: overlap.PreferOld, Limit: 1}, true
	case tarryv1.Overlap_OVERLAP_WAIT:
		return overlap.Rule{Policy: overlap.Wait, Limit: 1, MaxWaiting: limits.KeyWaiting}, true
	case tarryv1.Overlap_OVERLAP_PARALLEL:
		return overlap.Rule{Policy: overlap.Parallel, Limit: limits.KeyParallel}, true
	}
	return overlap.Rule{}, false
}

// arrive puts r to its key, and reports whether it may start at once. If not, it has been
// dropped, or will be started when its turn comes.
func (s *Session) arrive(r *request) (start bool) {
	state := s.keys[r.keyed.key]
	if state == nil {
		state = new(overlap.State[*request])
		s.keys[r.keyed.key] = state
	}
	for _, order := range state.Arrive(r, r.keyed.rule) {
		switch order.Action {
		case overlap.Start:
			start = true
		case overlap.Cancel, overlap.Supersede:
			s.decide(order.Work, superseded())
		case overlap.Drop:
			s.decide(order.Work, dropped(r.keyed.rule))
		}
	}
	return start
}

// leave takes a decided request from its key, and starts those whose turn that makes it.
func (s *Session) leave(r *request) {
	state := s.keys[r.keyed.key]
	if state == nil {
		return
	}
	for _, order := range state.Leave(r) {
		s.startLater(order.Work)
	}
	if state.Running() == 0 {
		delete(s.keys, r.keyed.key)
	}
}
