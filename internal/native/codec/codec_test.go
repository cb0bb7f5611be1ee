package codec_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/sentencepiece"
	"github.com/tarry/tarry/internal/testmodel"
)

func TestOnlyTextInCapitalsIsShouted(t *testing.T) {
	c := t5Codec(t)
	for _, tc := range []struct {
		text, read string
		shouted    bool
	}{
		{"THE HOUSE IS IN X1.", "The house is in X1.", true},
		{"X1 AND [2] FLY THE A380", "X1 And [2] fly the A380", true},
		{"DON'T STOP", "Don't stop", true},
		{"CAFE\u0301 ÉTÉ", "Café été", true},
		{"STOP", "Stop", true},
		{"USA", "USA", false},
		{"X1 X2 X3 X4", "X1 X2 X3 X4", false},
		{"A_B_C", "A_B_C", false},
		{"NASA is here", "NASA is here", false},
		{"请访问 X1 了解详情。", "请访问 X1 了解详情.", false},
		{"请访问 NASA", "请访问 NASA", false},
		{"나는 TV를 봅니다.", "나는 TV를 봅니다.", false},
	} {
		source := c.Encode(tc.text, false)
		if source.Shouted != tc.shouted || !slices.Equal(source.IDs, c.Source.Encode(tc.read)) {
			t.Errorf("%q is read as %q, shouted %t; want %q, %t", tc.text, c.Source.Decode(source.IDs), source.Shouted, tc.read, tc.shouted)
		}
	}
}

