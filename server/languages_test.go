package server

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
)

const pivoting = `{"ready":{"slots":1,"models":[{"name":"ende","pairs":[{"source":"en","target":"de"}],"alphabet":"ABCDEHILOPRSXYabcdefghilmnoprstuvwy0123456789.,"},` +
	`{"name":"esen","pairs":[{"source":"spa","target":"eng"}]}]}}`

func answerWith(fake *enginetest.FakeEngine, b enginetest.Batch, text string) {
	fake.Say(fmt.Sprintf(`{"result":{"batch":%d,"text":%q}}`, b.ID, text))
}

func TestAPivotTakesBothStepsAtTheRequestsPatience(t *testing.T) {
	ts, fake := serveFakeEngine(t, pivoting, Config{})
	s := ts.open()
	s.send(submitMessage(&tarryv1.Submit{Text: "<p>Hola, Begoña.</p>", Format: tarryv1.Format_FORMAT_HTML, Source: "es", Target: "de", Patience: new(int32(-1))}))
	first := expectBatch(t, fake, "Hola, Begoña.")
	answerWith(fake, first, "Hello, Begoña.")
	second := expectBatch(t, fake, "Hello, X1.") // this model cannot read the name
	answerWith(fake, second, "Hallo & X1.")

	if first.Model != "esen" || first.Items[0].Source != "spa" || second.Model != "ende" || !first.Urgent || !second.Urgent {
		t.Errorf("the batches were %+v and %+v", first, second)
	}
	if r := s.expect("", ok); r.GetText() != "<p>Hallo &amp; Begoña.</p>" || r.GetModel() != "esen + ende" || r.GetSource() != "es" {
		t.Errorf("reply = %v", r)
	}
}

func TestALaterRoundPassesAFullQueueAndObeysCancelAndReprioritize(t *testing.T) {
	ts, fake := serveFakeEngine(t, pivoting, Config{MaxQueued: 20, BatchSentences: 1})
	s, other := ts.open(), ts.open()
	s.send(submitMessage(&tarryv1.Submit{Id: "pivot", Text: "Hola.", Source: "es", Target: "de", Patience: new(int32(1000))}))
	first := expectBatch(t, fake, "Hola.")
	other.send(submitMessage(&tarryv1.Submit{Text: strings.Repeat("Do. ", 19), Source: "en", Target: "de"}))
	ts.untilWaiting(19)
	answerWith(fake, first, "Hello.")
	busy := expectBatch(t, fake, "Do.")
	ts.untilWaiting(19) // the second step is among them

	s.reprioritize("pivot", -1)
	s.sync()
	fake.Answer(busy)
	expectBatch(t, fake, "Hello.")
	s.cancel("pivot")
	s.expect("pivot", cancelled)
	if m := fake.Next(); m.Cancel == nil {
		t.Errorf("the engine was told %+v", m)
	}
}

func TestListLanguagesHasPivotsAndMultilingualModels(t *testing.T) {
	ready := strings.Replace(pivoting, `]}]}}`, `]},{"name":"many","languages":["fra_Latn","zho_Hans"]}]}}`, 1)
	ts, _ := serveFakeEngine(t, ready, Config{})
	out, err := ts.ListLanguages(ts.ctx, &tarryv1.ListLanguagesRequest{})
	var got []string
	for _, p := range out.GetPairs() {
		got = append(got, fmt.Sprint(p.GetSource(), ">", p.GetVia(), ">", p.GetTarget(), p.GetModels()))
	}
	if want := []string{"en>>de[ende]", "es>en>de[esen ende]", "es>>en[esen]", "fr>>zh-Hans[many]", "zh-Hans>>fr[many]"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestDetection(t *testing.T) {
	const (
		spanish = "El tren de la costa sale a las doce, y todos los que quieran ir con nosotros tienen que estar en la estación antes de que llegue."
		german  = "Der Zug an die Küste fährt um zwölf Uhr ab, und alle, die mit uns kommen wollen, müssen vorher auf dem Bahnhof sein."
		french  = "Le train pour la côte part à midi, et tous ceux qui veulent venir avec nous doivent être dans la gare avant son arrivée."
	)
	ts, fake := serveFakeEngine(t, pivoting, Config{})
	s := ts.open()
	for _, c := range []struct {
		text, source, want string
		rounds             int
		reason             tarryv1.ErrorReason
	}{
		{spanish, "", "es", 2, ok},
		{"Hello.", "", "en", 1, ok},
		{"Der Zug.", "auto", "de", 0, ok},
		{german, "auto", "de", 0, ok},
		{french, "AUTO", "fr", 0, unsupported},
	} {
		s.send(submitMessage(&tarryv1.Submit{Text: c.text, Source: c.source, Target: "de"}))
		for range c.rounds {
			b := fake.Batch()
			answerWith(fake, b, b.Items[0].Text)
		}
		if r := s.expect("", c.reason); r.GetSource() != c.want {
			t.Errorf("reply = %v, want the source %s", r, c.want)
		}
	}
}

func TestEachFormatIsOfferedToAUnaryCall(t *testing.T) {
	ts := serve(t, Config{})
	const text = "Use <b>x</b> and *the [map](a)* &amp; go."
	for format, want := range map[tarryv1.Format]string{
		tarryv1.Format_FORMAT_TEXT:     "USE <b>X</b> AND *THE [MAP](A)* &amp; GO.",
		tarryv1.Format_FORMAT_HTML:     "USE <b>X</b> AND *THE [MAP](A)* &amp; GO.",
		tarryv1.Format_FORMAT_MARKDOWN: "USE <b>X</b> AND *THE [MAP](a)* & GO.",
	} {
		if out, err := ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{Text: text, Target: "de", Format: format}); out.GetText() != want {
			t.Errorf("%v: got %v, %v; want %q", format, out, err, want)
		}
	}
}
