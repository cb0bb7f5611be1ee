package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tarry/tarry/server"
)

const (
	english = "The train to the coast leaves at noon, and all who want to come with us have to be at the station before then."
	russian = "Поезд к побережью отправляется в полдень, и все, кто хочет поехать с нами, должны быть на вокзале заранее."
)

func TestEveryWayOfSendingATextGivesTheSame(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	const body = `{"q": "Zoë; <b>&", "source": "EN", "target": "de", "format": null, "api_key": null}`
	const form = "q=Zo%C3%AB;+%3Cb%3E%26&source=en&target=de_DE&api_key="
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(body)
	for _, r := range []*http.Request{
		s.request("POST /translate", jsonType, body),
		s.request("POST /translate", jsonType+"; charset=utf-8", "\uFEFF"+body+"\r\n"),
		s.request("POST /translate", jsonType, utf16),
		s.request("POST /translate", formType, form),
		s.request("POST /translate?"+form, "", ""),
		s.request("POST /translate?source=en&target=fr", jsonType, `{"q": "Zoë; <b>&", "target": "de"}`),
		s.upload("/translate", "ignored.txt", "", "q", "Zoë; <b>&"),
	} {
		s.do(r).is(`{"translatedText": "ZOË; <b>&"}`)
	}
}

func TestRepliesHaveLibreTranslatesShapes(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	for fields, want := range map[string]string{
		`"q": ["One.", "", "🙂", " "]`:                       `{"translatedText": ["ONE.", "", "🙂", " "]}`,
		`"q": ["One."]`:                                     `{"translatedText": ["ONE."]}`,
		`"q": "One.\r\nTwo."`:                               `{"translatedText": "ONE.\r\nTWO."}`,
		`"q": "One.", "alternatives": 3`:                    `{"translatedText": "ONE.", "alternatives": []}`,
		`"q": "One.", "alternatives": -1`:                   `{"translatedText": "ONE."}`,
		`"q": ["A.", "B."], "alternatives": "2"`:            `{"translatedText": ["A.", "B."], "alternatives": [[], []]}`,
		`"q": "<p id=a>Go <i>on</i></p>", "format": "html"`: `{"translatedText": "<p id=a>GO <i>ON</i></p>"}`,
	} {
		s.post("/translate", jsonType, `{"source": "en", "target": "de", `+fields+`}`).is(want)
	}
	s.post("/translate", formType, "q=One.%0D%0ATwo.&source=en&target=de").is(`{"translatedText": "ONE.\nTWO."}`)
	s.post("/translate", formType, "source=en&target=de&q=100% sure, 5%25 or 1%").is(`{"translatedText": "100% SURE, 5% OR 1%"}`)
	s.post("/suggest", formType, "q=a&s=b").has(403, "suggestions")
	s.get("/health").is(`{"status": "ok"}`)
	s.get("/frontend/settings").has(200, `"charLimit":131072`, `".srt"`, `"target":{"code":"de","name":"German"}`)
	s.get("/spec").has(200, `"openapi":"3.0.3"`)
}

