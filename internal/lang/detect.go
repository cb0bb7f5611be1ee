package lang

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// IsAuto reports whether a source asks for detection.
func IsAuto(source string) bool { return strings.EqualFold(source, "auto") }

// IsUnknown reports whether a source names no language, because it is empty or asks for detection.
func IsUnknown(source string) bool { return source == "" || IsAuto(source) }

// Candidates returns the languages to detect a text among, given the sources that are served for
// its target. If there are several, the target is one too, since one of many sources would always
// resemble a short text that is in the target language already.
func Candidates(sources []Tag, target Tag) []Tag {
	if len(sources) < 2 {
		return sources
	}
	return append(slices.Clip(sources), target.Broad())
}

const (
	// servedOdds is how much likelier a served language is than another, before the text is read.
	servedOdds = 20
	// englishOdds is how much likelier again English is. It settles the texts that say next to nothing.
	englishOdds = 2
	// sureProbability is what a language that is not served needs, since the request then fails.
	sureProbability = 0.8
)

// Guess returns the language of some prose, and the probability that it is right. If the detector is
// sure, that may be any language. Otherwise it is the likeliest of served, which must not be empty.
func Guess(prose string, served []Tag) (Tag, float64) {
	prose = normalize(prose)
	if !strings.ContainsFunc(prose, unicode.IsLetter) {
		return fallback(served), 0
	}
	candidates := score(prose)
	for i, c := range candidates {
		if _, ok := findServed(served, c.tag); ok {
			candidates[i].score += math.Log(servedOdds)
			if c.tag == English {
				candidates[i].score += math.Log(englishOdds)
			}
		}
	}

	var best, bestServed Tag
	var pBest, pBestServed, pServedScript float64
	for detected, p := range probabilities(candidates) {
		if p > pBest && detected != notLanguage {
			best, pBest = detected, p
		}
		if tag, ok := findServed(served, detected); ok && p > pBestServed {
			bestServed, pBestServed = tag, p
		}
		if detected == notLanguage || slices.ContainsFunc(served, detected.sharesScript) {
			pServedScript += p
		}
	}

	// A few letters cannot prove a language, but they do prove a script.
	isSure := pBest >= sureProbability || 1-pServedScript >= sureProbability
	if _, ok := findServed(served, best); !ok && isSure {
		return best, pBest
	}
	if pBestServed == 0 {
		return fallback(served), 0 // The detector knows none of them.
	}
	return bestServed, pBestServed
}

// findServed returns the served tag for a detected language. Failing one in the same script it takes
// one in another, as a model of Chinese or Serbian mostly reads both of the language's scripts.
func findServed(served []Tag, detected Tag) (Tag, bool) {
	i := slices.IndexFunc(served, func(t Tag) bool { return t.Broad() == detected })
	if i < 0 {
		i = slices.IndexFunc(served, func(t Tag) bool { return t.base == detected.base })
	}
	if i < 0 {
		return Tag{}, false
	}
	return served[i], true
}

func (t Tag) sharesScript(other Tag) bool { return t.script == other.script }

// fallback returns the language to assume when the text gives no evidence.
func fallback(served []Tag) Tag {
	if english, ok := findServed(served, English); ok {
		return english
	}
	return served[0]
}
