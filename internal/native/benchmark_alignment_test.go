package native

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/tarry/tarry/internal/native/align"
	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/testmodel"
)

// BenchmarkAlignment reports how often the alignments of NTREX's translations link words that
// are known to belong together.
func BenchmarkAlignment(b *testing.B) {
	forEachModel(b, func(b *testing.B, m *model) {
		b.Helper()
		sources := ntrex(b, m.Pairs[0].Source)
		var all []*outcome
		for b.Loop() {
			all = translateAll(b, m, sources, true)
		}
		var a accuracy
		for i, known := range knownLinks(all) {
			a.add(known, all[i].Alignments)
		}
		b.ReportMetric(a.copied.percent(), "%names-and-numbers")
		b.ReportMetric(a.translated.percent(), "%other-words")
	})
}

// BenchmarkAlignmentHeads lists the heads that align best by themselves, as they read a token
// and as they write it. It measures t5-small, or the folder that the variable MODEL names.
func BenchmarkAlignmentHeads(b *testing.B) {
	const lines, listed = 400, 8
	ntrex(b, "en")
	dir := os.Getenv("MODEL")
	if dir == "" {
		var err error
		dir, err = testmodel.T5(b.Context())
		must(b, err)
	}
	m, err := loadModel(dir)
	must(b, err)
	network, heads := withAllHeads(b, dir)

	type candidate struct {
		head transformer.Head
		// lag is 1 for the step that reads a token, and 0 for the one that writes it.
		lag int
		accuracy
	}
	var candidates []candidate
	for b.Loop() {
		all := translateAll(b, m, ntrex(b, m.Pairs[0].Source)[:lines], false)
		candidates = make([]candidate, 2*len(heads))
		for i, known := range knownLinks(all) {
			r := all[i].row
			source := m.codec.Encode(r.Text, true)
			target := m.codec.Decode(source, r.Target, r.sequence.Output)
			steps := attentionOf(network, r)
			for j := range candidates {
				c := &candidates[j]
				c.head, c.lag = heads[j/2], j%2
				aligner, end := align.New(r.Text, source.Spans), (j/2+1)*r.tokens-1
				for _, attention := range steps[c.lag:] {
					aligner.Add(attention[end-len(source.IDs) : end])
				}
				c.add(known, aligner.Links(target))
			}
		}
	}
	slices.SortFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.translated.right, x.translated.right) })
	for _, c := range candidates[:listed] {
		b.Logf("%+v as it %s: %.1f%% of translated words", c.head, []string{"writes", "reads"}[c.lag], c.translated.percent())
	}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// withAllHeads returns a model that reports the attention of every head.
func withAllHeads(b *testing.B, dir string) (*transformer.Model, []transformer.Head) {
	b.Helper()
	c, err := checkpoint.Read(dir)
	must(b, err)
	c.Spec.AlignmentHeads = nil
	for layer := range c.Spec.Decoder.Layers {
		for index := range c.Spec.Heads {
			c.Spec.AlignmentHeads = append(c.Spec.AlignmentHeads, transformer.Head{Layer: layer, Index: index})
		}
	}
	network, err := transformer.New(c.Spec)
	must(b, err)
	return network, c.Spec.AlignmentHeads
}

// attentionOf dictates a finished row's output to a network, and returns each step's attention.
func attentionOf(network *transformer.Model, r *row) (steps [][]float32) {
	prefix := r.model.prefixes[checkpoint.Pair{Source: r.Source, Target: r.Target}]
	s := network.NewSequence(slices.Concat(prefix, r.source.IDs, []int32{network.End()}), false)
	defer s.Release()
	w := transformer.NewWorkspace(nil)
	network.Encode(w, []*transformer.Sequence{s})
	for i, id := range r.sequence.Output {
		network.Decode(w, []*transformer.Sequence{s})
		s.Output[i] = id
		steps = append(steps, slices.Clone(s.Attention))
	}
	return steps
}

// A knownLink joins two whole words.
type knownLink struct {
	Alignment
	isCopy bool
}

// knownLinks returns the links that can be told without attention, for each translation. They
// join words that occur once on each side: names and numbers that were copied, and words
// that mostly come together in the corpus, by Dice's coefficient.
func knownLinks(all []*outcome) [][]knownLink {
	const minTogether, minDice = 4, 0.6
	inSource, inTarget, together := map[string]float64{}, map[string]float64{}, map[[2]string]float64{}
	sources, targets := make([]map[string]codec.Span, len(all)), make([]map[string]codec.Span, len(all))
	for i, o := range all {
		sources[i], targets[i] = singleWords(o.row.Text), singleWords(o.Text)
		for t := range targets[i] {
			inTarget[t]++
		}
		for s := range sources[i] {
			inSource[s]++
			for t := range targets[i] {
				together[[2]string{s, t}]++
			}
		}
	}

	links := make([][]knownLink, len(all))
	for i, o := range all {
		for t, target := range targets[i] {
			var found []knownLink
			for s, source := range sources[i] {
				n := together[[2]string{s, t}]
				isCopy := s == t && !unicode.IsLower([]rune(o.row.Text[source.Start:source.End])[0])
				if isCopy || s != t && n >= minTogether && 2*n > minDice*(inSource[s]+inTarget[t]) {
					found = append(found, knownLink{Alignment{Source: source, Target: target}, isCopy})
				}
			}
			if len(found) == 1 {
				links[i] = append(links[i], found[0])
			}
		}
	}
	return links
}

var wordPattern = regexp.MustCompile(`[\pL\pN]+`)

// singleWords returns the place of each word that a text has once, by the word in lower case.
func singleWords(text string) map[string]codec.Span {
	spans, counts := make(map[string]codec.Span), make(map[string]int)
	for _, match := range wordPattern.FindAllStringIndex(text, -1) {
		word := strings.ToLower(text[match[0]:match[1]])
		spans[word] = codec.Span{Start: match[0], End: match[1]}
		counts[word]++
		if counts[word] > 1 {
			delete(spans, word)
		}
	}
	return spans
}

// An accuracy counts the known links that alignments get right.
type accuracy struct{ copied, translated tally }

type tally struct{ right, all int }

func (t tally) percent() float64 { return 100 * float64(t.right) / float64(t.all) }

// add counts a known link as right if most of its target's alignments lead to its source.
func (a *accuracy) add(known []knownLink, alignments []Alignment) {
	for _, k := range known {
		votes := 0
		for _, link := range alignments {
			switch {
			case !overlap(link.Target, k.Target):
			case overlap(link.Source, k.Source):
				votes++
			default:
				votes--
			}
		}
		t := &a.translated
		if k.isCopy {
			t = &a.copied
		}
		t.all++
		if votes > 0 {
			t.right++
		}
	}
}
