package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
)

// A Detector finds the language of a whole document. The server would detect each sentence's
// language by itself, and often be wrong about short ones.
type Detector struct{ pairs []*tarryv1.LanguagePair }

// NewDetector returns a detector for requests with the given source.
func NewDetector(ctx context.Context, c *client.Client, source string) (d Detector, err error) {
	if lang.IsUnknown(source) {
		d.pairs, err = c.Languages(ctx)
	}
	return d, err
}

// Into returns a detector for one target, which is quicker for many texts if many pairs are served.
func (d Detector) Into(target string) Detector {
	tags := make(lang.Cache)
	wanted, _ := tags.Parse(target) // The server will refuse a bad one.
	return Detector{slices.DeleteFunc(slices.Clone(d.pairs), func(p *tarryv1.LanguagePair) bool {
		into, _ := tags.Parse(p.GetTarget())
		return into.Fit(wanted) == lang.NoFit
	})}
}

// Detect returns the source to send in place of the request's own, and a confidence from 0 to 1.
// If the sample is surely in a language that is not served, it returns that language and an error.
func (d Detector) Detect(request client.Request, sample string) (string, float64, error) {
	served := d.candidates(request)
	if served == nil {
		return request.Source, 0, nil
	}
	source, confidence := lang.Guess(sample, served)
	target, _ := lang.Parse(request.Target)
	if !slices.Contains(served, source) && source != target.Broad() {
		return source.String(), confidence, fmt.Errorf("it seems to be in %v, which nothing translates into %s", source, request.Target)
	}
	return source.String(), confidence, nil
}

// candidates returns the languages that the request's text may be in, or nil if it needs no detection.
func (d Detector) candidates(request client.Request) (served []lang.Tag) {
	tags := make(lang.Cache)
	target, _ := tags.Parse(request.Target) // The server will refuse a bad one.
	for _, p := range d.pairs {
		source, _ := tags.Parse(p.GetSource())
		into, _ := tags.Parse(p.GetTarget())
		hasModel := request.Model == "" || slices.Contains(p.GetModels(), request.Model)
		if hasModel && into.Fit(target) != lang.NoFit && !slices.Contains(served, source.Broad()) {
			served = append(served, source.Broad())
		}
	}
	if len(served) == 1 && request.Source == "" {
		return nil
	}
	return lang.Candidates(served, target)
}
