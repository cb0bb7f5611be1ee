package native

import (
	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/warning"
)

var (
	warningLowConfidence = warning.Warning{Code: warning.LowConfidence, Text: "the model was unsure of this translation"}
	warningOmission      = warning.Warning{Code: warning.Omission, Text: "the translation seems to leave out part of its source"}
)

// BenchmarkWarnings shows which sentences these limits flag.
const (
	// A translation is doubtful if its mean surprisal, in nats a token, exceeds its family's limit.
	// Bergamot's is lower because its models learn from a larger one's output, which makes them surer.
	maxSurprisalT5       = 0.55
	maxSurprisalBergamot = 0.35
	// priorTokens count in the mean as certain. A short text often has one token with several good
	// choices, and too few others to make up for it.
	priorTokens = 2

	// A translation may leave this share of its source's letters unaligned, and a short word more.
	maxOmittedShare = 0.25
	spareLetters    = 5
)

// qualityWarnings returns the reasons to doubt a finished translation.
func (r *row) qualityWarnings() (warnings []warning.Warning) {
	limit := maxSurprisalT5
	if r.model.Family == checkpoint.Bergamot {
		limit = maxSurprisalBergamot
	}
	surprisal, tokens := r.guard.Surprisal()
	if surprisal/float64(tokens+priorTokens) > limit {
		warnings = append(warnings, warningLowConfidence)
	}
	if r.aligner != nil {
		omitted, letters := r.aligner.Omitted()
		if float64(omitted) > maxOmittedShare*float64(letters)+spareLetters {
			warnings = append(warnings, warningOmission)
		}
	}
	return warnings
}
