package web

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strings"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/pipeline"
)

// sampleBytes is enough prose to tell a language by.
const sampleBytes = 2 << 10

type detection struct {
	Confidence float64 `json:"confidence"` // from 0 to 100
	Language   string  `json:"language"`
}

func detectionOf(language string, confidence float64) detection {
	return detection{math.Round(100 * confidence), language}
}

func (b *backend) detect(w http.ResponseWriter, r *http.Request, f *form) error {
	served, err := b.listLanguages(r.Context())
	if err = cmp.Or(b.checkTexts(f), err); err != nil {
		return err
	}
	tags := make([]lang.Tag, len(served))
	for i, l := range served {
		tags[i], _ = lang.Parse(l.Code) // the server lists only tags
	}
	tag, confidence := lang.Guess(sampleOf(f.q, document.Text), tags)
	writeJSON(w, http.StatusOK, []detection{detectionOf(tag.String(), confidence)})
	return nil
}

// settleSource replaces a request's "auto" with one language for all its texts.
func (b *backend) settleSource(ctx context.Context, req *client.Request, sample string) (detection, error) {
	detector, err := pipeline.NewDetector(ctx, b.client, req.Source)
	if err != nil {
		return detection{}, err
	}
	source, confidence, err := detector.Detect(*req, sample)
	if err != nil {
		return detection{}, badRequest("%v", err)
	}
	req.Source = source
	return detectionOf(source, confidence), nil
}

// sampleOf returns some prose from the first of the texts.
func sampleOf(texts []string, format document.Format) string {
	var sample strings.Builder
	for _, text := range texts {
		if sample.Len() >= sampleBytes {
			break
		}
		if doc, err := document.Parse(text, document.Options{Format: format}); err == nil { // else the server will say why not
			sample.WriteString(doc.Sample())
		}
	}
	return sample.String()
}
