package lines

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
)

// A Detector settles the language of a whole document. Left to the server, each sentence
// would be judged alone, and short ones often wrongly.
type Detector struct{ pairs []*tarryv1.LanguagePair }

// NewDetector returns a detector for requests with the given source.
func NewDetector(ctx context.Context, c *client.Client, source string) (d Detector, err error) {
	if source == "" || lang.IsAuto(source) {
		d.pairs, err = c.Languages(ctx)
	}
	return d, err
}

// Source returns the source to send in place of the request's own. It fails if the document
// is surely in a language that is not served.
func (d Detector) Source(request client.Request, doc *document.Document) (string, error) {
	source, _, err := d.Guess(request, doc.Sample())
	return source, err
}

// Guess is Source for a sample of prose, and also returns the confidence, from 0 to 1.
func (d Detector) Guess(request client.Request, sample string) (string, float64, error) {
	served := d.choices(request)
	if served == nil {
		return request.Source, 0, nil
	}
	source, confidence := lang.Guess(sample, served)
	if target, _ := lang.Parse(request.Target); !slices.Contains(served, source) && source != target.Broad() {
		return source.String(), confidence, fmt.Errorf("it seems to be in %v, which nothing translates into %s", source, request.Target)
	}
	return source.String(), confidence, nil
}

// choices returns the sources that are served for the request, or nil if it needs no detection.
func (d Detector) choices(request client.Request) (served []lang.Tag) {
	tags := make(lang.Cache)
	target, _ := tags.Parse(request.Target) // the server will say what is wrong with it
	for _, p := range d.pairs {
		source, _ := tags.Parse(p.GetSource())
		into, _ := tags.Parse(p.GetTarget())
		if into.Fit(target) != lang.NoFit && (request.Model == "" || slices.Contains(p.GetModels(), request.Model)) &&
			!slices.Contains(served, source.Broad()) {
			served = append(served, source.Broad())
		}
	}
	if len(served) == 1 && request.Source == "" {
		return nil
	}
	return served
}
