package plural

import (
	"strings"
	"testing"
)

func describe(forms []Form) string {
	var words []string
	for _, f := range forms {
		words = append(words, f.Category+"="+f.Sample)
	}
	return strings.Join(words, " ")
}

func TestFormsAndSamples(t *testing.T) {
	for _, c := range []struct{ tag, cardinal, ordinal string }{
		{"en", "one=1 other=2", "one=1 two=2 few=3 other=4"},
		{"de-CH", "one=1 other=2", "other=1"},
		{"zh-Hant", "other=1", "other=1"},
		{"pt_BR", "one=1 many=1000000 other=2", "other=1"},
		{"ru", "one=1 few=2 many=5 other=1.5", "other=1"},
		{"ar", "zero=0 one=1 two=2 few=3 many=11 other=100", "other=1"},
		{"iw", "one=1 two=2 other=3", "other=1"},
		{"tlh", "", ""},
		{"auto", "", ""},
		{"und", "", ""},
		{"", "", ""},
	} {
		if got := describe(Cardinal(c.tag)); got != c.cardinal {
			t.Errorf("Cardinal(%q) = %q, want %q", c.tag, got, c.cardinal)
		}
		if got := describe(Ordinal(c.tag)); got != c.ordinal {
			t.Errorf("Ordinal(%q) = %q, want %q", c.tag, got, c.ordinal)
		}
	}
}
