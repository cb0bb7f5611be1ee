package request

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/worker"
)

const maxIDBytes = 256 // and a key's

// A request is one submit, from its receipt until its reply is decided. Once the
// session has it, the session's lock guards it.
type request struct {
	id       string
	index    uint64
	received time.Time
	timeout  time.Duration // zero for none
	patience int32
	raised   bool // patience is the account's least, and less was asked for
	noCache  bool
	exempt   bool   // from the bounds of the queue
	keyed    *keyed // nil without a key

	translation
	bytes      int       // of its text
	characters int       // that it has yet to take from an account's rate
	started    time.Time // of the earliest batch that has answered

	charge       charge
	ticket       *worker.Ticket // of its latest round that was admitted
	timer        *time.Timer    // nil without a timeout
	decided      bool
	older, newer *request // the undecided requests that share its id
}

// parse checks a submit, routes it and splits its text. If that fails, the request it
// returns holds no text and is good only for the reply.
func parse(submit *tarryv1.Submit, received time.Time, router *router, limits *Limits) (*request, *tarryv1.Error) {
	r := &request{
		id:       clip(submit.GetId(), maxIDBytes),
		received: received,
		timeout:  submit.GetTimeout().AsDuration(),
		patience: submit.GetPatience(),
		noCache:  submit.GetNoCache(),
	}
	rule, known := ruleOf(submit.GetOverlap(), limits)
	switch {
	case len(submit.GetId()) > maxIDBytes:
		return r, tooLarge("the id has %d bytes; the limit is %d", len(submit.GetId()), maxIDBytes)
	case len(submit.GetKey()) > maxIDBytes:
		return r, tooLarge("the key has %d bytes; the limit is %d", len(submit.GetKey()), maxIDBytes)
	case len(submit.GetText()) > limits.MaxTextBytes:
		return r, tooLarge("the text has %d bytes; the limit is %d", len(submit.GetText()), limits.MaxTextBytes)
	case r.timeout < 0:
		return r, invalid("the timeout is negative")
	case !known:
		return r, invalid("overlap %d is no policy that this server knows", submit.GetOverlap())
	}
	if failed := r.begin(submit, router); failed != nil {
		return r, failed
	}
	if r.bytes = len(submit.GetText()); submit.GetKey() != "" {
		r.keyed = &keyed{key{submit.GetKey(), r.route.target}, rule}
	}
	return r, nil
}

// reply returns the request's reply: the failure if there is one, else its translation.
func (r *request) reply(failed *tarryv1.Error) *tarryv1.TranslateResponse {
	total := time.Since(r.received)
	queued := total
	if !r.started.IsZero() {
		queued = r.started.Sub(r.received)
	}
	reply := &tarryv1.TranslateResponse{
		Id:     r.id,
		Index:  r.index,
		Queued: durationpb.New(queued),
		Ran:    durationpb.New(total - queued),
		Error:  failed,
	}
	if r.route != nil {
		reply.Source, reply.Target = r.route.source, r.route.target
	}
	if r.doc != nil {
		reply.Model = r.route.model
	}
	if failed == nil {
		reply.Text, reply.Warnings = r.result, r.warnings
		if r.raised {
			reply.Warnings = slices.Insert(r.warnings[:min(len(r.warnings), maxWarnings-1)], 0, access.RaisedWarning(r.patience))
		}
	}
	return reply
}
