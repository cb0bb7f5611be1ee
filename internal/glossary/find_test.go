package glossary

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/texttest"
)

// parse makes a glossary of "source=target|source=target".
func parse(pairs string) *Glossary {
	var terms []Term
	for pair := range strings.SplitSeq(pairs, "|") {
		source, target, _ := strings.Cut(pair, "=")
		terms = append(terms, Term{Source: source, Target: target})
	}
	return New(terms)
}

// marked returns a sentence with each match's target in its place, in angle quotes.
func marked(sentence string, glossaries ...*Glossary) string {
	for _, t := range slices.Backward(Find(sentence, glossaries...)) {
		sentence = sentence[:t.Start] + "«" + t.Target + "»" + sentence[t.End:]
	}
	return sentence
}

func TestFind(t *testing.T) {
	for name, c := range map[string]struct{ terms, sentence, want string }{
		"whole words":             {"queue=Q", "A queue, queues, dequeue, my_queue, queue2.", "A «Q», queues, dequeue, my_queue, queue2."},
		"beside a hyphen":         {"queue=Q", "The queue's queue-based.", "The «Q»'s «Q»-based."},
		"an empty target":         {"Tarry|npm", "Run Tarry with npm.", "Run «Tarry» with «npm»."},
		"the longest first":       {"queue=Q|message queue=MQ", "A message queue is a queue.", "A «MQ» is a «Q»."},
		"even if it starts later": {"big=B|big queue=BQ|queue length=QL", "A big queue length.", "A «B» «QL»."},
		"else the earlier":        {"a b=1|b c=2", "Say a b c.", "Say «1» c."},
		"at the start":            {"queue=Q", "Queue the Queue. Queue.", "«Q» the Queue. «Q»."},
		"after tags and quotes":   {"queue=Q", `<b>Queue</b> said "Queue" here: Queue.`, `<b>«Q»</b> said "«Q»" here: «Q».`},
		"in a title":              {"message queue=MQ", "Clear the Message Queue", "Clear the «MQ»"},
		"in capitals":             {"queue=Fila", "THE QUEUE IS FULL.", "THE «FILA» IS FULL."},
		"never with fewer":        {"Windows=W|IT=EDV", "It has windows", "It has windows"},
		"the same case wins":      {"bill=Rechnung|Bill", "Bill has the bill.", "«Bill» has the «Rechnung»."},
		"any spaces":              {"message  queue=MQ", "A message\u00a0 queue.", "A «MQ»."},
		"any apostrophe":          {"file d'attente=Q", "La file d’attente.", "La «Q»."},
		"either kind of accent":   {"cafe\u0301=C|thé=T", "Un café, un the\u0301, the end.", "Un «C», un «T», the end."},
		"signs":                   {"C++|Node.js=Node|.NET", "Use C++, Node.js or .NET, not C.", "Use «C++», «Node» or «.NET», not C."},
		"not in what is kept":     {"queue=Q|b=B", "See `queue`, {queue}, <b>https://a.b/queue</b>.", "See `queue`, {queue}, <b>https://a.b/queue</b>."},
		"not across a tag":        {"message queue=MQ|queue=Q", "A message <b>queue</b>.", "A message <b>«Q»</b>."},
		"Chinese":                 {"队列=Q|消息队列=MQ|Tarry", "消息队列和队列在Tarry里。", "«MQ»和«Q»在«Tarry»里。"},
		"Thai, with its marks":    {"คิว=Q|ค=K", "เข้าคิวแล้วคู่", "เข้า«Q»แล้วคู่"},
	} {
		if got := marked(c.sentence, parse(c.terms)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnEarlierGlossaryWinsUnlessALaterHasALongerTerm(t *testing.T) {
	got := marked("Queue a message queue.", parse("queue=mine"), nil, parse("Queue=theirs|message queue=long"))
	if want := "«mine» a «long»."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLookupGivesEachTermOfATextOnce(t *testing.T) {
	got := parse("queue=Q|message queue=MQ|job=J|que=X").Lookup("A Message\nQueue. A queue.")
	if want := []Term{{Source: "message queue", Target: "MQ"}, {Source: "queue", Target: "Q"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

var (
	mixedTerms     = parse("cat=Katze|cat flap=die Klappe|flap|猫=neko|dog=犬|a.js=B.js|é=Ünï|2 cats=zwei")
	mixedFragments = []string{
		"cat", "Cat", "CAT", "cat flap", "flap", "dog", "猫", "今日", "a.js", "é", "2 cats", "some words", " ", " ", " ", "  ", ", ", ".", "-", "'",
		"<b>", "</b>", "<i>", "</i>", "<br>", "{x}", "`", "%s", "X1", "[1]", "🎂", "http://a.b/", "7", "\u0301", strings.Repeat("cat dog ", 20),
	}
)

func TestTheTermsFromLookupMatchAsTheWholeGlossaryDoes(t *testing.T) {
	for s := range texttest.Mixtures(mixedFragments, 2000, 8) {
		if got, want := Find(s, New(mixedTerms.Lookup(s))), Find(s, mixedTerms); !slices.Equal(got, want) {
			t.Fatalf("%q: got %v, want %v", s, got, want)
		}
	}
}

func TestEveryMatchComesOutAsItsTermWhateverTheModelDoes(t *testing.T) {
	reverse := func(s string) string {
		words := strings.Fields(s)
		slices.Reverse(words)
		return strings.Join(words, " ")
	}
	models := []func(string) string{strings.Clone, strings.ToUpper, reverse, func(string) string { return "" }, func(string) string { return "Nichts da." }}
	for s := range texttest.Mixtures(mixedFragments, 200, 8) {
		matches := Find(s, mixedTerms)
		for i, model := range models {
			for _, aligns := range []bool{false, true} {
				got := translate(s, matches, aligns, model)
				rest := strings.ToLower(strings.NewReplacer("<b>", "", "</b>", "", "<i>", "", "</i>", "", "<br>", "", "🎂", "").Replace(got))
				for _, m := range matches {
					if !strings.Contains(rest, strings.ToLower(m.Target)) {
						t.Fatalf("model %d, aligns %v: %q became %q, which lacks %q", i, aligns, s, got, m.Target)
					}
					rest = strings.Replace(rest, strings.ToLower(m.Target), "|", 1)
				}
			}
		}
	}
}

// translate drafts a sentence with a model that links each byte to the one at the same offset.
func translate(sentence string, matches []text.Term, aligns bool, model func(string) string) string {
	d := text.NewDraftWithTerms([]string{sentence}, map[int][]text.Term{0: matches}, text.Traits{Aligns: aligns})
	for d.Pending() > 0 {
		texts, _ := d.NextRound()
		for i, s := range texts {
			answer := text.Answer{Text: model(s)}
			for j := range len(s) {
				answer.Links = append(answer.Links, text.Link{Source: text.Span{Start: j, End: j + 1}, Target: text.Span{Start: j, End: j + 1}})
			}
			d.Answer(i, answer)
		}
	}
	translations, _ := d.Result()
	return translations[0]
}

// BenchmarkFind has ordinary prose with a large glossary, and then the slowest shapes that a request may have.
func BenchmarkFind(b *testing.B) {
	var large, chain, cases []Term
	for i := range 10_000 {
		large = append(large, Term{Source: fmt.Sprint("the word", i)})
	}
	for i := range maxTermWords {
		chain = append(chain, Term{Source: strings.Repeat("a ", i+1)})
	}
	for i := range 1000 {
		cases = append(cases, Term{Source: strings.NewReplacer("0", "a", "1", "A").Replace(fmt.Sprintf("%010bB", i))})
	}
	for name, c := range map[string]struct {
		terms []Term
		text  string
	}{
		"prose": {large, "The assembly said on Tuesday that the name of the parliament would change before the end of the year."},
		"chain": {chain, strings.Repeat("a ", 64<<10)},
		"cases": {cases, strings.Repeat("AAAAAAAAAAb ", 10<<10)},
	} {
		g := New(c.terms)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Find(c.text, g)
			}
		})
	}
}
