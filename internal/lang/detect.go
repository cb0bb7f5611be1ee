package lang

import (
	"slices"
	"strings"
	"sync"

	"github.com/RadhiFadlillah/whatlanggo"
)

// IsAuto reports whether a source asks for detection.
func IsAuto(source string) bool { return strings.EqualFold(source, "auto") }

// hunch is the confidence below which the detector is wrong more often than taking
// the text for English is.
const hunch = 0.1

// Detect returns the language of some prose. If the detector is sure, that may be any
// language. Otherwise it is the likeliest of served, which must not be empty.
func Detect(prose string, served []Tag) Tag {
	if info := whatlanggo.Detect(prose); info.IsReliable() {
		if tag, ok := among(served, info.Lang); ok {
			return tag
		}
		if tag, ok := detectable()[info.Lang]; ok {
			return tag
		}
	}

	options := whatlanggo.Options{Whitelist: make(map[whatlanggo.Lang]bool)}
	for l := range detectable() {
		if _, ok := among(served, l); ok {
			options.Whitelist[l] = true
		}
	}
	info := whatlanggo.DetectWithOptions(prose, options)
	tag, ok := among(served, info.Lang)
	usual := served[max(slices.IndexFunc(served, func(t Tag) bool { return t.Broad() == English }), 0)]
	if !ok || info.Confidence < hunch && tag.script == usual.script {
		return usual
	}
	return tag
}

// among finds a detected language in tags. The detector cannot tell a language's scripts apart.
func among(tags []Tag, l whatlanggo.Lang) (Tag, bool) {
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

var detectable = sync.OnceValue(func() map[whatlanggo.Lang]Tag {
	tags := make(map[whatlanggo.Lang]Tag)
	for l := range whatlanggo.Langs {
		if tag, err := Parse(l.Iso6393()); err == nil {
			tags[l] = tag
		}
	}
	return tags
})
