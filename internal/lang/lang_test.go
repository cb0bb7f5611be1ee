package lang

import (
	"strings"
	"testing"
)

func TestFit(t *testing.T) {
	for _, c := range []struct {
		served, wanted string
		want           Fit
	}{
		{"de", "de", Exact},
		{"de", "DE", Exact},
		{"de", "deu", Exact},
		{"de", "ger", Exact},
		{"de", "de_DE", AnyRegion},
		{"de", "fr", NoFit},
		{"he", "iw", Exact},
		{"pt-BR", "pt_br", Exact},
		{"pt-BR", "pt", OtherRegion},
		{"zh-Hans", "zh", Exact},
		{"zh-Hans", "zh-CN", AnyRegion},
		{"zh-Hans", "zh-Hant", NoFit},
		{"zh-Hans", "zh-TW", NoFit},
		{"zh", "zh-Hant", NoFit},
		{"sr-Latn", "sr", NoFit},

		// As NLLB and OPUS-MT spell them.
		{"kor-Hang", "ko", Exact},
		{"pbt-Arab", "ps", Exact},
		{"quy-Latn", "qu", Exact},
		{"fuv-Latn", "ff", Exact},
		{"fuv-Latn", "fuv", Exact},
		{"prs-Arab", "prs", Exact},
		{"dik-Latn", "din", Exact},
		{"arb-Latn", "ar", NoFit},
		{"twi-Latn", "tw", Exact},
		{"aka-Latn", "tw", AnyRegion},
		{"aka-Latn", "ak", Exact},
		{"twi-Latn", "ak", OtherRegion},
		{"pob", "pt-BR", Exact},
		{"por", "pt-BR", AnyRegion},
		{"jap", "ja", Exact},
	} {
		served, err1 := Parse(c.served)
		wanted, err2 := Parse(c.wanted)
		if got := served.Fit(wanted); err1 != nil || err2 != nil || got != c.want {
			t.Errorf("%s for %s = %v (%v, %v), want %v", c.served, c.wanted, got, err1, err2, c.want)
		}
	}
}

func TestParseRefusesWhatNamesNoLanguage(t *testing.T) {
	for _, code := range []string{"", "und", "und-DE", "German", "d e", "x-mine", "de-" + strings.Repeat("a", 100)} {
		if tag, err := Parse(code); err == nil {
			t.Errorf("Parse(%q) = %v", code, tag)
		}
	}
}

func TestStringIsAsBriefAsIsClear(t *testing.T) {
	for code, want := range map[string]string{
		"deu_Latn": "de", "arb_Arab": "ar", "zh": "zh-Hans", "zho_Hant": "zh-Hant", "sr-Latn": "sr-Latn", "pt_br": "pt-BR",
		"kor_Hang": "ko", "twi_Latn": "tw", "pbt_Arab": "ps", "acm_Arab": "acm",
	} {
		if tag, err := Parse(code); err != nil || tag.String() != want {
			t.Errorf("%s is %v, %v; want %s", code, tag, err, want)
		}
	}
}
