package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/warning"
)

func always(answer string) func(string) string { return func(string) string { return answer } }

func TestJunkIsReplacedByItsSource(t *testing.T) {
	for _, c := range []struct {
		source, answer string
		want           warning.Warning
	}{
		{"Okay.", "À À À", warnLoop},
		{"Go.", "Los, los, los, los!", warnLoop},
		{"Go on.", "Weiter-weiter-weiter", warnLoop},
		{"Save it", "es ist es ist es ist", warnLoop},
		{"Hi.", "Hal" + strings.Repeat("lo", 50), warnLoop},
		{"versioning", "- - - -", warnEmpty},
		{"No.", "No. 2001/108 (I)", warnInvented},
		{"Chapter", "Kapitel 1", warnInvented},
	} {
		o := translate([]string{c.source}, nil, always(c.answer))
		if o.translations[0] != c.source || !slices.Equal(o.warnings, []string{c.want.Text}) || !slices.Equal(o.broken, []string{c.source}) {
			t.Errorf("%q: %+v", c.answer, o)
		}
	}
}

func TestAnAnswerThatWasCutShortIsJunk(t *testing.T) {
	o := translateWith([]string{"Hello."}, Traits{}, func(string) Answer {
		return Answer{Text: "Hallo und so weiter", Warnings: []warning.Warning{{Code: warning.CutShort, Text: "cut"}}}
	})
	if o.translations[0] != "Hello." || len(o.broken) != 1 {
		t.Errorf("%+v", o)
	}
}

func TestGoodAnswersPassAsTheyAre(t *testing.T) {
	for source, answer := range map[string]string{
		"No, no, no.":              "Nein, nein, nein, nein.",
		"Hahaha!":                  "Ha ha ha!",
		"不，不，不。":                   "No, no, no.",
		"It costs $1,250.50.":      "Es kostet 1.250,50 $.",
		"It costs 1,250.50.":       "Il coûte 1\u202f250,50.",
		"Add 12000 and 3,000.":     "Addiere 12.000 und 3000.",
		"Pay 1,000,000,000 now.":   "Zahle 1 000 000 000 jetzt.",
		"In 2018 500 came.":        "2018 kamen 500.",
		"Buy twelve eggs.":         "Kauf 12 Eier.",
		"In the 19th century.":     "Au XIXe siècle.",
		"Come at 3 p.m. today.":    "Komm heute um 15 Uhr.",
		"Come at 7:30 pm.":         "Viens à 19h30.",
		"Come at 7.30pm.":          "Komm um 19:30 Uhr.",
		"It was the 1990s.":        "Eram os anos 90.",
		"About 5,000 came.":        "Vieram uns 5 mil.",
		"About 1.5 million came.":  "来了约150万人。",
		"Install 2.10.1 from {a}.": "Installiere 2.10.1 von X1.",
		"Page 125 now":             "الصفحة ١٢٥",
	} {
		want := strings.ReplaceAll(answer, "X1", "{a}")
		if o := translate([]string{source}, nil, always(answer)); o.translations[0] != want || len(o.warnings) > 0 || o.rounds != 1 {
			t.Errorf("%q: %+v", source, o)
		}
	}
}

func TestAGarbledNumberIsPutBack(t *testing.T) {
	const long = "9911882277336644550099118822773366445500123456789000000111"
	for _, c := range [][3]string{
		{"It costs $1,250.50.", "Es kostet $1,250,50.", "Es kostet $1,250.50."},
		{"It is " + long + ".", "Es ist " + long[:50] + "000" + long[50:] + ".", "Es ist " + long + "."},
		{"Add .25 cups.", "Nimm 25 Tassen.", "Nimm .25 Tassen."},
		{"Add 2.5 cups.", "Nimm 25 Tassen.", "Nimm 2.5 Tassen."},
		{"From 1987 to 2004.", "Von 1978 bis 2004.", "Von 1987 bis 2004."},
		{"Pay 500 to {a}.", "Zahle 5000 an X1.", "Zahle 500 an {a}."},
	} {
		if o := translate([]string{c[0]}, nil, always(c[1])); o.translations[0] != c[2] || len(o.warnings) > 0 {
			t.Errorf("%q: %+v", c[1], o)
		}
	}
}

func TestANumberThatCannotBePutBackIsNeverSilent(t *testing.T) {
	for source, answer := range map[string]string{
		"Take 3 pills.":     "Nimm 8 Pillen.",
		"Call 911 now.":     "Ruf jetzt an.",
		"He is 45 today.":   "Er hat Geburtstag.",
		"About 5,000 came.": "Es kamen 5.",
		"Come at 7:30.":     "Komm um 7:45.",
		"Come at 7.30pm.":   "Komm um 19.45 Uhr.",
	} {
		if o := translate([]string{source}, nil, always(answer)); len(o.warnings) != 1 {
			t.Errorf("%q: %+v", source, o)
		}
	}
}

func TestANumberThatMayBeConvertedStaysAndIsFlagged(t *testing.T) {
	for source, answer := range map[string]string{
		"It ran at 100 mph.":   "Er fuhr 160 km/h.",
		"It costs 50 cents.":   "Es kostet 0,50 Dollar.",
		"It is 5,000 dollars.": "Es sind 5 Dollar.",
	} {
		if o := translate([]string{source}, nil, always(answer)); o.translations[0] != answer || !slices.Equal(o.warnings, []string{warnNumber.Text}) {
			t.Errorf("%q: %+v", source, o)
		}
	}
}

func TestOnlyALongerSourceMayHaveSpelledANumberInALanguageThatWeCannotRead(t *testing.T) {
	for _, c := range [][3]string{
		{"Compre doze ovos.", "Buy 12 eggs.", "Buy 12 eggs."},
		{"Compre 2 ovos.", "Buy two eggs.", "Buy two eggs."},
		{"三百六十五天", "365 days", "365 days"},
		{"Capítulo", "Chapter 1", "Capítulo"},
		{"Compre doze ovos.", "Buy 1987 eggs.", "Compre doze ovos."},
	} {
		o := translateWith([]string{c[0]}, Traits{IsIntoEnglish: true}, func(string) Answer { return Answer{Text: c[1]} })
		if o.translations[0] != c[2] || (len(o.warnings) == 0) != (c[1] == c[2]) {
			t.Errorf("%q: %+v", c[1], o)
		}
	}
}

func FuzzNumbers(f *testing.F) {
	f.Add("It is 1,250.50 at 7:30pm, 12 500 {a}", "1.250,05 um 19h30, 12.500 X1")
	f.Fuzz(func(t *testing.T, source, answer string) {
		if utf8.ValidString(source) && utf8.ValidString(answer) {
			if o := translate([]string{source}, nil, always(answer)); !utf8.ValidString(o.translations[0]) || o.rounds > maxRounds {
				t.Errorf("%+v", o)
			}
		}
	})
}
