package lang

import (
	"slices"
	"strings"
	"sync"

	"github.com/RadhiFadlillah/whatlanggo"
)

// IsAuto reports whether a source asks for detection.
func IsAuto(source string) bool { return strings.EqualFold(source, "auto") }

// minConfidence is the confidence below which the detector is wrong more often than taking
// the text for English is.
const minConfidence = 0.1

// shortTextBytes is the length of a text so short that the detector may be sure of nonsense, such as that "Sí." is Yoruba.
const shortTextBytes = 24

// Detect returns the language of some prose. If the detector is sure, that may be any
// language. Otherwise it is the likeliest of served, which must not be empty.
func Detect(prose string, served []Tag) Tag {
	tag, _ := Guess(prose, served)
	return tag
}

// Guess is [Detect], and also returns the detector's confidence, from 0 to 1.
func Guess(prose string, served []Tag) (Tag, float64) {
	best := whatlanggo.Detect(prose)
	if best.IsReliable() {
		if tag, ok := findDetected(served, best.Lang); ok {
			return tag, best.Confidence
		}
		tag, ok := detectable()[best.Lang]
		if ok && (len(prose) > shortTextBytes || !slices.ContainsFunc(served, func(t Tag) bool { return t.script == tag.script })) {
			return tag, best.Confidence
		}
	}

	options := whatlanggo.Options{Whitelist: make(map[whatlanggo.Lang]bool)}
	for l := range detectable() {
		if _, ok := findDetected(served, l); ok {
			options.Whitelist[l] = true
		}
	}
	info := whatlanggo.DetectWithOptions(prose, options)
	tag, ok := findDetected(served, info.Lang)
	usual := served[max(slices.IndexFunc(served, func(t Tag) bool { return t.Broad() == English }), 0)]
	if !ok || info.Confidence < minConfidence && tag.script == usual.script {
		return usual, 0
	}
	if info.Lang != best.Lang {
		return tag, 0 // Being the best of the few served languages proves nothing.
	}
	return tag, best.Confidence
}

// findDetected finds a detected language in tags. The detector cannot tell a language's scripts apart.
func findDetected(tags []Tag, l whatlanggo.Lang) (Tag, bool) {
	detected, known := detectable()[l]
	i := slices.IndexFunc(tags, func(t Tag) bool { return t.Broad() == detected })
	if i < 0 {
		i = slices.IndexFunc(tags, func(t Tag) bool { return t.base == detected.base })
	}
	if !known || i < 0 {
		return Tag{}, false
	}
	return tags[i], true
}

// detectable returns the tag of each language that the detector knows.
var detectable = sync.OnceValue(func() map[whatlanggo.Lang]Tag {
	tags := make(map[whatlanggo.Lang]Tag)
	for l := range whatlanggo.Langs {
		if tag, err := Parse(l.Iso6393()); err == nil {
			tags[l] = tag
		}
	}
	return tags
})
