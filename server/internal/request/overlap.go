package request

import (
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/server/internal/failure"
)

// An overlapKey identifies requests of one session that are versions of the same work.
type overlapKey struct{ name, target string }

// overlapOptions say which requests one overlaps with, and what happens then.
type overlapOptions struct {
	key  overlapKey
	rule overlap.Rule
}

// overlapRule returns the rule for a policy, or the zero value for one that it does not know.
func overlapRule(policy tarryv1.Overlap, cfg *Config) overlap.Rule {
	switch policy {
	case tarryv1.Overlap_OVERLAP_UNSPECIFIED, tarryv1.Overlap_OVERLAP_KEEP_LATEST:
		return overlap.Rule{Policy: overlap.KeepLatest, Limit: 1}
	case tarryv1.Overlap_OVERLAP_PREFER_NEW:
		return overlap.Rule{Policy: overlap.PreferNew, Limit: 1}
	case tarryv1.Overlap_OVERLAP_PREFER_OLD:
		return overlap.Rule{Policy: overlap.PreferOld, Limit: 1}
	case tarryv1.Overlap_OVERLAP_WAIT:
		return overlap.Rule{Policy: overlap.Wait, Limit: 1, MaxWaiting: cfg.KeyWaiting}
	case tarryv1.Overlap_OVERLAP_PARALLEL:
		return overlap.Rule{Policy: overlap.Parallel, Limit: cfg.KeyParallel}
	}
	return overlap.Rule{}
}

// applyOverlapPolicy reports whether r may start at once. If not, it has been dropped, or it
// waits for releaseOverlapKey to start it. The caller holds the lock.
func (s *Session) applyOverlapPolicy(r *request) (mayStart bool) {
	state := s.overlaps[r.overlap.key]
	if state == nil {
		state = new(overlap.State[*request])
		s.overlaps[r.overlap.key] = state
	}
	for _, order := range state.Arrive(r, r.overlap.rule) {
		switch order.Action {
		case overlap.Start:
			mayStart = true
		case overlap.Cancel, overlap.Supersede:
			s.finish(order.Work, failure.New(tarryv1.ErrorReason_ERROR_REASON_SUPERSEDED,
				"a newer request with the same key took its place"))
		case overlap.Drop:
			s.finish(order.Work, failure.New(tarryv1.ErrorReason_ERROR_REASON_DROPPED,
				"older requests with the same key keep their places (%v)", r.overlap.rule))
		}
	}
	return mayStart
}

// releaseOverlapKey starts the requests that waited for r to finish. The caller holds the lock.
func (s *Session) releaseOverlapKey(r *request) {
	state := s.overlaps[r.overlap.key]
	if state == nil {
		return
	}
	for _, order := range state.Leave(r) {
		s.goStartRound(order.Work)
	}
	if state.Running() == 0 {
		delete(s.overlaps, r.overlap.key)
	}
}
