package job

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/text"
)

// maxUnitTextBytes bounds an imported sentence, and its translation.
const maxUnitTextBytes = 32 << 10

func (s service) ExportMemory(_ context.Context, in *tarryv1.ExportMemoryRequest) (*tarryv1.ExportMemoryResponse, error) {
	r, err := s.find(in.GetJob())
	if err != nil {
		return nil, err
	}
	start, ok := parsePageToken(in.GetPageToken())
	if !ok {
		return nil, status.Error(codes.InvalidArgument, "the page token did not come from an export")
	}
	page, next, err := r.store.exportPage(start)
	if err != nil {
		return nil, statusOf(err)
	}
	if next.bucket != "" {
		page.NextPageToken = next.bucket + ":" + hex.EncodeToString(next.key)
	}
	return page, nil
}

func parsePageToken(token string) (start pageStart, ok bool) {
	if token == "" {
		return pageStart{bucket: correctionsBucket}, true
	}
	name, digits, _ := strings.Cut(token, ":")
	key, err := hex.DecodeString(digits)
	return pageStart{name, key}, err == nil && (name == correctionsBucket || name == memoryBucket)
}

func (s service) ImportMemory(_ context.Context, in *tarryv1.ImportMemoryRequest) (*tarryv1.ImportMemoryResponse, error) {
	r, err := s.find(in.GetJob())
	if err != nil {
		return nil, err
	}
	imported := make([]importedCorrection, len(in.GetUnits()))
	for i, unit := range in.GetUnits() {
		err := CheckUnit(unit)
		if err == nil && !slices.Contains(r.spec.Targets, unit.GetTarget()) {
			err = fmt.Errorf("%.100q is not one of the job's targets", unit.GetTarget())
		}
		if err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "unit %d: %v", i+1, err)
		}
		imported[i] = importedCorrection{
			correction:  correction{Source: unit.GetSource(), Target: unit.GetTarget(), Sentence: unit.GetSentence(), Text: unit.GetTranslation()},
			isUnchanged: unit.GetDigest() == digestOf(unit.GetTranslation()),
		}
	}

	apply := r.store.importCorrections
	if in.GetRemove() {
		apply = r.store.removeCorrections
	}

	// The lock keeps a run from writing an output without this change, and recording it as up to date.
	r.outputMu.Lock()
	defer r.outputMu.Unlock()
	changed, err := apply(imported)
	if err != nil {
		return nil, statusOf(err)
	}
	return &tarryv1.ImportMemoryResponse{Changed: uint32(changed)}, nil
}

// CheckUnit says why no job could import a unit, or returns nil. It does not quote the unit's text.
func CheckUnit(unit *tarryv1.MemoryUnit) error {
	if _, err := lang.Parse(unit.GetSource()); err != nil {
		return fmt.Errorf("its source: %w", err)
	}
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\t' }
	for _, s := range []string{unit.GetSentence(), unit.GetTranslation()} {
		switch {
		case strings.TrimSpace(s) == "":
			return errors.New("its sentence or its translation is empty")
		case len(s) > maxUnitTextBytes:
			return fmt.Errorf("its sentence or its translation has more than %d KiB", maxUnitTextBytes>>10)
		case strings.ContainsAny(s, text.LineBreaks) || strings.ContainsFunc(s, isControl):
			return errors.New("it has a line break or a control character")
		}
	}
	if !document.SameTags(unit.GetSentence(), unit.GetTranslation()) {
		return errors.New("its translation does not have the inline codes of its sentence, with each pair in order")
	}
	return nil
}
