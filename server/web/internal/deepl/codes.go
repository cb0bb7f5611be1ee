package deepl

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// DeepL's codes are BCP 47 tags, so a request's go to the backend as they are. It serves EN-US with
// a model of English, for example. Codes have BCP 47's case here; version 2 writes them in capitals.

// codeOfBase has DeepL's codes for the languages that Tarry spells otherwise.
var codeOfBase = map[string]string{"no": "nb", "fil": "tl"}

// variants has the targets that DeepL lists for a language that has several.
var variants = map[string][]string{
	"en": {"en-GB", "en-US"},
	"es": {"es", "es-419"},
	"pt": {"pt-BR", "pt-PT"},
	"zh": {"zh", "zh-Hans", "zh-Hant"},
}

// variantNames has DeepL's names for those variants, by which users know them from its menus.
var variantNames = map[string]string{
	"en-GB": "English (British)", "en-US": "English (American)", "es-419": "Spanish (Latin American)",
	"pt-BR": "Portuguese (Brazilian)", "pt-PT": "Portuguese (European)",
	"zh-Hans": "Chinese (simplified)", "zh-Hant": "Chinese (traditional)",
}

func nameOf(code string) string {
	return cmp.Or(variantNames[code], display.English.Tags().Name(language.Raw.Make(code)), code)
}

// checkLanguage checks a field that must hold a code.
func checkLanguage(field, code string) error {
	if code == "" {
		return transport.BadRequest("%s is required", field)
	}
	if _, err := lang.Parse(code); err != nil {
		return transport.BadRequest("%s: %v", field, err)
	}
	return nil
}

// codeOf returns DeepL's code for a tag.
func codeOf(tag lang.Tag) string {
	base, rest, hasRest := strings.Cut(tag.String(), "-")
	code := cmp.Or(codeOfBase[base], base)
	if hasRest {
		code += "-" + rest
	}
	return code
}

// baseCode returns the code for a valid tag's language alone, which is how DeepL names sources and the languages of glossaries.
func baseCode(code string) string {
	tag, _ := lang.Parse(code)
	base, _, _ := strings.Cut(codeOf(tag), "-")
	return base
}

// sourceCodes returns the code to list for a served source. It has a script only if the language's code alone would not find the model.
func sourceCodes(served lang.Tag) []string {
	base := baseCode(served.String())
	plain, _ := lang.Parse(base)
	if served.Fit(plain) == lang.NoFit {
		return []string{codeOf(served.Broad())}
	}
	return []string{base}
}

// targetCodes returns the codes to list for a served target. A model of the plain language serves all its regions.
func targetCodes(served lang.Tag) []string {
	base := baseCode(served.String())
	fitting := slices.DeleteFunc(slices.Clone(variants[base]), func(code string) bool {
		variant, _ := lang.Parse(code)
		return served.Fit(variant) < lang.AnyRegion
	})
	if len(fitting) == 0 {
		return []string{codeOf(served)}
	}
	return fitting
}

func glossaryCodes(served lang.Tag) []string { return []string{baseCode(served.String())} }
