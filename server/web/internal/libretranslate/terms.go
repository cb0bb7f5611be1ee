package libretranslate

import (
	"encoding/json"
	"unicode/utf8"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/server/web/internal/form"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// setTerms reads the field terms, if it is there. It is an array in JSON, and in a form that array's text.
func (f *Form) setTerms(from *form.Fields, limits *tarryv1.Limits) error {
	raw := from.JSON("terms")
	if raw == nil {
		raw = []byte(from.Value("terms"))
	}
	if len(raw) == 0 {
		return nil
	}
	malformed := transport.BadRequest(`terms must be an array such as [{"source": "queue", "target": "Warteschlange"}]`)
	count, isArray := form.CountItems(raw)
	if !isArray || !utf8.Valid(raw) {
		return malformed
	}
	if count > int(limits.GetMaxTerms()) {
		return transport.BadRequest("terms has %d items; the limit is %d", count, limits.GetMaxTerms())
	}
	var items []struct{ Source, Target, Language string }
	if json.Unmarshal(raw, &items) != nil {
		return malformed
	}

	f.terms = make([]glossary.Term, len(items))
	bytes := 0
	for i, item := range items {
		f.terms[i] = glossary.Term{Source: item.Source, Target: item.Target, Language: item.Language}
		if err := glossary.Check(f.terms[i]); err != nil {
			return transport.BadRequest("terms[%d]: %v", i, err)
		}
		bytes += len(item.Source) + len(item.Target) + len(item.Language)
	}
	if bytes > int(limits.GetMaxTermsBytes()) {
		return transport.BadRequest("terms has %d bytes; the limit is %d", bytes, limits.GetMaxTermsBytes())
	}
	return nil
}
