package document

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/texttest"
)

// requestBytes is the default limit on a request's text.
const requestBytes = 128 << 10

var allShapes = slices.Concat(ordinaryShapes, costlyShapes)

func (s shape) String() string { return string(s.format) + "/" + s.name }

// roundTrip does all that a server does with a text, with a model that adds a sign to each sentence.
func roundTrip(source string, format Format) error {
	format.ParseBytes(source)
	doc, err := Parse(source, Options{Format: format})
	if err != nil {
		return err
	}
	doc.Sample()
	draft := text.NewDraft(doc.Sentences(), text.Traits{})
	for draft.Pending() > 0 {
		inputs, _ := draft.NextRound()
		for i, input := range inputs {
			draft.Answer(i, text.Answer{Text: input + "!"})
		}
	}
	translations, _ := draft.Result()
	doc.Join(translations)
	return nil
}

// checkLinear fails if four times as much of a shape allocates far more than four times as much.
func checkLinear(t *testing.T, s shape, size int) {
	t.Helper()
	allocated := func(source string) int { return texttest.Allocated(func() { _ = roundTrip(source, s.format) }) }
	small, large := s.source(size), s.source(4*size)
	// A slice's growth makes the ratio uneven, and a regular expression may have to refill its pool.
	const mostRatio, slack = 8, 256 << 10
	var smallBytes, largeBytes int
	for range 3 {
		smallBytes, largeBytes = allocated(small), allocated(large)
		if largeBytes <= mostRatio*smallBytes+slack {
			return
		}
	}
	t.Errorf("%v, %.80q: %d bytes allocate %d, and %d allocate %d", s, s.pattern, len(small), smallBytes, len(large), largeBytes)
}

func TestAllocationsGrowLinearly(t *testing.T) {
	for _, s := range allShapes {
		checkLinear(t, s, 2<<10)
	}
}

func TestWhatWouldCostTooMuchIsRefused(t *testing.T) {
	for _, s := range allShapes {
		if s.refusal == "" {
			continue // TestParseBytesBoundsTheHeap checks that it is parsed.
		}
		_, err := Parse(s.source(requestBytes), Options{Format: s.format})
		if !errors.Is(err, ErrTooComplex) || !strings.HasPrefix(err.Error(), "line ") || !strings.Contains(err.Error(), s.refusal) {
			t.Errorf("%v: got %v, want %q", s, err, s.refusal)
		}
	}
}

