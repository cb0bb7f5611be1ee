package sentencepiece_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tarry/tarry/internal/sentencepiece"
	"github.com/tarry/tarry/internal/testmodel"
)

func TestEncodeTakesTheLikeliestPieces(t *testing.T) {
	model := parse(t, smallModel())
	for text, want := range map[string][]int32{
		"":          nil,
		"   ":       nil,
		"ab":        {5},
		"  ab  ba ": {5, 2, 4, 3},
		"a東京b":      {2, 3, 0, 4},
		"</s>":      {2, 0},
		"aa":        {2, 3, 3}, // The piece "aa" is unused.
		"Ab":        {5},       // A rule replaces "A".
		"<A>":       {2, 7},    // A user-defined piece is not normalized.
	} {
		if got := model.Encode(text); !slices.Equal(got, want) {
			t.Errorf("Encode(%q) = %v, want %v", text, got, want)
		}
	}
}

func TestIDsOutsideTheVocabularyAreUnknown(t *testing.T) {
	model := parse(t, smallModel())
	got := model.Decode([]int32{5, -1, int32(model.Len()), model.End()})
	if want := []string{"ab", " ⁇ ", " ⁇ ", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheAlphabetHasWhatComesThroughTheTokenizer(t *testing.T) {
	alphabet := parse(t, realVocabulary(t, "t5")).Alphabet()
	for _, r := range "aZß€…ﬁ" {
		if !strings.ContainsRune(alphabet, r) {
			t.Errorf("the alphabet lacks %q", r)
		}
	}
	for _, r := range "{<~řŁ東²™▁ " {
		if strings.ContainsRune(alphabet, r) {
			t.Errorf("the alphabet has %q", r)
		}
	}
	if got := parse(t, byteFallbackModel()).Alphabet(); got != "" {
		t.Errorf("with byte fallback, the alphabet is %q", got)
	}
}

func TestEveryCutOfAFileIsRefused(t *testing.T) {
	data := smallModel()
	for size := range data {
		_, err := sentencepiece.Parse(data[:size])
		expectError(t, err, "not a whole SentencePiece model")
	}
}

func TestForeignAndInconsistentFilesAreRefused(t *testing.T) {
	with := func(fields ...[]byte) []byte { return append(smallModel(), slices.Concat(fields...)...) }
	withRules := func(rules []byte) []byte { return with(bytesField(3, bytesField(2, rules))) }
	byteFallback := bytesField(2, varintField(35, 1))
	for _, tc := range []struct {
		data []byte
		want string
	}{
		{[]byte(`{"model": {"type": "Unigram"}}`), "not a whole SentencePiece model"},
		{with(bytesField(2, varintField(3, 2))), "type is BPE"},
		{with(bytesField(5, bytesField(2, charsMap(0, "a\x00")))), "denormalization rules"},
		{slices.Concat(piece("a", 0, sentencepiece.Normal), bytesField(3, nil)), "no unknown piece"},
		{with(piece("?", 0, sentencepiece.Unknown)), "pieces 0 and 8 are both the unknown piece"},
		{with(piece("a", 0, sentencepiece.UserDefined)), "pieces 3 and 8 are the same"},
		{with(piece("", 0, sentencepiece.Normal)), "piece 8 is empty"},
		{with(piece("\xff", 0, sentencepiece.Normal)), "piece 8 is not UTF-8"},
		{with(piece(strings.Repeat("c", 2049), 0, sentencepiece.Normal)), "piece 8 is longer than 2048 bytes"},
		{with(piece("c", 0, 7)), "piece 8 has an unknown type"},
		{with(piece("c", float32(math.NaN()), sentencepiece.Normal)), "piece 8 has a score that is not finite"},
		{with(piece("<0x41>", 0, sentencepiece.Byte)), "byte fallback is off"},
		{with(byteFallback, piece("<0x41>", 0, sentencepiece.Byte)), "only 1 of the 256 bytes"},
		{with(byteFallback, piece("<0x100>", 0, sentencepiece.Byte)), "piece 8 does not name a byte"},
		{append(byteFallbackModel(), piece("<0x41>", 0, sentencepiece.Byte)...), "piece 264 does not name a byte"},
		{withRules([]byte{1}), "cut short"},
		{withRules([]byte{0, 0, 0, 0x40, 0}), "cannot take 1073741824 of their 1 bytes"},
		{withRules([]byte{4, 0, 0, 0, 0, 0x11, 0, 0, 0}), "points outside their trie"},
		{withRules(charsMap(0, "a")), "replacements are cut short"},
		{withRules(charsMap(2, "a\x00")), "points to no replacement"},
		{withRules(charsMap(1, "é\x00")), "points to no replacement"},
		{withRules(charsMap(0, strings.Repeat("a", 257)+"\x00")), "longer than 256 bytes"},
	} {
		_, err := sentencepiece.Parse(tc.data)
		expectError(t, err, tc.want)
	}
}

func TestTheNumberOfPiecesIsBounded(t *testing.T) {
	const limit = 1 << 20
	empty := bytesField(1, nil)
	_, err := sentencepiece.Parse(slices.Concat(slices.Repeat(empty, limit), bytesField(3, nil)))
	expectError(t, err, "piece 0 is empty")
	_, err = sentencepiece.Parse(slices.Concat(slices.Repeat(empty, limit+1), bytesField(3, nil)))
	expectError(t, err, "more than 1048576 pieces")
}

func TestTheLongestPieceAndReplacementAreAccepted(t *testing.T) {
	model := parse(t, slices.Concat(
		smallModel(),
		piece(strings.Repeat("c", 2048), -1, sentencepiece.Normal),
		bytesField(3, bytesField(2, charsMap(0, strings.Repeat("c", 256)+"\x00"))),
	))
	if got, want := model.Encode("AAAAAAAA"), []int32{2, 8}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(smallModel(), "Ab <A> 東")
	f.Add(byteFallbackModel(), "Ab \xff東")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		if model, err := sentencepiece.Parse(data); err == nil {
			checkEncoding(t, model, text)
		}
	})
}

