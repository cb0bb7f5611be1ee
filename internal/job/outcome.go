package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// An outcome collects the replies of a run, and decides whether the run has failed.
type outcome struct {
	translated     int // sentences that a model has translated
	engineFailures int // sentences that an engine has refused, or crashed on
	failedRoutes   []*route
}

// add counts a reply. It returns the reply's failure if that must stop the whole run.
func (o *outcome) add(r *route, reply client.Reply) error {
	failure, ok := errors.AsType[*client.Error](reply.Err)
	switch {
	case reply.Err == nil:
		if reply.Model != "" {
			o.translated++
		}
	case !ok, failure.Reason == tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN:
		return reply.Err
	case !failure.TextSpecific:
		if r.failure.CompareAndSwap(nil, failure) {
			o.failedRoutes = append(o.failedRoutes, r)
		}
	case failure.Reason == tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED:
		o.engineFailures++
	}
	return nil
}

// err returns why a run that has been through all its files has failed, or nil. The reason is
// logged, so it leaves out the failures of single sentences, which may quote them.
func (o *outcome) err(targets []string) error {
	var reasons, others []string
	for _, target := range targets {
		i := slices.IndexFunc(o.failedRoutes, func(r *route) bool { return r.target == target })
		if i < 0 {
			others = append(others, target)
		} else {
			reasons = append(reasons, fmt.Sprintf("into %s: %v", target, o.failedRoutes[i].failure.Load()))
		}
	}
	switch {
	case o.translated == 0 && o.engineFailures > 0:
		reasons = append(reasons, "nothing was translated, and the engine failed on "+english.Plural(o.engineFailures, "sentence", ""))
	case len(reasons) == 0:
		return nil
	case len(others) > 0:
		reasons = append(reasons, "the run went on with "+english.WordSeries(others, "and"))
	}
	return errors.New(strings.Join(reasons, "; "))
}
