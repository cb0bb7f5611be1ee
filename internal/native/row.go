package native

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tarry/tarry/internal/native/align"
	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/warning"
)

var (
	warningCutShort = warning.Warning{Code: warning.CutShort, Text: "the translation ran far longer than its source, and was cut short"}
	warningUnknown  = warning.Warning{Code: warning.MissingCharacters, Text: "the model's vocabulary lacks some characters, which are left out"}
)

var errCancelled = errors.New("cancelled")

// A Request is one sentence to translate.
type Request struct {
	// Source and Target are one of the model's pairs.
	Source, Target string
	Text           string
	// Patience is how many later requests may pass this one. It is negative for an urgent one.
	Patience int32
	// Align asks for the result's alignments. That never changes its text or its warnings.
	Align bool
}

// A Result answers a [Request].
type Result struct {
	Text     string
	Warnings []warning.Warning
	// Alignments has an entry for each token of the text that aligns to something, in order, if
	// the request asked and the model aligns.
	Alignments []Alignment
	// Err, if set, is why there is no translation.
	Err error
}

// An Alignment says that a span of a translation comes from a span of its source.
type Alignment = align.Link

func failure(err error) Result { return Result{Err: err} }

// A row is a sentence that is being translated. Once it is placed, only its core touches it,
// except to cancel it.
type row struct {
	Request
	model     *model
	answer    func(Result)
	cancelled atomic.Bool
	// rank orders rows, the lowest first.
	rank int64

	source    codec.Source
	tokens    int // of the source, with its prefix and end
	maxOutput int
	sequence  *transformer.Sequence
	aligner   *align.Aligner // nil if the model does not align
}

// newRow returns the row for a request. If that needs no translating or cannot be
// translated, newRow answers it and returns nil.
func newRow(m *model, req Request, answer func(Result)) *row {
	pair := checkpoint.Pair{Source: req.Source, Target: req.Target}
	if !slices.Contains(m.Pairs, pair) {
		answer(failure(fmt.Errorf("the model does not translate %s-%s", req.Source, req.Target)))
		return nil
	}
	source := m.codec.Encode(req.Text, m.Aligns)
	if len(source.IDs) == 0 {
		// Given nothing, a model makes a sentence up.
		answer(Result{Text: req.Text})
		return nil
	}
	ids := slices.Concat(m.prefixes[pair], source.IDs, []int32{m.network.End()})
	if len(ids) > m.maxTokens {
		answer(failure(fmt.Errorf("the sentence takes %d tokens and the model's limit is %d: split it into shorter sentences",
			len(ids), m.maxTokens)))
		return nil
	}
	r := &row{
		Request:   req,
		model:     m,
		answer:    answer,
		source:    source,
		tokens:    len(ids),
		maxOutput: min(outputLimit(len(source.IDs)), m.maxTokens),
		sequence:  m.network.NewSequence(ids, false),
	}
	if m.Aligns {
		r.aligner = align.New(req.Text, source.Spans)
	}
	return r
}

// outputLimit returns how many tokens a translation may have, which stops a model that
// repeats itself. No German or French reference in the NTREX test set exceeds three times
// its source's tokens by more than 8.
func outputLimit(sourceTokens int) int { return 3*sourceTokens + 16 }

// levels is how many lanes a core has: for urgent rows, for patience 0, and for each number
// of digits that an int32 can have.
const levels = 12

// level returns the row's lane. Rows of similar patience share one, and thus each step's
// pass over the weights.
func (r *row) level() int {
	if r.Patience < 0 {
		return 0
	}
	level := 1
	for p := r.Patience; p > 0; p /= 10 {
		level++
	}
	return level
}

// advance takes note of the token that was just decoded. If that was the last, it returns the result.
func (r *row) advance() (_ Result, isDone bool) {
	r.followAttention()
	ids := r.sequence.Output
	if ids[len(ids)-1] == r.model.network.End() {
		return r.result(ids[:len(ids)-1]), true
	}
	if len(ids) == r.maxOutput {
		return r.result(ids, warningCutShort), true
	}
	return Result{}, false
}

func (r *row) result(ids []int32, warnings ...warning.Warning) Result {
	target := r.model.codec.Decode(r.source, r.Target, ids)
	if r.source.HasUnknown || target.HasUnknown {
		warnings = append(warnings, warningUnknown)
	}
	result := Result{Text: target.Text, Warnings: warnings}
	if r.Align && r.aligner != nil {
		result.Alignments = r.aligner.Links(target)
	}
	return result
}
