package sentencepiece_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/tarry/tarry/internal/sentencepiece"
)

// These tests compare with Python's sentencepiece, which TARRY_TEST_PYTHON or else .tools/venv
// must have. If NTREX names a folder, the real vocabularies are also compared on its .txt files.

func TestRealVocabulariesAgreeWithTheReference(t *testing.T) {
	for _, name := range []string{"t5", "enpt", "pten"} {
		t.Run(name, func(t *testing.T) {
			compareWithReference(t, realVocabulary(t, name), append(oddTexts(2000), corpus(t)...))
		})
	}
}

func TestTrainedVocabulariesAgreeWithTheReference(t *testing.T) {
	type options = map[string]any
	for name, tc := range map[string]struct {
		options options
		// appended is merged into the trained model, for a setting that the trainer refuses.
		appended []byte
	}{
		"byte fallback": {options: options{"byte_fallback": true, "vocab_size": 500}},
		"own symbols": {options: options{
			"user_defined_symbols": []string{"__source__", "<b>", "<b>>", "ﬁ", "①", "a b", "the"},
			"control_symbols":      []string{"<2de>"},
		}},
		"no prefix":        {options: options{"add_dummy_prefix": false}},
		"all spaces":       {options: options{"remove_extra_whitespaces": false}},
		"spaces as given":  {options: options{"add_dummy_prefix": false, "remove_extra_whitespaces": false}},
		"space as suffix":  {options: options{"treat_whitespace_as_suffix": true}},
		"no rules":         {options: options{"normalization_rule_name": "identity"}},
		"case folding":     {options: options{"normalization_rule_name": "nfkc_cf"}},
		"unescaped spaces": {options: options{}, appended: bytesField(3, varintField(5, 0))},
	} {
		t.Run(name, func(t *testing.T) {
			data := append(train(t, tc.options), tc.appended...)
			compareWithReference(t, data, oddTexts(500))
		})
	}
}

func TestATrainedBPEModelIsRefused(t *testing.T) {
	_, err := sentencepiece.Parse(train(t, map[string]any{"model_type": "bpe"}))
	expectError(t, err, "type is BPE, not unigram")
}

// compareWithReference checks the ids and spans of the texts, and the decoding of those ids and of random ones.
func compareWithReference(t *testing.T, data []byte, texts []string) {
	t.Helper()
	model := parse(t, data)
	var request struct {
		Model     []byte    `json:"model"`
		Texts     [][]byte  `json:"texts"`
		Sequences [][]int32 `json:"sequences"`
	}
	request.Model = data
	request.Sequences = randomSequences(model, 500)
	for _, text := range texts {
		request.Texts = append(request.Texts, []byte(text))
		if ids := model.Encode(text); len(ids) > 0 {
			request.Sequences = append(request.Sequences, ids)
		}
	}
	var reference struct {
		Encoded []struct {
			IDs   []int32
			Spans []sentencepiece.Span
		}
		Decoded [][]string
	}
	runReference(t, "tokenize", request, &reference)

	for i, text := range texts {
		want := reference.Encoded[i]
		if ids := model.Encode(text); !slices.Equal(ids, want.IDs) {
			t.Fatalf("Encode(%+.300q) = %v, want %v", text, ids, want.IDs)
		}
		ids, spans := model.EncodeSpans(text)
		if !slices.Equal(ids, want.IDs) || !slices.Equal(spans, want.Spans) {
			t.Fatalf("EncodeSpans(%+.300q) = %v, %v, want %v", text, ids, spans, want)
		}
	}
	for i, ids := range request.Sequences {
		if got, want := model.Decode(ids), reference.Decoded[i]; !slices.Equal(got, want) {
			t.Fatalf("Decode(%v) = %+q, want %+q", ids, got, want)
		}
	}
	t.Logf("%d texts and %d sequences agree", len(texts), len(request.Sequences))
}

// train returns a small model that the reference trained with the options.
func train(t *testing.T, options map[string]any) []byte {
	t.Helper()
	if options["vocab_size"] == nil {
		options["vocab_size"] = 250
	}
	options["hard_vocab_limit"] = false
	random := rand.New(rand.NewPCG(1, 1))
	words := strings.Fields(prose)
	sentences := make([]string, 200)
	for i := range sentences {
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		sentences[i] = strings.Join(words[:8], " ")
	}
	var data []byte
	runReference(t, "train", map[string]any{"sentences": sentences, "options": options}, &data)
	return data
}

