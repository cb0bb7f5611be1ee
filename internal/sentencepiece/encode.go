package sentencepiece

import (
	"slices"
	"unicode/utf8"
)

// maxPathScore is the magnitude at which the scores of paths are moved back to zero, so that
// a float32 can still tell them apart in a long text.
const maxPathScore = 100_000

// A path is the best way found so far to spell a text up to some byte.
type path struct {
	score float32
	// id and size describe the last piece. The size is 0 while there is no way.
	id, size int32
}

// Encode returns the ids of the likeliest pieces that spell the text. A run of characters that
// no piece spells becomes one unknown id, or its bytes' ids if the model has byte fallback.
func (m *Model) Encode(text string) []int32 {
	normalized, _ := m.normalizer.normalize(text, false)
	ids, _ := m.backtrack(normalized, m.viterbi(normalized), nil)
	return ids
}

// EncodeSpans is like Encode, and also returns the bytes of the text that each id stands for.
// A span includes the spaces before its word. Where one character becomes several ids, all
// but the last have empty spans.
func (m *Model) EncodeSpans(text string) ([]int32, []Span) {
	normalized, origins := m.normalizer.normalize(text, true)
	return m.backtrack(normalized, m.viterbi(normalized), origins)
}

// viterbi returns the best path to each offset in the normalized text.
func (m *Model) viterbi(text []byte) []path {
	paths := make([]path, len(text)+1)
	for start := 0; start < len(text); {
		if score := paths[start].score; score < -maxPathScore || score > maxPathScore {
			subtractScore(paths[start:], score)
		}
		score := paths[start].score
		_, charSize := utf8.DecodeRune(text[start:])
		isKnown := false

		node := int32(0)
		for i, b := range text[start:] {
			child, ok := m.trie.child(node, b)
			if !ok {
				break
			}
			node = child
			if id := m.trie[node].id; id != noID {
				size := i + 1
				paths[start+size].improve(score+m.scores[id], id, size)
				isKnown = isKnown || size == charSize
			}
		}
		if !isKnown {
			paths[start+charSize].improve(score+m.scores[m.unknown], m.unknown, charSize)
		}
		start += charSize
	}
	return paths
}

// improve replaces the path if the score is better. The earlier of two equal paths stays.
func (p *path) improve(score float32, id int32, size int) {
	if p.size == 0 || score > p.score {
		*p = path{score, id, int32(size)}
	}
}

// subtractScore lowers the score of the first path, and of those that a piece can have reached beyond it.
func subtractScore(paths []path, score float32) {
	for i := range min(len(paths), maxPieceBytes) {
		paths[i].score -= score
	}
}

// backtrack returns the ids on the best path through the whole text, and their spans if origins is not nil.
func (m *Model) backtrack(text []byte, paths []path, origins []int) (ids []int32, spans []Span) {
	ids = make([]int32, 0, len(text)/4)
	add := func(id int32, start, end int) {
		ids = append(ids, id)
		if origins != nil {
			spans = append(spans, Span{origins[start], origins[end]})
		}
	}
	for end := len(text); end > 0; {
		id := paths[end].id
		start := end - int(paths[end].size)
		switch {
		case id != m.unknown:
			add(id, start, end)
		case m.byteIDs != nil:
			add(m.byteIDs[text[end-1]], start, end)
			for i := end - 2; i >= start; i-- {
				add(m.byteIDs[text[i]], start, start)
			}
		default:
			for start > 0 && paths[start].id == m.unknown {
				start -= int(paths[start].size)
			}
			add(id, start, end)
		}
		end = start
	}
	slices.Reverse(ids)
	slices.Reverse(spans)
	return ids, spans
}