func TestLargeMarkdownThatPeopleWriteIsNotRefused(t *testing.T) {
	var outline strings.Builder
	for depth := range 10 {
		outline.WriteString(times(depth, "\t") + "- An item of the outline\n\n")
	}
	for name, unit := range map[string]string{
		"a deep outline":    outline.String(),
		"lists of names":    times(1000, "[Ann Lee](https://example.com/ann_lee),\n") + "\n",
		"rulers in code":    "```\n" + times(40, "- ") + "\n\n\nx\n```\n",
		"blanks in a form":  times(100, "Name: "+times(60, "_")+"\n") + "\n",
		"a stray backtick":  "It`s a [broken](link here.\n" + prose + "\n\n",
		"short loose items": "- a\n\n",
	} {
		if _, err := Parse(times(1+(256<<10)/len(unit), unit), Options{Format: Markdown}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestParseBytesBoundsTheHeap(t *testing.T) {
	if !texttest.StopTheWorld(t) {
		return
	}
	const pooledBytes = 128 << 10 // Regular expressions keep these between parses.
	check := func(s shape, size int, lines bool) {
		source := s.source(size)
		var err error
		peak := texttest.Peak(func() { _, err = Parse(source, Options{Format: s.format, Lines: lines, File: true}) })
		bound := s.format.ParseBytes(source)
		t.Logf("%v: it holds %d times its size, and the bound is %d times", s, peak/len(source), bound/len(source))
		if peak > bound+pooledBytes || err != nil && s.refusal == "" {
			t.Errorf("%v: parsing held %d bytes, and the bound is %d; the error is %v", s, peak, bound, err)
		}
	}
	for _, s := range ordinaryShapes {
		check(s, 4*requestBytes, true)
	}
	for _, s := range costlyShapes {
		check(s, requestBytes/2, false)
		if strings.HasSuffix(s.pattern, "\n⟧") {
			check(s, requestBytes/4, true)
		}
	}
}

func TestParseBytesIsModest(t *testing.T) {
	for _, s := range ordinaryShapes {
		if source := s.source(4 * requestBytes); s.format.ParseBytes(source) > 12*len(source) {
			t.Errorf("%v: %d for %d bytes", s, s.format.ParseBytes(source), len(source))
		}
	}
	for _, s := range costlyShapes {
		if bound := s.format.ParseBytes(s.source(requestBytes)); bound > 48<<20 {
			t.Errorf("%v: %d", s, bound)
		}
	}
	if bound := Text.ParseBytes("The dog is asleep."); bound > 2<<10 {
		t.Errorf("one sentence: %d", bound)
	}
}

func TestBytesIsWhatADocumentAndItsDraftHold(t *testing.T) {
	check := func(s shape, build func() interface{ Bytes() int }) {
		const noise = 4 << 10
		var said, held int
		for range 5 { // The runtime sometimes allocates for itself.
			held = texttest.Held(func() any {
				built := build()
				said = built.Bytes()
				return built
			})
			if said >= held-noise && said <= held+held/4+noise {
				return
			}
		}
		t.Errorf("%v: a %T says %d bytes, and holds %d", s, build(), said, held)
	}
	for _, s := range allShapes {
		source, options := s.source(requestBytes/16), Options{Format: s.format, File: true}
		doc, err := Parse(source, options)
		if err != nil {
			continue
		}
		check(s, func() interface{ Bytes() int } {
			again, _ := Parse(source, options)
			return again
		})
		check(s, func() interface{ Bytes() int } { return text.NewDraft(doc.Sentences(), text.Traits{}) })
		runtime.KeepAlive(doc)
		runtime.KeepAlive(source)
	}
}

// FuzzAllocations repeats three fragments, and checks that what they allocate grows linearly,
// and that the document is within the bound on its parsing.
func FuzzAllocations(f *testing.F) {
	f.Add(uint8(1), "|a", "|\n", "|-", "|\n", "|b\n")
	f.Add(uint8(1), "- ", "a\n", "\n", "a", "")
	f.Add(uint8(1), "[", "*a*", "`b\n", "](<", "]")
	f.Add(uint8(0), "a [[", "{", "%s. ", "\n", "<b>")
	f.Add(uint8(2), "<a b>", "<!--", "&amp;", "-->", "</a>\n")
	f.Add(uint8(3), "", aCue, "<i>a\n", "\n", "- b")
	f.Fuzz(func(t *testing.T, format uint8, a, afterA, b, afterB, c string) {
		const size = 384
		s := shape{format: Formats()[int(format)%len(Formats())], pattern: "⟦" + a + "⟧" + afterA + "⟦" + b + "⟧" + afterB + "⟦" + c + "⟧"}
		if len(s.pattern) > size/4 {
			return
		}
		checkLinear(t, s, size)
		source := s.source(size)
		if doc, err := Parse(source, Options{Format: s.format}); err == nil && doc.Bytes() > s.format.ParseBytes(source) {
			t.Errorf("%s, %q: the document has %d bytes, and the bound is %d", s.format, s.pattern, doc.Bytes(), s.format.ParseBytes(source))
		}
	})
}

// BenchmarkTenTimes takes each shape through a translation at a request's size and at ten times
// that. It reports the ratios of their time and their allocations, which are 10 if the cost is linear.
func BenchmarkTenTimes(b *testing.B) {
	for _, s := range allShapes {
		b.Run(s.String(), func(b *testing.B) {
			sources := [2]string{s.source(requestBytes), s.source(10 * requestBytes)}
			var seconds, bytes [2]float64
			for b.Loop() {
				for i, source := range sources {
					start := time.Now()
					bytes[i] += float64(texttest.Allocated(func() { _ = roundTrip(source, s.format) }))
					seconds[i] += time.Since(start).Seconds()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*seconds[0]/float64(b.N), "ms/request")
			b.ReportMetric(seconds[1]/seconds[0], "time-ratio")
			b.ReportMetric(bytes[1]/bytes[0], "bytes-ratio")
		})
	}
}
