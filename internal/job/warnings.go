package job

import (
	"slices"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/warning"
)

// A storedWarning is a warning as the store keeps it.
type storedWarning struct {
	Code warning.Code `json:"code"`
	Text string       `json:"text"`
}

// warningsOf returns a reply's warnings about its translation. The others concern only that one request.
func warningsOf(reply client.Reply) (stored []storedWarning) {
	for _, w := range warning.FromReply(reply.Warnings, reply.WarningCodes) {
		if w.IsAboutTranslation() {
			stored = append(stored, storedWarning(w))
		}
	}
	return stored
}

// isUntranslated reports whether some of the sentence was left in its source language.
func (m memoryEntry) isUntranslated() bool {
	return slices.ContainsFunc(m.Warnings, func(w storedWarning) bool { return w.Code == warning.Untranslated })
}

// fileWarnings are the warnings about one output file. Its record keeps them, so that a run can
// report them without reading the file.
type fileWarnings struct {
	Count uint32 `json:"count"`
	// First has up to maxReported of them. Each one's text starts with its line and target.
	First []storedWarning `json:"first"`
	// Untranslated is set if the server gave any of them with that code. The file then never counts as up to date.
	Untranslated bool `json:"untranslated,omitempty"`
}

// warnings returns the warnings of a finished output's sentences, whether they are new or remembered.
func (out *output) warnings() (found fileWarnings) {
	for i, t := range out.sentences {
		warnings := slices.Clip(t.Warnings)
		for _, w := range out.doc.Warnings(i, t.Text) { // The memory lacks these, since they depend on the file.
			warnings = append(warnings, storedWarning(w))
		}
		found.Count += uint32(len(warnings))
		found.Untranslated = found.Untranslated || t.isUntranslated()
		for _, w := range warnings {
			if len(found.First) < maxReported {
				found.First = append(found.First, storedWarning{Code: w.Code, Text: out.where(i) + w.Text})
			}
		}
	}
	return found
}

// A warningReport counts warnings, and describes up to maxReported of them.
type warningReport struct {
	count uint32
	first []*tarryv1.FileProblem
}

// add takes the warnings about an output of the input file at path.
func (r *warningReport) add(path string, found fileWarnings) {
	r.count += found.Count
	for _, w := range found.First {
		r.first = appendReport(r.first, &tarryv1.FileProblem{Path: validText(path), Message: validText(w.Text), WarningCode: w.Code})
	}
}

// reportWarnings adds to the run's warnings.
func (s *syncer) reportWarnings(report warningReport) {
	if report.count == 0 {
		return
	}
	s.update(func(r *tarryv1.Run) {
		r.WarningCount += report.count
		r.Warnings = appendReport(r.GetWarnings(), report.first...)
	})
}