func FuzzEncode(f *testing.F) {
	t5, lossless := parse(f, realVocabulary(f, "t5")), parse(f, byteFallbackModel())
	for _, text := range oddTexts(20) {
		f.Add(text[:min(len(text), 100)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkEncoding(t, t5, text)
		decoded := checkEncoding(t, lossless, text)
		if utf8.ValidString(text) && !strings.ContainsAny(text, "A ▁") && decoded != text {
			t.Errorf("with byte fallback, %q came back as %q", text, decoded)
		}
	})
}

// checkEncoding checks what holds for every model and text, and returns the text of the ids.
func checkEncoding(t *testing.T, model *sentencepiece.Model, text string) string {
	t.Helper()
	ids, spans := model.EncodeSpans(text)
	if !slices.Equal(ids, model.Encode(text)) || len(spans) != len(ids) {
		t.Fatalf("Encode gives %v, but EncodeSpans gives %v and %v", model.Encode(text), ids, spans)
	}
	for i, span := range spans {
		if ids[i] < 0 || int(ids[i]) >= model.Len() {
			t.Fatalf("id %d is outside the vocabulary", ids[i])
		}
		if span.Start > span.End || span.End > len(text) || i > 0 && span.Start != spans[i-1].End {
			t.Fatalf("the spans %v are not adjacent parts of %q", spans, text)
		}
	}
	decoded := strings.Join(model.Decode(ids), "")
	if !utf8.ValidString(decoded) {
		t.Fatalf("%q is not UTF-8", decoded)
	}
	return decoded
}

func BenchmarkParse(b *testing.B) {
	data := realVocabulary(b, "t5")
	b.ReportAllocs()
	for b.Loop() {
		parse(b, data)
	}
}

func BenchmarkAlphabet(b *testing.B) {
	model := parse(b, realVocabulary(b, "t5"))
	for b.Loop() {
		model.Alphabet()
	}
}

// BenchmarkEncode encodes one line at a time, of NTREX if that variable is set.
func BenchmarkEncode(b *testing.B) {
	model := parse(b, realVocabulary(b, "enpt"))
	lines := corpus(b)
	if lines == nil {
		lines = strings.Split(prose, "\n")
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		model.Encode(lines[i%len(lines)])
	}
}

// smallModel returns a model of eight pieces, with one rule, which replaces "A" with "a".
func smallModel() []byte {
	return slices.Concat(
		piece("<unk>", 0, sentencepiece.Unknown),
		piece("</s>", 0, sentencepiece.Control),
		piece("▁", -1, sentencepiece.Normal),
		piece("a", -2, sentencepiece.Normal),
		piece("b", -2, sentencepiece.Normal),
		piece("▁ab", -4, sentencepiece.Normal),
		piece("aa", -1, sentencepiece.Unused),
		piece("<A>", 0, sentencepiece.UserDefined),
		bytesField(3, bytesField(2, charsMap(0, "a\x00"))),
	)
}

func byteFallbackModel() []byte {
	data := smallModel()
	for b := range 256 {
		data = append(data, piece(fmt.Sprintf("<0x%02X>", b), 0, sentencepiece.Byte)...)
	}
	return append(data, bytesField(2, varintField(35, 1))...)
}

// charsMap returns one rule, which replaces "A" with what starts at the offset in replacements.
func charsMap(offset uint32, replacements string) []byte {
	const (
		hasLeaf = 1 << 8
		isLeaf  = 1 << 31
	)
	// The root leads to unit 2 on "A", and that unit's leaf is unit 1.
	units := []uint32{(2 ^ 'A') << 10, isLeaf | offset, (2^1)<<10 | hasLeaf | 'A'}
	data := binary.LittleEndian.AppendUint32(nil, uint32(4*len(units)))
	for _, unit := range units {
		data = binary.LittleEndian.AppendUint32(data, unit)
	}
	return append(data, replacements...)
}

func piece(text string, score float32, kind sentencepiece.Kind) []byte {
	scoreField := protowire.AppendFixed32(protowire.AppendTag(nil, 2, protowire.Fixed32Type), math.Float32bits(score))
	return bytesField(1, slices.Concat(bytesField(1, []byte(text)), scoreField, varintField(3, uint64(kind))))
}

func bytesField(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

func varintField(number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value)
}

// realVocabulary returns the file of "t5", or of one of Bergamot's pairs.
func realVocabulary(tb testing.TB, name string) []byte {
	tb.Helper()
	var dir, file string
	var err error
	if name == "t5" {
		dir, err = testmodel.T5Checkpoint(tb.Context())
		file = "spiece.model"
	} else {
		dir, err = testmodel.Bergamot(tb.Context(), name)
		file = "vocab." + name + ".spm"
	}
	if err != nil {
		tb.Fatal(err)
	}
	return readFile(tb, filepath.Join(dir, file))
}

func parse(tb testing.TB, data []byte) *sentencepiece.Model {
	tb.Helper()
	model, err := sentencepiece.Parse(data)
	if err != nil {
		tb.Fatal(err)
	}
	return model
}

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
