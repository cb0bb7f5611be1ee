package request

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/worker"
)

const (
	maxIDBytes  = 256 // and a key's
	maxWarnings = 16

	// A translation may be maxGrowth times the longest text, and always replyFloorBytes.
	// The floor keeps replies under the 4 MiB at which gRPC clients end a stream.
	maxGrowth       = 8
	replyFloorBytes = 3 << 20
)

// A request is one submit, from its receipt until its reply is decided. Once the
// session has it, the session's lock guards it.
type request struct {
	id       string
	index    uint64
	received time.Time
	timeout  time.Duration // zero for none
	patience int32
	noCache  bool
	exempt   bool   // from the bounds of the queue
	keyed    *keyed // nil without a key

	model string
	pair  worker.Pair
	text  string
	spans []text.Span // what of text is to be translated

	translations []string // by span
	translated   int      // bytes in translations
	left         int      // spans without an outcome
	warnings     []string
	started      time.Time // of the earliest batch that has answered

	charge       charge
	ticket       *worker.Ticket // nil until it is admitted
	timer        *time.Timer    // nil without a timeout
	decided      bool
	older, newer *request // the undecided requests that share its id
}

// parse checks a submit, routes it and splits its text. If that fails, the request it
// returns holds no text and is good only for the reply.
func parse(submit *tarryv1.Submit, router *router, limits *Limits) (*request, *tarryv1.Error) {
	r := &request{
		id:       clip(submit.GetId(), maxIDBytes),
		received: time.Now(),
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
	route, failed := router.find(wish{submit.GetSource(), submit.GetTarget(), submit.GetModel()})
	if failed != nil {
		return r, failed
	}

	r.pair, r.text = route.Pair, submit.GetText()
	if submit.GetKey() != "" {
		r.keyed = &keyed{key{submit.GetKey(), route.Target}, rule}
	}
	if route.model != "" {
		r.spans = text.Split(r.text)
	}
	if r.left = len(r.spans); r.left > 0 {
		r.model = route.model
		r.translations = make([]string, r.left)
	}
	return r, nil
}

// record takes the outcome of sentence i, and returns the failure that it means, if any.
func (r *request) record(i int, outcome worker.Outcome, maxTextBytes int) *tarryv1.Error {
	if !outcome.Started.IsZero() && (r.started.IsZero() || outcome.Started.Before(r.started)) {
		r.started = outcome.Started
	}
	if outcome.Err != nil {
		return engineFailed("sentence %d of %d: %v", i+1, len(r.spans), outcome.Err)
	}
	r.translations[i] = oneLine(strings.ToValidUTF8(outcome.Text, "\uFFFD"))
	r.translated += len(r.translations[i])
	if limit := max(maxGrowth*maxTextBytes, replyFloorBytes); r.translated > limit {
		return engineFailed("the translation has more than %d bytes", limit)
	}
	for _, warning := range outcome.Warnings {
		if warning = clip(warning, maxMessageBytes); len(r.warnings) < maxWarnings && !slices.Contains(r.warnings, warning) {
			r.warnings = append(r.warnings, warning)
		}
	}
	r.left--
	return nil
}

// oneLine keeps an engine from adding lines: no sentence that it is given has a break.
func oneLine(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r", ""), "\n", " ")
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
		Source: r.pair.Source,
		Target: r.pair.Target,
		Model:  r.model,
		Queued: durationpb.New(queued),
		Ran:    durationpb.New(total - queued),
		Error:  failed,
	}
	if failed == nil {
		reply.Text, reply.Warnings = text.Join(r.text, r.spans, r.translations), r.warnings
	}
	return reply
}