func TestTheTranslationOfShoutedTextIsInCapitals(t *testing.T) {
	c := t5Codec(t)
	source := c.Encode("STOP", false)
	for _, tc := range []struct{ lang, text, want string }{
		{"de", "Die Straße der Ärzte in X1", "DIE STRASSE DER ÄRZTE IN X1"},
		{"tr", "iyi", "İYİ"},
	} {
		if got := c.Decode(source, tc.lang, c.Target.Encode(tc.text)).Text; got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestLettersThatT5CannotWriteAreFilledIn(t *testing.T) {
	c := t5Codec(t)
	for lang, words := range map[string]string{
		"de": "Ärzte Österreich Öl Ältere Öffnung Äpfel Äste Ästen Ästhetik Örtlich Änderung Östlich Öl-Ära",
		"fr": "À Ça Être cœur œuf l'œil naïf Noël aiguë Âge",
		"ro": "Și Țara Șeful Țările Ștefan Ținta",
	} {
		ids := c.Target.Encode(words)
		if !slices.Contains(ids, c.Target.Unknown()) {
			t.Fatalf("the vocabulary can spell %q", words)
		}
		expectTarget(t, c.Decode(codec.Source{}, lang, ids), words, false)
	}
}

func TestLettersAreNotGuessedWithoutGrounds(t *testing.T) {
	c := t5Codec(t)
	ids := c.Target.Encode("qu’il qu東il")
	other := &codec.Codec{Source: c.Source, Target: c.Target}
	expectTarget(t, other.Decode(codec.Source{}, "fr", ids), "qu’il quil", true)
	expectTarget(t, c.Decode(codec.Source{}, "es", ids), "qu’il quil", true)

	source := c.Encode("5 < 6", false)
	if !source.HasUnknown {
		t.Error("the source has no unknown token")
	}
	expectTarget(t, c.Decode(source, "fr", source.IDs), "5 6", true)

	unknown := c.Target.Unknown()
	expectTarget(t, c.Decode(codec.Source{}, "fr", []int32{unknown, unknown}), "", true)
}

func TestIDsThatAreNotTextAreLeftOut(t *testing.T) {
	const pad = 0
	c := t5Codec(t, "__source__", "▁<extra_id_0>", "<3")
	c.FillLetters = false
	size := int32(c.Target.Len())
	die, space := c.Target.Encode("die")[0], c.Target.Encode("東")[0]
	for _, id := range []int32{pad, c.Target.Unknown(), size - 3, size - 2, size, -1} {
		expectTarget(t, c.Decode(codec.Source{}, "de", []int32{space, die, space, id, die, space}), "die die", true)
	}
	expectTarget(t, c.Decode(codec.Source{}, "de", []int32{die, size - 1, c.Target.End()}), "die<3", false)
}

func TestPunctuationThatAVocabularyLacksIsReadAsASCII(t *testing.T) {
	const text = "“I don’t know—ask him”。"
	for _, tc := range []struct {
		codec *codec.Codec
		want  string
	}{
		{bergamotCodec(t), `"I don't know - ask him".`},
		{t5Codec(t), "“I don’t know—ask him”."},
	} {
		c := tc.codec
		source := c.Encode(text, false)
		expectTarget(t, c.Decode(source, "en", source.IDs), tc.want, false)
		alphabet := c.Alphabet()
		for _, r := range "“’—”。" {
			if !strings.ContainsRune(alphabet, r) {
				t.Errorf("the alphabet lacks %q", r)
			}
		}
	}
}

func TestEveryCharacterOfTheAlphabetCanBeRead(t *testing.T) {
	for _, c := range []*codec.Codec{t5Codec(t), bergamotCodec(t)} {
		for _, r := range c.Alphabet() {
			if c.Encode(string(r), false).HasUnknown {
				t.Errorf("%q is unknown", r)
			}
		}
	}
}

func TestSpansAreOfTheTextAsGivenAndAsReturned(t *testing.T) {
	c := t5Codec(t)
	const text = "THE  CAFE\u0301 HO\u00adUSE。"
	source := c.Encode(text, true)
	if got, want := parts(text, source.Spans), []string{"THE", "  CAFE\u0301", " HO\u00adUSE", "。"}; !slices.Equal(got, want) {
		t.Errorf("the source's tokens are %q, want %q", got, want)
	}

	ids := append(c.Target.Encode("groß Öl 東 Haus"), c.Target.End())
	target := c.Decode(source, "de", ids)
	if got, want := parts(target.Text, target.Spans), []string{"GROSS", "", " Ö", "L", "", "", " HAUS", ""}; !slices.Equal(got, want) {
		t.Errorf("the target's tokens are %q, want %q", got, want)
	}

	source = c.Encode(text, false)
	if source.Spans != nil || c.Decode(source, "de", ids).Spans != nil {
		t.Error("there are spans that were not asked for")
	}
}

func FuzzCodec(f *testing.F) {
	c := t5Codec(f)
	for _, text := range []string{"", "\u00ad", " Öl  東 ", "İ ΟΔΟΣ X1", "e\u0301\xff―ﬁ", "a" + strings.Repeat("\u0301", 40), "\u0344\u0f73\ufb2c"} {
		f.Add(text, int32(2))
	}
	f.Fuzz(func(t *testing.T, text string, id int32) {
		source := c.Encode(text, true)
		if plain := c.Encode(text, false); !slices.Equal(source.IDs, plain.IDs) {
			t.Fatalf("the ids are %v with spans and %v without", source.IDs, plain.IDs)
		}
		checkSpans(t, text, source.Spans, len(source.IDs))

		ids := append(slices.Clone(source.IDs), id)
		target := c.Decode(source, "fr", ids)
		checkSpans(t, target.Text, target.Spans, len(ids))
		if !utf8.ValidString(target.Text) || target.Text != strings.Join(strings.Fields(target.Text), " ") {
			t.Fatalf("%q has stray spaces or is not UTF-8", target.Text)
		}
	})
}

// checkSpans checks that there are n adjacent spans, each of whole characters.
func checkSpans(t *testing.T, text string, spans []codec.Span, n int) {
	t.Helper()
	if len(spans) != n {
		t.Fatalf("there are %d spans for %d ids", len(spans), n)
	}
	for i, part := range parts(text, spans) {
		if i > 0 && spans[i].Start != spans[i-1].End || utf8.ValidString(text) && !utf8.ValidString(part) {
			t.Fatalf("the spans %v do not divide %+q", spans, text)
		}
	}
}

func BenchmarkEncodeAndDecode(b *testing.B) {
	const text = "The committee met on Tuesday to discuss the budget, and agreed that it wouldn’t vote on the proposal until the end of next week."
	c := bergamotCodec(b)
	b.ReportAllocs()
	for b.Loop() {
		source := c.Encode(text, false)
		c.Decode(source, "pt", source.IDs)
	}
}

func parts(text string, spans []codec.Span) []string {
	var parts []string
	for _, span := range spans {
		parts = append(parts, text[span.Start:span.End])
	}
	return parts
}

func expectTarget(t *testing.T, got codec.Target, text string, hasUnknown bool) {
	t.Helper()
	if got.Text != text || got.HasUnknown != hasUnknown {
		t.Errorf("got %q with HasUnknown %t, want %q with %t", got.Text, got.HasUnknown, text, hasUnknown)
	}
}

// t5Codec returns t5-small's codec, with the user-defined pieces added to its vocabulary.
func t5Codec(tb testing.TB, userDefined ...string) *codec.Codec {
	tb.Helper()
	dir, err := testmodel.T5Checkpoint(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	model := readVocabulary(tb, filepath.Join(dir, "spiece.model"), userDefined)
	return &codec.Codec{Source: model, Target: model, FillLetters: true}
}

func bergamotCodec(tb testing.TB) *codec.Codec {
	tb.Helper()
	dir, err := testmodel.Bergamot(tb.Context(), "enpt")
	if err != nil {
		tb.Fatal(err)
	}
	model := readVocabulary(tb, filepath.Join(dir, "vocab.enpt.spm"), nil)
	return &codec.Codec{Source: model, Target: model}
}

func readVocabulary(tb testing.TB, path string, userDefined []string) *sentencepiece.Model {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	// The numbers are those of the fields in sentencepiece_model.proto.
	for _, text := range userDefined {
		piece := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), text)
		piece = protowire.AppendVarint(protowire.AppendTag(piece, 3, protowire.VarintType), uint64(sentencepiece.UserDefined))
		data = protowire.AppendBytes(protowire.AppendTag(data, 1, protowire.BytesType), piece)
	}
	model, err := sentencepiece.Parse(data)
	if err != nil {
		tb.Fatal(err)
	}
	return model
}