func TestAutoJudgesAllTextsTogether(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	auto := func(q any) reply {
		body, _ := json.Marshal(map[string]any{"q": q, "source": "auto", "target": "de"})
		return s.post("/translate", jsonType, string(body))
	}
	const sure = `{"confidence": 100, "language": "en"}`
	auto(english).is(fmt.Sprintf(`{"translatedText": %q, "detectedLanguage": %s}`, strings.ToUpper(english), sure))
	auto([]string{"Да", english}).has(200, `"ДА"`, `"language":"en"},{"confidence"`)
	auto("🙂").is(`{"translatedText": "🙂", "detectedLanguage": {"confidence": 0, "language": "en"}}`)
	auto("Non.").has(200, `"language":"en"}`) // So few letters prove no other language.
	auto("Je ne sais pas où est la gare.").has(400, "seems to be in fr")
	auto(russian).has(400, "seems to be in ru")
	s.post("/translate", formType, "q=Hi&source=auto&target=ja").has(400, "served: en to de")

	s.post("/detect", formType, "q="+url.QueryEscape(english)).is("[" + sure + "]")
	s.post("/detect", jsonType, `{"q": "`+russian+`"}`).has(200, `"language":"ru"`)
	s.post("/detect", formType, "api_key=k").has(400, "q is required")
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	const pair = `, "source": "en", "target": "de"}`
	for body, want := range map[string]string{
		`[]`:                                "must be an object",
		`null`:                              "must be an object",
		`{"q": `:                            "not JSON",
		"{\"q\": \"caf\xe9\"" + pair:        "not UTF-8",
		`{}`:                                "q is required",
		`{"q": ""` + pair:                   "q is required",
		`{"q": []` + pair:                   "q is required",
		`{"q": null` + pair:                 "q is required",
		`{"q": 7` + pair:                    "q must be a string",
		`{"q": ["a", 7]` + pair:             "q must be a string",
		`{"q": "a"}`:                        "source is required",
		`{"q": "a", "source": "en"}`:        "target is required",
		`{"q": "a", "format": "pdf"` + pair: "text or html",
		`{"q": "a", "alternatives": "many"` + pair:   "alternatives must be",
		`{"q": "a", "patience": 1.5` + pair:          "patience must be",
		`{"q": "a", "patience": 2147483648` + pair:   "patience must be",
		`{"q": "a", "source": "en", "target": "ja"}`: "nothing translates en to ja",
		`{"q": "a", "source": {}, "target": "de"}`:   "not a language tag",
	} {
		s.post("/translate", jsonType, body).has(400, want)
	}
	for body, want := range map[string]string{
		`{"q": "a"` + pair: "Content-Type: application/json",
		"q=caf%E9":         "q is not UTF-8",
		"q=a&target=%FF":   "target is not UTF-8",
		"q=a&q=b":          "one q",
	} {
		s.post("/translate", formType, body).has(400, want)
	}
	s.post("/translate", "multipart/form-data; boundary=b", "nonsense").has(400, "multipart form is broken")
	s.do(s.text(`["Yes.", "I refuse."]`)).has(500, "q[1]: ", "will not say")
}

func TestPatienceComesFromAFieldAHeaderOrTheDefault(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{Patience: 100, FilePatience: 1000}, server.Config{})
	answers := []func() reply{s.doAsync(s.text(`"busy"`))}
	busy := fake.Batch()
	for i, r := range []*http.Request{
		s.upload("/translate_file", "a.txt", "file"),
		s.text(`"default"`),
		s.text(`"zero", "patience": 0`),
		s.text(`"header"`, "Patience", "-1"),
		s.text(`"field", "patience": -2`, "Patience", "5000"),
		s.upload("/translate_file", "a.txt", "urgent file", "patience", "-3"),
	} {
		answers = append(answers, s.doAsync(r))
		s.waitForQueued(uint32(i + 1))
	}
	fake.Answer(busy)
	answerInOrder(t, fake, "urgent file", "field", "header", "zero", "default", "file")
	for _, wait := range answers {
		wait().has(200)
	}
	s.get("/v1/status").has(200, `"translatedUrgent":{"requests":"3","sentences":"3"`, `"translatedOther":{"requests":"4"`)
}

func TestTextsOfDifferentClientsShareABatch(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{}, server.Config{BatchSentences: 64})
	first := s.doAsync(s.text(`"busy"`))
	busy := fake.Batch()
	var answers []func() reply
	for i := range 64 {
		answers = append(answers, s.doAsync(s.text(fmt.Sprintf(`"text %d"`, i))))
	}
	s.waitForQueued(64)
	fake.Answer(busy)
	first().has(200)
	fake.Answer(fake.Batch())
	for i, wait := range answers {
		wait().is(fmt.Sprintf(`{"translatedText": "TEXT %d"}`, i))
	}
}

func TestAWarningComesAsAHeader(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{}, server.Config{})
	wait := s.doAsync(s.text(`"one"`))
	fake.Say(fmt.Sprintf(`{"result": {"batch": %d, "text": "eins", "warnings": ["ö\r\nSet-Cookie: a"]}}`, fake.Batch().ID))
	wait().hasHeader(warningHeader, `"\u00f6\r\nSet-Cookie: a"`).is(`{"translatedText": "eins"}`)
}
