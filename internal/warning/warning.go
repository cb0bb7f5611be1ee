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

// IsAboutTranslation reports whether the warning puts the translation in doubt, as against saying
// how the request was adjusted. A warning with no code, or with an unknown one, does.
func (w Warning) IsAboutTranslation() bool { return w.Code != PatienceRaised }

// Name returns a code as engines and commands spell it, such as "low_confidence". A code that
// only a later release knows is spelled as its number.
func Name(code Code) string { return strings.ToLower(strings.TrimPrefix(code.String(), prefix)) }

// FromReply pairs a reply's warnings with their codes, which an older server does not give.
func FromReply(texts []string, codes []Code) (warnings []Warning) {
	for i, text := range texts {
		w := Warning{Text: text}
		if i < len(codes) {
			w.Code = codes[i]
		}
		warnings = append(warnings, w)
	}
	return warnings
}

// FromEngine pairs an engine's warnings with the names of their codes, of which it may give fewer.
func FromEngine(texts, names []string) (warnings []Warning) {
	for i, text := range texts {
		w := Warning{Text: text}
		if i < len(names) {
			w.Code = engineCode(names[i])
		}
		warnings = append(warnings, w)
	}
	return warnings
}

// engineCode returns the code that an engine names, or Unspecified. Only the server raises a
// patience, so an engine's warning always counts as one about the translation.
func engineCode(name string) Code {
	code := Code(tarryv1.WarningCode_value[prefix+strings.ToUpper(name)])
	if code == PatienceRaised {
		return Unspecified
	}
	return code
}

// ForEngine is the inverse of [FromEngine]. Tarry's own JSON has the same two lists.
func ForEngine(warnings []Warning) (texts, names []string) {
	for _, w := range warnings {
		texts, names = append(texts, w.Text), append(names, Name(w.Code))
	}
	return texts, names
}
