package deepl

import (
	"cmp"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

type textReply struct {
	Source             string `json:"detected_source_language"`
	Text               string `json:"text"`
	BilledCharacters   *int   `json:"billed_characters,omitempty"`
	ModelType          string `json:"model_type_used,omitempty"`
	TagHandlingVersion string `json:"tag_handling_version,omitempty"`
}

func (a *api) serveTranslate(w http.ResponseWriter, r *transport.Request, p *params) error {
	if len(p.texts) == 0 {
		return transport.BadRequest("text is required")
	}
	texts, textsErr := translate.NewTexts(r, "text", p.texts)
	req, requestErr := a.request(r, p)
	reading, readingErr := p.readingOptions()
	preservesFormatting, preserveErr := p.boolean("preserve_formatting", false)
	showsBilled, billedErr := p.boolean("show_billed_characters", false)
	shared, sharedErr := p.sharedReply(reading.Format)
	if err := cmp.Or(textsErr, requestErr, readingErr, preserveErr, billedErr, sharedErr); err != nil {
		return err
	}
	options := translate.TextOptions{Options: reading}
	if preservesFormatting {
		options.Edit = func(sentence, translation string) string {
			return preserveFormatting(sentence, translation, req.Glossary)
		}
	}

	translations, warnings, err := a.service.TranslateEach(r, req, texts, options)
	if err != nil {
		return err
	}
	replies := make([]textReply, len(translations))
	for i, t := range translations {
		characters := utf8.RuneCountInString(p.texts[i])
		a.usage.add(r.Owner(), characters)
		replies[i] = shared
		replies[i].Source, replies[i].Text = strings.ToUpper(baseCode(t.Source)), t.Text
		if showsBilled {
			replies[i].BilledCharacters = &characters
		}
	}
	translate.AddWarnings(w.Header(), warnings)
	transport.WriteJSON(w, http.StatusOK, map[string]any{"translations": replies})
	return nil
}

// sharedReply returns the fields that are the same for each text. Tarry has one way to handle tags, which stands for both of DeepL's versions.
func (p *params) sharedReply(format document.Format) (reply textReply, err error) {
	version, err := p.choice("tag_handling_version", "v1", "v2")
	if format != document.Text {
		reply.TagHandlingVersion = cmp.Or(version, "v1")
	}
	if p.scalars["model_type"] != "" {
		reply.ModelType = "latency_optimized"
	}
	return reply, err
}
