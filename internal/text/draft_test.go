package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/warning"
)

const ascii = `!"#$%&'()*+,-./0123456789:;=?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]_abcdefghijklmnopqrstuvwxyz|`

// maxRounds is what the comment on Draft promises.
const maxRounds = 8

type outcome struct {
	translations, warnings, asked, broken []string
	rounds                                int
}

func translate(sentences []string, alphabet *Alphabet, model func(string) string) outcome {
	traits := Traits{Alphabet: alphabet, IsFromEnglish: true}
	return translateWith(sentences, traits, func(s string) Answer { return Answer{Text: model(s)} })
}

func translateWith(sentences []string, traits Traits, model func(string) Answer) (o outcome) {
	d := NewDraft(sentences, traits)
	for ; d.Pending() > 0; o.rounds++ {
		texts, _ := d.NextRound()
		for i, text := range texts {
			o.asked = append(o.asked, text)
			if broken := d.Answer(i, model(text)); broken != "" {
				o.broken = append(o.broken, broken)
			}
		}
	}
	translations, warnings := d.Result()
	o.translations = translations
	o.warnings, _ = warning.ForEngine(warnings)
	return o
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func losingPlaceholders(s string) string {
	return strings.ToUpper(placeholderPattern.ReplaceAllString(s, ""))
}

func TestDraft(t *testing.T) {
	for name, c := range map[string]struct {
		source  string
		model   func(string) string
		want    string
		asked   []string
		warning string
	}{
		"protected spans come back":            {"Send %d files to {folder}.", strings.ToUpper, "SEND %d FILES TO {folder}.", []string{"Send X1 files to X2."}, ""},
		"they may move":                        {"Give %s to {b}.", replacing("X1", "X2", "X2", "X1"), "Give {b} to %s.", nil, ""},
		"tags hug their words":                 {"A <b>big</b> dog.", strings.ToUpper, "A <b>BIG</b> DOG.", []string{"A [1] big [2] dog."}, ""},
		"outer tags and emoji are not shown":   {"<i>Good day</i> 🎂", strings.ToUpper, "<i>GOOD DAY</i> 🎂", []string{"Good day"}, ""},
		"an emoji between words is one":        {"I do not ❤️ it.", strings.ToUpper, "I DO NOT ❤️ IT.", []string{"I do not X1 it."}, ""},
		"unreadable words are kept":            {"Mr. Dvořák met 東京 ~5.", strings.ToUpper, "MR. Dvořák MET 東京 ~5.", []string{"Mr. X1 met X2 5."}, ""},
		"what looks like a placeholder is one": {"Use X2 or [1] in {a}.", strings.ToUpper, "USE X2 OR [1] IN {a}.", []string{"Use X1 or X2 in X3."}, ""},
		"a lost one gets another style":        {"Open %s now.", replacing("X1", "it"), "Open %s now.", []string{"Open X1 now.", "Open [1] now."}, ""},
		"so is a doubled one":                  {"Open %s now.", replacing("X1", "X1 X1"), "Open %s now.", []string{"Open X1 now.", "Open [1] now."}, ""},
		"and tags that change places":          {"A <b>big</b> dog.", replacing("[1]", "[2]", "[2]", "[1]"), "A <b>big</b> dog.", []string{"A [1] big [2] dog.", "A #1# big #2# dog."}, ""},
		"at last the pieces are translated":    {"Open %s, then go.", losingPlaceholders, "OPEN %s, THEN GO.", nil, warnPieces.Text},
		"which do not run into what is kept":   {"Open %s's box.", replacing("X1", "", "[1]", "", "'s", "die"), "Open %s die box.", nil, warnPieces.Text},
		"an empty answer loses nothing":        {"Hello.", replacing("Hello.", " "), "Hello.", nil, warnEmpty.Text},
		"an unreadable script stays":           {"今日はとても良い天気ですね、散歩に行きましょう。", strings.ToUpper, "今日はとても良い天気ですね、散歩に行きましょう。", []string{}, warnUnreadable.Text},
		"a lost identifier gets a placeholder": {"Catch StreamClosed here.", replacing("StreamClosed", "Streamende"), "Catch StreamClosed here.", []string{"Catch StreamClosed here.", "Catch X1 here."}, ""},
		"so does a lost acronym":               {"Use a SOCKS proxy.", replacing("SOCKS", "SOCKEN"), "Use a SOCKS proxy.", []string{"Use a SOCKS proxy.", "Use a X1 proxy."}, ""},
		"but not one that is translated":       {"Ask NATO and McDonald.", replacing("NATO", "OTAN", "McD", "Macd"), "Ask OTAN and Macdonald.", nil, ""},
		"nor a stressed word":                  {"It is REQUIRED, and TOO hard.", replacing("REQUIRED", "nötig", "TOO", "zu"), "It is nötig, and zu hard.", nil, ""},
		"nor a shouted phrase":                 {"It said KEEP OUT there.", replacing("KEEP OUT", "HALT"), "It said HALT there.", nil, ""},
		"a word after an escape is prose":      {`Stop now.\n\nGo on, or see:\nthis.`, strings.ToUpper, `STOP NOW.\n\nGO ON, OR SEE:\nTHIS.`, nil, ""},
	} {
		o := translate([]string{c.source}, NewAlphabet(ascii), c.model)
		if o.translations[0] != c.want || c.asked != nil && !slices.Equal(o.asked, c.asked) || strings.Join(o.warnings, "") != c.warning {
			t.Errorf("%s: %+q", name, [][]string{o.translations, o.asked, o.warnings})
		}
	}
}

func TestALongSentenceIsSplitAtItsClauses(t *testing.T) {
	source := strings.Repeat("the frame holds a washer beside the nut, ", 30) + "and a spring."
	o := translate([]string{source}, nil, strings.ToUpper)
	if o.translations[0] != strings.ToUpper(source) || o.rounds != 1 || len(o.warnings) > 0 {
		t.Errorf("%+v", o)
	}
	for _, clause := range o.asked {
		if len(clause) > maxCost || !strings.HasSuffix(clause, "nut,") && !strings.HasSuffix(clause, "spring.") {
			t.Errorf("the model was asked %q", clause)
		}
	}
}

func TestAScriptWithoutSpacesIsSplitToo(t *testing.T) {
	source := strings.Repeat("今日は晴れ", 400)
	o := translate([]string{source}, nil, strings.ToUpper)
	if o.translations[0] != source || slices.ContainsFunc(o.asked, func(s string) bool { return weightedLen(s) > maxCost }) {
		t.Errorf("%+v", o)
	}
}

func TestATranslationThatStopsEarlyIsTriedAgainInHalves(t *testing.T) {
	const source = "The committee met on Tuesday to discuss the budget, and it agreed to vote on the plan for the bridge next week."
	o := translate([]string{source}, nil, func(s string) string { return strings.ToUpper(s[:min(len(s), 60)]) })
	if o.translations[0] != strings.ToUpper(source) || o.rounds != 2 || len(o.warnings) > 0 {
		t.Errorf("%+v", o)
	}
}

func FuzzDraft(f *testing.F) {
	f.Add("Hi <b>{{user}}</b>, X1 [1] #1# 🎂 Łódź%s!")
	f.Add(strings.Repeat("a <i>b</i>, 東京%d ", 40))
	f.Fuzz(checkDraft)
}

func checkDraft(t *testing.T, s string) {
	if !utf8.ValidString(s) {
		return
	}
	same := translate([]string{s}, NewAlphabet(ascii), func(s string) string { return s })
	if same.translations[0] != s {
		t.Errorf("protecting and restoring gave %q, after asking %q", same.translations[0], same.asked)
	}

	careless := translate([]string{s}, NewAlphabet(ascii), losingPlaceholders)
	rest := careless.translations[0]
	for _, p := range ProtectedSpans(s) {
		var found bool
		_, rest, found = strings.Cut(rest, p.Of(s))
		if !found {
			t.Fatalf("%q is not in %q", p.Of(s), careless.translations[0])
		}
	}
	if careless.rounds > maxRounds {
		t.Errorf("it took %d rounds", careless.rounds)
	}
}
