package native

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tarry/tarry/internal/native/align"
	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/native/guard"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/numeral"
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

	source   codec.Source
	tokens   int // of the source, with its prefix and end
	sequence *transformer.Sequence
	guard    *guard.Guard
	aligner  *align.Aligner // nil if the model does not align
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
		Request:  req,
		model:    m,
		answer:   answer,
		source:   source,
		tokens:   len(ids),
		sequence: m.network.NewSequence(ids, false),
	}
	r.guard = r.newGuard(min(outputLimit(len(source.IDs)), m.maxTokens))
	if m.Aligns {
		r.aligner = align.New(req.Text, source.Spans)
	}
	return r
}

func (r *row) newGuard(maxTokens int) *guard.Guard {
	return guard.New(guard.Config{
		Source:         numeral.Text{Text: r.Text, Language: r.Source},
		SourceIDs:      r.source.IDs,
		TargetLanguage: r.Target,
		Vocabulary:     r.model.codec.Target,
		End:            r.model.network.End(),
		MaxTokens:      maxTokens,
	})
}

// outputLimit returns how many tokens a translation may have, which stops a model that
// rambles. No German or French reference in the NTREX test set exceeds three times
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

// advance lets the guard choose the token of the step that was just decoded. If that was the
// last, it returns the result.
func (r *row) advance() (_ Result, isDone bool) {
	id, action := r.guard.Next(r.sequence.Choices)
	ids := r.sequence.Output
	ids[len(ids)-1] = id
	r.followAttention()
	switch action {
	case guard.Finish:
		return r.result(ids[:len(ids)-1]), true
	case guard.CutShort:
		return r.result(ids, warningCutShort), true
	case guard.Restart:
		r.restart()
	}
	return Result{}, false
}

// restart drops the translation so far. The source stays encoded.
func (r *row) restart() {
	r.sequence.Restart()
	if r.aligner != nil {
		r.aligner.Reset()
	}
}

func (r *row) result(ids []int32, warnings ...warning.Warning) Result {
	target := r.model.codec.Decode(r.source, r.Target, ids)
	if r.source.HasUnknown || target.HasUnknown {
		warnings = append(warnings, warningUnknown)
	}
	result := Result{Text: target.Text, Warnings: append(warnings, r.qualityWarnings()...)}
	if r.Align && r.aligner != nil {
		result.Alignments = r.aligner.Links(target)
	}
	return result
}
