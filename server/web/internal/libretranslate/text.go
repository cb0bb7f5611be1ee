package libretranslate

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// A textReply has one value in each field, or an array if q was an array.
type textReply struct {
	TranslatedText   any `json:"translatedText"`
	DetectedLanguage any `json:"detectedLanguage,omitempty"`
	Alternatives     any `json:"alternatives,omitempty"`
}

type detection struct {
	Confidence float64 `json:"confidence"` // from 0 to 100
	Language   string  `json:"language"`
}

func detectionOf(language string, confidence float64) []detection {
	return []detection{{math.Round(100 * confidence), codeOf(language)}}
}

func (a api) serveTranslate(w http.ResponseWriter, r *transport.Request, f *Form) error {
	texts, textsErr := f.texts(r)
	req, requestErr := f.request()
	if err := cmp.Or(textsErr, requestErr); err != nil {
		return err
	}
	alternatives, err := strconv.Atoi(cmp.Or(f.alternatives, "0"))
	if err != nil {
		return transport.BadRequest("alternatives must be a whole number, not %.40q", f.alternatives)
	}
	switch strings.ToLower(f.format) {
	case "", "text":
	case "html":
		req.Format = tarryv1.Format_FORMAT_HTML
	default:
		return transport.BadRequest("format must be text or html, not %.40q", f.format)
	}

	result, err := a.service.TranslateTexts(r, req, texts)
	if err != nil {
		return err
	}
	reply := textReply{TranslatedText: shapeLikeQ(f, result.Translations)}
	if lang.IsAuto(req.Source) {
		reply.DetectedLanguage = shapeLikeQ(f, slices.Repeat(detectionOf(result.Source, result.Confidence), len(f.q)))
	}
	if alternatives > 0 {
		reply.Alternatives = shapeLikeQ(f, slices.Repeat([][]string{{}}, len(f.q)))
	}
	writeReply(w, reply, result.Warnings)
	return nil
}

func shapeLikeQ[T any](f *Form, values []T) any {
	if f.isArray {
		return values
	}
	return values[0]
}

func (f *Form) texts(r *transport.Request) (translate.Texts, error) {
	if len(f.q) == 0 || !f.isArray && f.q[0] == "" {
		return translate.Texts{}, transport.BadRequest("q is required")
	}
	return translate.NewTexts(r, "q", f.q)
}

func serveDetect(w http.ResponseWriter, r *transport.Request, f *Form) error {
	texts, textsErr := f.texts(r)
	served, servedErr := listLanguages(r)
	if err := cmp.Or(textsErr, servedErr); err != nil {
		return err
	}
	tags := make([]lang.Tag, len(served))
	for i, l := range served {
		tags[i], _ = lang.Parse(l.Code) // The server lists only valid tags.
	}
	sample, err := texts.SampleForDetection(r)
	if err != nil {
		return err
	}
	tag, confidence := lang.Guess(sample, tags)
	transport.WriteJSON(w, http.StatusOK, detectionOf(tag.String(), confidence))
	return nil
}
