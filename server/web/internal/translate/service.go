// Package translate does what any HTTP API needs to translate: it checks and translates a list of
// texts or an uploaded file, at once or in the background, and keeps translated files for download.
package translate

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// A Service holds what all APIs share.
type Service struct {
	Downloads *Downloads
	Documents *Documents

	textPatience, filePatience int32
}

// NewService returns a service with the given default patiences. The caller must call Close.
func NewService(textPatience, filePatience int32) *Service {
	downloads := newDownloads()
	return &Service{Downloads: downloads, Documents: newDocuments(downloads), textPatience: textPatience, filePatience: filePatience}
}

// Close ends the documents that are being translated, waits for them, and drops all files. No request may be running.
func (s *Service) Close() {
	s.Documents.Close()
	s.Downloads.Clear()
}

// ParsePatience reads the value of the field or the header for patience. An empty one is 0.
func ParsePatience(value string) (int32, error) {
	patience, err := strconv.ParseInt(cmp.Or(value, "0"), 10, 32)
	if err != nil {
		return 0, transport.BadRequest("patience must be a whole number that fits 32 bits, not %.40q", value)
	}
	return int32(patience), nil
}

// setPatience gives a request the fallback if it has no patience, and raises one that its API key
// may not ask for. The backend would raise it too, but would warn once for each text.
func setPatience(req *client.Request, fallback int32, rights *tarryv1.Rights) (warnings []warning.Warning) {
	if !req.ExplicitPatience {
		req.Patience = fallback
		req.ExplicitPatience = true
	}
	if rights == nil || req.Patience >= rights.GetMinPatience() {
		return nil
	}
	req.Patience = rights.GetMinPatience()
	return []warning.Warning{{Code: warning.PatienceRaised, Text: access.RaisedWarning(req.Patience)}}
}

// detectSource replaces a request's "auto" with the sample's language, and returns a confidence from 0 to 1.
func detectSource(r *transport.Request, req *client.Request, sample string) (confidence float64, err error) {
	detector, err := pipeline.NewDetector(r.Context(), r.Client, req.Source)
	if err != nil {
		return 0, err
	}
	req.Source, confidence, err = detector.Detect(*req, sample)
	if err != nil {
		cause := transport.Cause{Code: transport.CodeUnsupportedLanguage, Language: req.Source}
		return 0, cause.Errorf(http.StatusBadRequest, "%v", err)
	}
	return confidence, nil
}

// A Result holds translations in the order of their pieces, and the first warnings about them.
type Result struct {
	Translations []string
	Warnings     []warning.Warning
	// Source is the language that was translated from. If it was detected, Confidence is from 0 to 1.
	Source     string
	Confidence float64

	prefix func(index int) string // starts a message about a piece
}

// record stores a piece's reply, or returns its failure.
func (r *Result) record(piece pipeline.Piece, reply client.Reply) error {
	r.Translations[piece.Index] = reply.Text
	return r.check(piece.Index, reply)
}

// check keeps the warnings of a reply about a piece, or returns its failure.
func (r *Result) check(index int, reply client.Reply) error {
	if reply.Err != nil {
		return fmt.Errorf("%s%w", r.prefix(index), reply.Err)
	}
	for _, w := range warning.FromReply(reply.Warnings, reply.WarningCodes) {
		r.warn(index, w)
	}
	return nil
}

// warn adds a warning about a piece, if there is room.
func (r *Result) warn(index int, w warning.Warning) {
	if len(r.Warnings) < MaxWarnings {
		w.Text = r.prefix(index) + w.Text
		r.Warnings = append(r.Warnings, w)
	}
}