func runReference(t *testing.T, command string, request, answer any) {
	t.Helper()
	python := cmp.Or(os.Getenv("TARRY_TEST_PYTHON"), "../../.tools/venv/bin/python")
	if _, err := exec.LookPath(python); err != nil && os.Getenv("CI") == "" {
		t.Skip("no Python with sentencepiece: run make test, or set TARRY_TEST_PYTHON")
	}
	input, err := json.Marshal(request)
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), python, "testdata/reference.py", command)
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	if err := json.Unmarshal(output, answer); err != nil {
		t.Fatal(err)
	}
}

// corpus returns the lines of the .txt files in the folder that NTREX names, if it is set.
func corpus(tb testing.TB) []string {
	tb.Helper()
	dir := os.Getenv("NTREX")
	if dir == "" {
		return nil
	}
	files, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	if err != nil || len(files) == 0 {
		tb.Fatalf("NTREX=%s has no .txt files", dir)
	}
	var lines []string
	for _, file := range files {
		lines = slices.AppendSeq(lines, strings.Lines(string(readFile(tb, file))))
	}
	return lines
}

const prose = `The committee met on Tuesday to discuss the budget, and agreed (after 3 hours) to vote
on it next week. Die Ärzte müssen größere Straßen meiden. Não há razão para a reunião de amanhã!
L'été, c'est la fin. Это тоже слова. 東京は大きい。 aaaa aaa aa 1000 100 10 ...`

// oddTexts returns n seeded mixtures of words, odd characters and invalid UTF-8, and a few fixed texts.
func oddTexts(n int) []string {
	fragments := append(strings.Fields(prose),
		" ", " ", " ", "   ", "\t", "\r\n", "\x00", "\x7f", "\u0085", "\u00a0", "\u00ad", "\u200b", "\u200d", "\u202e",
		"\u3000", "\ufeff", "\ufffd", "▁", "▁▁", "⁇", "¨", "´", "ﬁ", "①", "½", "²", "™", "…", "ﷺ", "㍿", "Ａ", "ｶﾞ", "İ", "ẞ",
		"e\u0301", "\u0301", "a\u0323\u0302", "\u1112\u1161\u11ab", "한", "👩\u200d👩\u200d👧", "❤\ufe0f", "𝐀", "\U0010ffff",
		"<unk>", "</s>", "<s>", "<pad>", "<0x41>", "<2de>", "<b>", ">", "__source__", "a b", "X1", "[1]",
		"\xff", "\xc3", "\xe2\x96", "\x80", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80")
	texts := []string{
		"",
		strings.Repeat("a", 1001),
		strings.Repeat("0", 1001),
		// These are long enough for the scores to be moved back to zero.
		strings.Repeat("東x", 8000),
		strings.Repeat(prose, 150),
	}
	texts = append(texts, fragments...)
	random := rand.New(rand.NewPCG(2, 2))
	for range n {
		var text strings.Builder
		for range 1 + random.IntN(12) {
			switch random.IntN(8) {
			case 0:
				text.WriteRune(random.Int32N(0x3400))
			case 1:
				text.WriteRune(random.Int32N(0x20000))
			case 2:
				text.WriteRune(random.Int32N(unicode.MaxASCII))
			default:
				text.WriteString(fragments[random.IntN(len(fragments))])
			}
		}
		texts = append(texts, text.String())
	}
	return texts
}

// randomSequences returns seeded sequences of ids. They favor low ids, where the control pieces,
// the bytes and the lone space are.
func randomSequences(model *sentencepiece.Model, n int) [][]int32 {
	random := rand.New(rand.NewPCG(3, 3))
	limits := []int{6, 300, model.Len()}
	sequences := make([][]int32, n)
	for i := range sequences {
		for range 1 + random.IntN(8) {
			limit := min(limits[random.IntN(len(limits))], model.Len())
			sequences[i] = append(sequences[i], int32(random.IntN(limit)))
		}
	}
	return sequences
}
