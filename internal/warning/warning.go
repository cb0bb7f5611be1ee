// Package warning pairs the text of a warning about a translation with its code.
package warning

import (
	"strings"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A Code tells programs what a warning is about.
type Code = tarryv1.WarningCode

// The codes are described in the API's definition.
const (
	Unspecified       = tarryv1.WarningCode_WARNING_CODE_UNSPECIFIED
	PatienceRaised    = tarryv1.WarningCode_WARNING_CODE_PATIENCE_RAISED
	Untranslated      = tarryv1.WarningCode_WARNING_CODE_UNTRANSLATED
	NumberChanged     = tarryv1.WarningCode_WARNING_CODE_NUMBER_CHANGED
	Omission          = tarryv1.WarningCode_WARNING_CODE_OMISSION
	LowConfidence     = tarryv1.WarningCode_WARNING_CODE_LOW_CONFIDENCE
	WrongLanguage     = tarryv1.WarningCode_WARNING_CODE_WRONG_LANGUAGE
	Fragmented        = tarryv1.WarningCode_WARNING_CODE_FRAGMENTED
	MissingCharacters = tarryv1.WarningCode_WARNING_CODE_MISSING_CHARACTERS
	CutShort          = tarryv1.WarningCode_WARNING_CODE_CUT_SHORT
)

const prefix = "WARNING_CODE_"

// A Warning says what may be wrong with a translation. Its text never quotes the user's.
type Warning struct {
	Code Code
	Text string
}

// Name returns a code as engines and commands spell it, such as "low_confidence".
func Name(code Code) string { return strings.ToLower(strings.TrimPrefix(code.String(), prefix)) }

// FromEngine pairs an engine's warnings with the names of their codes, of which it may give fewer.
func FromEngine(texts, names []string) (warnings []Warning) {
	for i, text := range texts {
		w := Warning{Text: text}
		if i < len(names) {
			w.Code = Code(tarryv1.WarningCode_value[prefix+strings.ToUpper(names[i])])
		}
		warnings = append(warnings, w)
	}
	return warnings
}

// ForEngine is the inverse of [FromEngine].
func ForEngine(warnings []Warning) (texts, names []string) {
	for _, w := range warnings {
		texts, names = append(texts, w.Text), append(names, Name(w.Code))
	}
	return texts, names
}
