package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var wordOrSign = regexp.MustCompile(`[\pL\d]+|\S`)

// aligned returns a model that always gives one answer. In that, "word:n" is a word that comes from the nth word or sign of the source.
func aligned(answer string) func(string) Answer {
	return func(source string) (a Answer) {
		words := wordOrSign.FindAllStringIndex(source, -1)
		for _, m := range regexp.MustCompile(`(.*?)([\pL\d]+):(\d)|.+`).FindAllStringSubmatch(answer, -1) {
			if m[3] == "" {
				a.Text += m[0]
				continue
			}
			from := words[m[3][0]-'1']
			a.Text += m[1] + m[2]
			a.Links = append(a.Links, Link{Span{from[0], from[1]}, Span{len(a.Text) - len(m[2]), len(a.Text)}})
		}
		return a
	}
}

func TestTagsGoOnTheWordsThatComeFromTheirs(t *testing.T) {
	for name, c := range map[string]struct{ source, asked, answer, want string }{
		"and may change places": {
			"You <b>paid</b> the <i>bill</i>.", "You paid the bill.", "Sie:1 haben:2 die:3 Rechnung:4 bezahlt:2.",
			"Sie <b>haben</b> die <i>Rechnung</i> bezahlt.",
		},
		"past each other":  {"A <b>red</b> <i>car</i>.", "A red car.", "Um:1 carro:3 vermelho:2.", "Um <i>carro</i> <b>vermelho</b>."},
		"inside a parent":  {"A <a><b>red</b> car</a> now.", "A red car now.", "Um:1 carro:3 vermelho:2 já:4.", "Um <a>carro <b>vermelho</b></a> já."},
		"with punctuation": {"<b>Note:</b> go (<i>now</i>).", "Note: go (now).", "Nota:1 : vá:3 (já:5).", "<b>Nota :</b> vá (<i>já</i>)."},
		"a copy outweighs its link": {
			"Ask <b>Anna</b> about <i>1,250</i>.", "Ask Anna about 1,250.", "Frag:1 Anna:3 nach:3 1.250.", "Frag <b>Anna</b> nach <i>1.250</i>.",
		},
		"a copy decides the order": {"Os sinos <i>do</i> <u>Harlem</u>", "Os sinos do Harlem", "The:4 bells:4 of:3 Harlem", "The bells <i>of</i> <u>Harlem</u>"},
		"around a placeholder":     {"Open <a>{file}</a> now.", "Open X1 now.", "Jetzt:3 X1 öffnen:1.", "Jetzt <a>{file}</a> öffnen."},
		"two words become one":     {"<b>Railway</b> <i>station</i>", "Railway station", "Bahnhofs:2", "<b>Bahn</b><i>hofs</i>"},
		"and not on the full stop": {"<b>Railway</b> <i>station</i>.", "Railway station.", "Bahnhofs:1.", "<b>Bahn</b><i>hofs</i>."},
		"a word that is dropped":   {"Go, <b>please</b>.", "Go, please.", "Geh:1 jetzt:1.", "Geh <b>jetzt</b>."},
		"an icon":                  {"Press <i></i> now.", "Press [1] now.", "Drück [1] jetzt.", "Drück <i></i> jetzt."},
		"a subscript in letters":   {"Take x<s>n</s> now.", "Take x [1] n [2] now.", "Nimm x [1] n [2] jetzt.", "Nimm x<s>n</s> jetzt."},
		"two words that touch":     {"<a>First</a><b>name</b>", "[1] First [2] name [3]", "[1] Vor [2] Name [3]", "<a>Vor</a><b>Name</b>"},
		"part of a word":           {"<b>H</b>ello there.", "Hello there.", "Hallo:1 du:2.", "<b>Hallo</b> du."},
		"a footnote follows":       {"A red car[^1] stops.", "A red car stops.", "Um:1 carro:3 vermelho:2 para:4.", "Um carro[^1] vermelho para."},
		"an empty element leads":   {"See <a></a>red cars.", "See red cars.", "Veja:1 carros:3 rubros:2.", "Veja carros <a></a>rubros."},
		"one that began earlier":   {"red</b> car stops.", "red car stops.", "carro:2 rubro:1 para:3.", "carro rubro</b> para."},
		"one that goes on":         {"Stop the <b>red car.", "Stop the red car.", "Pare:1 o:2 carro:4 rubro:3.", "Pare o <b>carro rubro."},
		"a script without spaces":  {"I like <b>tea</b>.", "I like tea.", "我:1 喜欢:2 茶:3。", "我 喜欢 <b>茶</b>。"},
		"by position with no link": {"one two <b>three</b> four", "one two three four", "eins zwei drei vier", "eins zwei <b>drei</b> vier"},
		"a tag that is a word":     {"Ask <name> to go.", "Ask [1] to go.", "Bitte [1] zu gehen.", "Bitte <name> zu gehen."},
		"a subscript":              {"Add H<sub>2</sub>O now.", "Add H [1] 2 [2] O now.", "Gib H [1] 2 [2] O zu.", "Gib H<sub>2</sub>O zu."},
	} {
		o := translateWith([]string{c.source}, Traits{Aligns: true}, aligned(c.answer))
		if o.translations[0] != c.want || !slices.Equal(o.asked, []string{c.asked}) || len(o.warnings) > 0 {
			t.Errorf("%s: %q", name, [][]string{o.translations, o.asked, o.warnings})
		}
	}
}

