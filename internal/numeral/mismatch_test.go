package numeral

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// describe returns each mismatch as its text, and then = and its correction if it is garbled,
// or ? and its correction if it only may be, or ~ if it may be converted.
func describe(source, target Text) (got []string) {
	for _, m := range Mismatches(source, target) {
		text := target.Text[m.Start:m.End]
		switch {
		case m.Garbled:
			text += "=" + m.Correction
		case m.Converted:
			text += "~"
		case m.Correction != "":
			text += "?" + m.Correction
		}
		got = append(got, text)
	}
	return got
}

func TestANumberMayBeWrittenAnotherWay(t *testing.T) {
	for _, c := range [][2]string{
		{"$1,250.50", "1.250,50 $"},
		{"$1,250.50", "1\u202f250,50 $"},
		{"1,250", "1250 oder 1'250"},
		{"150,000", "1,50,000"},
		{"1.5 million", "1,5 Millionen"},
		{"1.5 million", "1 500 000"},
		{"1.5 million", "150万"},
		{"1.5 million", "15 लाख"},
		{"£2.8bn", "2.800 millones"},
		{"380,000 people", "380 mil pessoas"},
		{"3 p.m.", "15.00 Uhr"},
		{"5.30pm", "17 h 30"},
		{"the 1990s", "anos 90"},
		{"2018-19", "2018/2019"},
		{"03/04/2019", "4.3.2019"},
		{"March 5", "5.3."},
		{"on May 5 100 came", "100 kamen am 5. Mai"},
		{"version 2.10.3", "Version 2.10.3"},
		{"twelve", "12"},
		{"the first twenty-five", "die ersten 25"},
		{"two hundred and five thousand", "205.000 oder 205 Tausend"},
		{"half a million", "500.000"},
		{"two and a half million", "2,5 Millionen"},
		{"30 m²", "30 m2"},
		{"$.25 or .5", "0,25 $ oder .5"},
		{"See No.5", "Siehe Nr. 5"},
		{"12,000 people", "12 тыс. человек"},
		{"WWII and World War I", "der 2. und der 1. Weltkrieg"},
		{"a week, around the clock", "1 semaine, 24h/24"},
		{"half an hour", "30 Minuten"},
		{"١٢ and ３４", "12 und 34"},
	} {
		if got := describe(Text{c[0], English}, Text{c[1], "xx"}); got != nil {
			t.Errorf("%q as %q has the mismatches %q", c[0], c[1], got)
		}
	}
}

func TestAWrongNumberIsFoundAndCorrected(t *testing.T) {
	for _, c := range []struct{ source, target, want string }{
		{"$1,250.50", "$1,250,50", "1,250,50=1,250.50"},
		{"$1,250.50", "$1.250.50", "1.250.50=1.250,50"},
		{"1,000,000.25", "1.000.25", "1.000.25=1.000.000,25"},
		{"1,000,000 euros", "1.000 Euro", "1.000=1.000.000"},
		{"299,200 in 2017", "299.9200 em 2017", "299.9200=299.200"},
		{"1,127 of 1,300", "1.206 von 1.300", "1.206=1.127"},
		{"820,000 people", "880 mil pessoas", "880=820"},
		{"1.5 million", "15 Millionen", "15=1.5"},
		{"5 people", "5.000 Leute", "5.000"},
		{"order 00123", "Auftrag 123", "123=00123"},
		{"X1 and X2", "X1 und X3", "3?2"},
		{"No.", "No. 2001/108 (I)", "2001 108"},
		{"in November", "am 9. November", "9"},
		{"twelve", "13", "13"},
		{"I came", "1 kam", "1"},
		{"Use .25 of it", "Nimm 25 davon", "25=.25"},
		{"100 mph", "160 km/h", "160~"},
		{"100 mph", "1000 mph", "1000=100"},
		{"50 cents", "0,50 Dollar", "0,50~"},
		{"in 2019", "در 1398", "1398~"},
		{"5,000 dollars", "5 Dollar", "5~"},
		{"3 items", "15 Punkte", "15"},
	} {
		if got := describe(Text{c.source, English}, Text{c.target, "xx"}); !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%q as %q has the mismatches %q, want %q", c.source, c.target, got, c.want)
		}
	}
}

func TestATranslationIntoEnglishKeepsItsScale(t *testing.T) {
	for _, c := range []struct{ source, target, want string }{
		{"380 mil pessoas", "380,000 people", ""},
		{"Século XXI", "21st century", ""},
		{"380 mil pessoas", "390,000 people", "390,000=380,000"},
		{"2.000.000 de pessoas", "2 million people", ""},
		{"2.000.000 de pessoas", "2 people", "2"},
	} {
		if got := describe(Text{c.source, "pt"}, Text{c.target, English}); !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%q as %q has the mismatches %q, want %q", c.source, c.target, got, c.want)
		}
	}
}

func TestACopyAndACorrectionAreNeverMismatches(t *testing.T) {
	number := rapid.StringMatching(`[0-9]{1,4}([., ]?[0-9]{1,3}){0,3}`)
	rapid.Check(t, func(t *rapid.T) {
		source := Text{number.Draw(t, "source"), English}
		if got := describe(source, source); got != nil {
			t.Fatalf("a copy has the mismatches %q", got)
		}
		for _, m := range Mismatches(source, Text{number.Draw(t, "target"), "de"}) {
			if got := describe(source, Text{m.Correction, "de"}); got != nil {
				t.Fatalf("the correction %q has the mismatches %q", m.Correction, got)
			}
		}
	})
}

func TestLacks(t *testing.T) {
	for _, c := range []struct {
		source, target string
		want           bool
	}{
		{"Ligue 911 agora.", "Call now.", true},
		{"Às 7:30.", "At 7.", true},
		{"٣ أيام", "days", true},
		{"Compre 2 ovos.", "Buy two eggs.", false},
		{"Na 2ª Guerra.", "In War II.", false},
		{"Às 19:00.", "At 7 p.m.", false},
	} {
		if got := Lacks(Text{c.source, "xx"}, Text{c.target, English}); got != c.want {
			t.Errorf("%q as %q: got %v", c.source, c.target, got)
		}
	}
}
