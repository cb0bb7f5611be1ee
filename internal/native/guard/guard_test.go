package guard

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/numeral"
)

// A vocabulary gives an id to each word, digit or mark that it meets. The id 0 is the end.
type vocabulary struct{ pieces []string }

var piecePattern = regexp.MustCompile(` ?(\pL+|\S)`)

func (v *vocabulary) id(piece string) int32 {
	if !slices.Contains(v.pieces, piece) {
		v.pieces = append(v.pieces, piece)
	}
	return int32(slices.Index(v.pieces, piece))
}

func (v *vocabulary) Encode(text string) (ids []int32) {
	for _, piece := range piecePattern.FindAllString(" "+strings.TrimSpace(text), -1) {
		ids = append(ids, v.id(piece))
	}
	return ids
}

func (v *vocabulary) Decode(ids []int32) (texts []string) {
	for _, id := range ids {
		texts = append(texts, v.pieces[id])
	}
	if len(texts) > 0 {
		texts[0] = strings.TrimPrefix(texts[0], " ")
	}
	return texts
}

func (v *vocabulary) Unknown() int32 { return v.id(" ⁇") }

const maxTokens = 30

// A run is the outcome of decoding with a guard.
type run struct {
	text   string
	action Action
	steps  int
	guard  *Guard
}

// decode translates with a model that gives its choices for the output so far.
func decode(source, language string, model func(v *vocabulary, output []int32) []transformer.Choice) (r run) {
	v := &vocabulary{pieces: []string{""}}
	r.guard = New(Config{
		Source: numeral.Text{Text: source, Language: language}, SourceIDs: v.Encode(source),
		TargetLanguage: "de", Vocabulary: v, MaxTokens: maxTokens,
	})
	var output []int32
	for r.action != Finish && r.action != CutShort {
		var id int32
		id, r.action = r.guard.Next(model(v, output))
		output = append(output, id)
		r.steps++
		if r.action == Restart {
			output = nil
		}
	}
	r.text = strings.Join(v.Decode(output), "")
	return r
}

// prefers returns a model that continues any of the texts, the first with this probability and
// the others with less. After an output that begins none of them, it ends.
func prefers(probability float32, texts ...string) func(*vocabulary, []int32) []transformer.Choice {
	return func(v *vocabulary, output []int32) (choices []transformer.Choice) {
		for _, text := range texts {
			ids := append(v.Encode(text), 0)
			if len(ids) <= len(output) || !slices.Equal(ids[:len(output)], output) {
				continue
			}
			id := ids[len(output)]
			if !slices.ContainsFunc(choices, func(c transformer.Choice) bool { return c.ID == id }) {
				choices = append(choices, transformer.Choice{ID: id, Probability: probability / float32(1+9*len(choices))})
			}
		}
		if choices == nil {
			return []transformer.Choice{{Probability: 1}}
		}
		return choices
	}
}

func forever(text string) string { return strings.Repeat(text, maxTokens) }

func TestWhatIsSoundIsTheGreedyTranslationAtNoExtraStep(t *testing.T) {
	for source, target := range map[string]string{
		"We wash":                  "nous nous lavons",
		"no, no, no, no":           "nein, nein, nein, nein, nein",
		"Wait…":                    "Warte...",
		"twelve at 3 p.m.":         "12 um 15 Uhr",
		"1,000,000,000 or nothing": "1 000 000 000 oder nichts",
	} {
		r := decode(source, "en", prefers(0.4, target, "other"))
		if _, tokens := r.guard.Surprisal(); r.text != target || r.action != Finish || r.steps != tokens {
			t.Errorf("%q became %+v, want %q", source, r, target)
		}
	}
}

func TestDamageIsUndone(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		model  []string
		want   string
	}{
		"nothing but a loop":       {"Okay.", []string{forever("À "), "Bon."}, "Bon."},
		"a loop keeps one round":   {"It was done", []string{"Es ist " + forever("zu sein "), "Es ist zu sein getan"}, "Es ist zu sein getan"},
		"or the source's rounds":   {"ha ha ha!", []string{forever("ha "), "ha ha!", "ha ha ha!"}, "ha ha ha!"},
		"a loop of numbers":        {"Step 1", []string{"Schritt " + forever("1 "), "Schritt 1"}, "Schritt 1"},
		"another token is tried":   {"in May", []string{"im 9. Mai", "im 8. Mai", "im Mai"}, "im Mai"},
		"or an earlier one":        {"in May", []string{"am 9. Mai", "im Mai"}, "im Mai"},
		"or the end":               {"No.", []string{"Nr. 2001"}, "Nr."},
		"a number is dictated":     {"(1127) left", []string{"(1120) gingen"}, "(1127) gingen"},
		"and is not extended":      {"1100 left", []string{"11000 gingen", "1100 blieben"}, "1100 gingen"},
		"each number is corrected": {"123 or 456", []string{"124 oder 457"}, "123 oder 456"},
	} {
		if r := decode(c.source, "en", prefers(0.6, c.model...)); r.text != c.want || r.action != Finish {
			t.Errorf("%s: got %+v, want %q", name, r, c.want)
		}
	}
}

func TestANumberForAnUnknownWordStaysIfTheModelIsSure(t *testing.T) {
	for _, c := range []struct {
		language, number string
		probability      float32
		stays            bool
	}{
		{"en", "2", 1, false},
		{"en", "2001", 1, false},
		{"pt", "2", sureOfWord, true},
		{"pt", "2", sureOfWord - 0.01, false},
	} {
		if r := decode("Monday", c.language, prefers(c.probability, c.number, "beide")); (r.text == c.number) != c.stays {
			t.Errorf("%+v became %q", c, r.text)
		}
	}
}

func TestALoopWithNoWayOutIsCutShort(t *testing.T) {
	if r := decode("Okay", "en", prefers(1, forever("À "))); r.action != CutShort || r.steps != minLoopTokens {
		t.Errorf("got %+v", r)
	}
}

func TestSurprisalCountsTheTokensThatWereKept(t *testing.T) {
	sum, tokens := decode("Okay", "en", prefers(0.5, forever("À "), "Bon")).guard.Surprisal()
	if want := -math.Log(0.05 * 0.5); tokens != 2 || math.Abs(sum-want) > 1e-6 {
		t.Errorf("got %g over %d tokens, want %g over 2", sum, tokens, want)
	}
}

func TestAnyModelIsStoppedWithinTheBudget(t *testing.T) {
	pieces := []string{" a", " b", " ", "1", " 2", "0", ",", ".", ""}
	rapid.Check(t, func(t *rapid.T) {
		// The model's choices depend on the last token, which makes it loop.
		orders := rapid.SliceOfN(rapid.Permutation(pieces), len(pieces), len(pieces)).Draw(t, "orders")
		source := rapid.SampledFrom([]string{"a", "a 12.", "1,000 and 2.5"}).Draw(t, "source")
		r := decode(source, "en", func(v *vocabulary, output []int32) (choices []transformer.Choice) {
			order := orders[0]
			if len(output) > 0 {
				order = orders[int(output[len(output)-1])%len(orders)]
			}
			for _, piece := range order[:transformer.MaxChoices] {
				choices = append(choices, transformer.Choice{ID: v.id(piece), Probability: 0.1})
			}
			return choices
		})
		if r.steps > (1+restartBudget)*maxTokens {
			t.Fatalf("it took %d steps", r.steps)
		}
	})
}