func TestTagsDoNotMoveTheEndsOfSentences(t *testing.T) {
	for source, want := range map[string][]string{
		`<b>"Why?"</b> she asked.`:           {`<b>"Why?"</b> she asked.`},
		`Ask <b>Dr.</b> <i>Lee</i> first.`:   {`Ask <b>Dr.</b> <i>Lee</i> first.`},
		`It is <b>done.</b> Go <i>on.</i>`:   {`It is <b>done.</b>`, `Go <i>on.</i>`},
		"It is <b>done.</b>\nnext comes tea": {`It is <b>done.</b>`, "next comes tea"},
	} {
		if got := Sentences(source); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTagsFollowTheClausesOfALongSentence(t *testing.T) {
	clause := "the frame holds a <b>washer</b> beside the nut, "
	source := strings.Repeat(clause, 20) + "and <i>a spring</i>."
	o := translateWith([]string{source}, Traits{Aligns: true}, func(s string) Answer {
		a := Answer{Text: strings.ToUpper(s)}
		for _, m := range wordOrSign.FindAllStringIndex(s, -1) {
			a.Links = append(a.Links, Link{Span{m[0], m[1]}, Span{m[0], m[1]}})
		}
		return a
	})
	if !strings.EqualFold(o.translations[0], source) || len(o.asked) < 2 || !strings.Contains(o.translations[0], "<b>WASHER</b>") {
		t.Errorf("%+v", o)
	}
}

func FuzzTagsSurviveAnyAnswer(f *testing.F) {
	f.Add("a</i> <b>red <i>car</i></b>[^1] and <a></a><u>{x} go", "um carro X1", []byte{0, 3, 2, 9, 200, 1, 4, 4})
	f.Add("a</i> <b>red <i>car</i></b> and <a></a><u>go <s>on</s>", "um, carro", []byte{0, 3, 4, 9, 20, 24, 2, 2})
	f.Add("<b>one</b> <i>two</i> <u>three</u>", "é", []byte{})
	f.Add("><i>r/i<></b", "um, carro", []byte("@\x00\x03\x04\t\x03\x04\t\x14\x18\x02\x02"))
	f.Fuzz(func(t *testing.T, source, answer string, offsets []byte) {
		if !utf8.ValidString(source) || !utf8.ValidString(answer) || strings.ContainsAny(answer, "<>") {
			return
		}
		m, _ := stripMarkup(wholeSegment(source))
		if m == nil {
			return
		}
		a := Answer{Text: answer}
		for o := range slices.Chunk(offsets[:len(offsets)/4*4], 4) {
			a.Links = append(a.Links, Link{Span{int(o[0]) - 2, int(o[1])}, Span{int(o[2]) - 2, int(o[3])}})
		}
		model := func(string) Answer { return a }
		tagged := translateWith([]string{source}, Traits{Aligns: true}, model).translations[0]
		if !utf8.ValidString(tagged) {
			t.Errorf("a tag divides a character: %q", tagged)
		}
		for _, p := range ProtectedSpans(source) {
			if !strings.Contains(tagged, p.Of(source)) {
				t.Errorf("%q is not in %q", p.Of(source), tagged)
			}
		}
		if isSimple := !strings.ContainsAny(anyTag.ReplaceAllString(source, ""), "<>{}`[$"); isSimple && !slices.Equal(parents(tagged), parents(source)) {
			t.Errorf("the tags nest differently in %q", tagged)
		}
	})
}

var anyTag = regexp.MustCompile(`</?[a-z]>`)

// parents lists each tag with the one that it is in.
func parents(s string) (pairs []string) {
	open := []string{""}
	for _, tag := range anyTag.FindAllString(s, -1) {
		parent := open[len(open)-1]
		pairs = append(pairs, parent+tag)
		if tag[1] != '/' {
			open = append(open, tag)
		} else if len(open) > 1 {
			open = open[:len(open)-1]
		}
	}
	slices.Sort(pairs)
	return pairs
}
