package langid

import (
	"math"
	"slices"
	"testing"
)

// The margins are those of py3langid 0.4.0, without its priors, over the root of the text's length.
func TestScoresMatchTheOriginalModel(t *testing.T) {
	const roundingError = 0.05
	for _, c := range []struct {
		text, a, b string
		margin     float64
	}{
		{"Das Haus ist klein.", "de", "nl", 6.653},
		{"la la la la la casa", "es", "it", 0.657},
		{"Я не знаю, где он.", "ru", "uk", 1.678},
		{"我们还没有解决这个问题。", "zh", "ja", 14.310},
	} {
		scores := Scores(c.text)
		got := scores[slices.Index(Labels(), c.a)] - scores[slices.Index(Labels(), c.b)]
		if math.Abs(got-c.margin) > roundingError {
			t.Errorf("for %q, %s leads %s by %.3f, want %.3f", c.text, c.a, c.b, got, c.margin)
		}
	}
}

func TestAnEmptyTextFavoursNoLanguage(t *testing.T) {
	if scores := Scores(""); slices.Min(scores) != slices.Max(scores) {
		t.Errorf("the scores are %v", scores)
	}
}
