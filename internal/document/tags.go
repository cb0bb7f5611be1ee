package document

import (
	"iter"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// Tags yields the numbered tags that stand for markup in a sentence or its translation.
func Tags(sentence string) iter.Seq[text.Span] { return span(0, len(sentence)).Matches(sentence, tags) }

// SameTags reports whether a translation has exactly the tags of its sentence, with each pair of
// them still in order and nested. Any other would lose markup or break it.
func SameTags(sentence, translation string) bool {
	want, got := tags.FindAllString(sentence, -1), tags.FindAllString(translation, -1)
	if !slices.Equal(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))) {
		return false
	}
	return countPairs(got) >= countPairs(want)
}

// countPairs counts the closing tags that close the innermost open one.
func countPairs(list []string) (pairs int) {
	var open []string
	for _, tag := range list {
		switch last := len(open) - 1; {
		case strings.HasPrefix(tag, "<g"):
			open = append(open, tag)
		case last >= 0 && tag == "</"+open[last][1:]:
			open = open[:last]
			pairs++
		}
	}
	return pairs
}
