package job

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/document"
)

// contextBytes is how much of the source before a sentence tells it from the same sentence elsewhere in its file.
const contextBytes = 64

// fileEdits are what people have changed in one output. A sentence's latest correction holds in
// every file, but a place that was edited keeps its own words. So two places may differ.
type fileEdits struct {
	Sentences []sentenceEdit       `json:"sentences,omitempty"`
	Marks     document.ReviewMarks `json:"marks,omitempty"`
}

// A sentenceEdit is the correction of one occurrence of a sentence.
type sentenceEdit struct {
	Sentence string `json:"sentence"`
	Text     string `json:"text"`
	// Occurrence counts the times that the file had the sentence before this one. Context is the source just before it.
	Occurrence int    `json:"occurrence"`
	Context    string `json:"context"`
}

func contextOf(doc *document.Document, i int) string {
	start := doc.Span(i).Start
	return strings.ToValidUTF8(doc.Source()[max(start-contextBytes, 0):start], "")
}

// occurrencesIn returns the indexes at which a document has each of its sentences.
func occurrencesIn(doc *document.Document) map[string][]int {
	occurrences := make(map[string][]int)
	for i := range doc.Len() {
		sentence := doc.Sentence(i)
		occurrences[sentence] = append(occurrences[sentence], i)
	}
	return occurrences
}

// place finds the edits' sentences in a document, whose source may have changed since. It returns
// the edits by their sentence's index, and those that have no place in it.
func (f fileEdits) place(doc *document.Document) (placed map[int]sentenceEdit, unplaced []sentenceEdit) {
	placed = make(map[int]sentenceEdit)
	if len(f.Sentences) == 0 {
		return placed, nil
	}
	occurrences := occurrencesIn(doc)
	var moved []sentenceEdit
	for _, e := range f.Sentences {
		all := occurrences[e.Sentence]
		isInPlace := e.Occurrence < len(all) && contextOf(doc, all[e.Occurrence]) == e.Context
		if isInPlace && placed[all[e.Occurrence]] == (sentenceEdit{}) {
			placed[all[e.Occurrence]] = e
		} else {
			moved = append(moved, e)
		}
	}

	// An edit whose context is found whole chooses before one whose context has changed.
	for _, minShared := range []int{contextBytes, 0} {
		unplaced = nil
		for _, e := range moved {
			i, shared := e.closest(doc, occurrences[e.Sentence], placed)
			if i >= 0 && shared >= min(minShared, len(e.Context)) {
				placed[i] = e
			} else {
				unplaced = append(unplaced, e)
			}
		}
		moved = unplaced
	}
	return placed, unplaced
}

// maxMove is how many occurrences of its sentence an edit looks past, each way. It keeps placing linear.
const maxMove = 100

// closest returns the free occurrence that shares most of the edit's context, and how many bytes
// that is. Of equals it takes the nearest to the edit's own. It returns -1 if none is free.
func (e sentenceEdit) closest(doc *document.Document, occurrences []int, taken map[int]sentenceEdit) (index, shared int) {
	index, shared = -1, -1
	own := min(e.Occurrence, len(occurrences))
	for n := max(own-maxMove, 0); n < min(own+maxMove, len(occurrences)); n++ {
		i := occurrences[n]
		if _, isTaken := taken[i]; isTaken {
			continue
		}
		length := commonSuffixLength(e.Context, contextOf(doc, i))
		if length > shared || length == shared && n <= own {
			index, shared = i, length
		}
	}
	return index, shared
}

func commonSuffixLength(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// with returns the edits together with those that have been found in a document since.
func (f fileEdits) with(doc *document.Document, found document.Edits) fileEdits {
	placed, unplaced := f.place(doc)
	for sentence, indexes := range occurrencesIn(doc) {
		for n, i := range indexes {
			if text := cmp.Or(found.Corrections[i], placed[i].Text); text != "" {
				placed[i] = sentenceEdit{Sentence: sentence, Text: text, Occurrence: n, Context: contextOf(doc, i)}
			}
		}
	}
	f = fileEdits{Marks: found.Marks}
	for _, i := range slices.Sorted(maps.Keys(placed)) {
		f.Sentences = append(f.Sentences, placed[i])
	}
	f.Sentences = append(f.Sentences, unplaced...)
	return f
}
