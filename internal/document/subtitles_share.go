package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// emptyCue fills a cue for which the translation has no word left. Players and editors drop a cue that has no text.
const emptyCue = "…"

// A cueShare is one cue's part of a sentence.
type cueShare struct {
	text.Span             // in the sentence
	breaks    []lineBreak // the line breaks inside it
	after     string      // the source up to the next cue's part, with the timing

	translation string
}

// renderCues shares a translation out over the cues that its sentence is in.
func renderCues(l *layout, translation string) string {
	shares := l.cueShares()
	for _, m := range l.markup {
		if tag := m.tag.Of(l.text); !strings.Contains(translation, tag) {
			translation += tag
		}
	}
	lone := text.LoneTags(l.text, text.ProtectedSpans(l.text)) // Their partners are in other sentences, so they must stay in their cues.
	for _, tag := range lone {
		translation = strings.Replace(translation, tag.Of(l.text), "", 1)
	}
	shareWords(shares, strings.TrimSpace(translation), len(l.text))
	balanceTags(shares)

	var b strings.Builder
	for _, share := range shares {
		share.restore(l.text, lone)
		b.WriteString(share.render(*l))
		b.WriteString(share.after)
	}
	return b.String()
}

func (l *layout) cueShares() []cueShare {
	shares := make([]cueShare, 1)
	for _, br := range l.breaks {
		last := &shares[len(shares)-1]
		if strings.Contains(br.source, "-->") {
			last.End, last.after = br.at, br.source
			shares = append(shares, cueShare{Span: text.Span{Start: br.at}})
		} else {
			last.breaks = append(last.breaks, br)
		}
	}
	shares[len(shares)-1].End = len(l.text)
	return shares
}

// restore puts the cue's lone tags around its translation.
func (s *cueShare) restore(sentence string, lone []text.Span) {
	var opens, closes strings.Builder
	for _, tag := range lone {
		switch written := tag.Of(sentence); {
		case tag.Start < s.Start || tag.Start >= s.End:
		case strings.HasPrefix(written, "</"):
			closes.WriteString(written)
		default:
			opens.WriteString(written)
		}
	}
	s.translation = opens.String() + s.translation + closes.String()
}

// shareWords cuts a translation about as far through it as each cue ends in the sentence, and after
// punctuation if some is near. Each cue gets a word while there are any left.
func shareWords(shares []cueShare, translation string, sentenceBytes int) {
	gaps := wordGaps(translation)
	start := 0
	for i := range shares {
		share, cuesLeft := &shares[i], len(shares)-1-i
		gap := span(len(translation), len(translation))
		if cuesLeft > 0 && len(gaps) > 0 {
			ideal := share.End * len(translation) / sentenceBytes
			reach := len(translation) / len(shares) / 3
			cost := func(gap text.Span) int {
				distance := max(gap.Start-ideal, ideal-gap.Start)
				if last, _ := utf8.DecodeLastRuneInString(translation[:gap.Start]); unicode.Is(unicode.Terminal_Punctuation, last) {
					return distance - reach
				}
				return distance
			}
			gap = slices.MinFunc(gaps[:max(len(gaps)-cuesLeft+1, 1)], func(a, b text.Span) int { return cost(a) - cost(b) })
			gaps = gaps[slices.Index(gaps, gap)+1:]
		}
		share.translation = translation[start:gap.Start]
		if tags.ReplaceAllString(share.translation, "") == "" && !strings.Contains(share.translation, "{") {
			share.translation += emptyCue
		}
		start = gap.End
	}
}

// wordGaps returns the places to break s that have a word on each side, and not only a tag or a sign.
func wordGaps(s string) (gaps []text.Span) {
	isWord := func(part string) bool {
		return strings.Contains(part, "{") || strings.ContainsFunc(tags.ReplaceAllString(part, ""), text.IsAlphanumeric)
	}
	points, start := breakPoints(s), 0
	for i, point := range points {
		end := len(s)
		if i+1 < len(points) {
			end = points[i+1].Start
		}
		if isWord(s[point.End:end]) && isWord(s[start:point.Start]) {
			gaps = append(gaps, point)
			start = point.End
		}
	}
	return gaps
}

// balanceTags closes each tag that is open at the end of a cue, and opens it again in the next.
func balanceTags(shares []cueShare) {
	var open []string
	for i := range shares {
		share := &shares[i]
		reopened := strings.Join(open, "")
		for _, tag := range tags.FindAllString(share.translation, -1) {
			if strings.HasPrefix(tag, "<g") {
				open = append(open, tag)
			} else if strings.HasPrefix(tag, "</") {
				open = slices.DeleteFunc(open, func(o string) bool { return o[1:] == tag[2:] })
			}
		}
		share.translation = reopened + share.translation
		for _, tag := range slices.Backward(open) {
			if i < len(shares)-1 {
				share.translation += "</" + tag[1:]
			}
		}
	}
}

// render writes the cue's translation with its own markup and line breaks. l is a copy of the sentence's layout.
func (s *cueShare) render(l layout) string {
	l.markup = slices.DeleteFunc(slices.Clone(l.markup), func(m taggedMarkup) bool { return !strings.Contains(s.translation, m.tag.Of(l.text)) })
	l.breaks = s.breaks[:min(len(s.breaks), len(wordGaps(s.translation)))]
	for i := range l.breaks {
		l.breaks[i].at = (l.breaks[i].at - s.Start) * len(l.text) / max(s.End-s.Start, 1)
	}
	return l.render(s.translation, "")
}
