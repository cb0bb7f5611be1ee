package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/internal/sample"
	"github.com/tarry/tarry/server"
)

func TestThePageAndTheSettingsOfferEveryFormat(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	page := s.get("/").has(200, `accept="`+strings.Join(document.Extensions(), ", ")+`"`, ">Plain text<", ">SRT<")
	page.hasHeader("Content-Type", "text/html; charset=utf-8")
	for _, format := range document.Formats() {
		option := `<option value="` + format.Extensions()[0] + `">` + format.Title() + "<"
		if canBePasted := strings.Contains(page.body, option); canBePasted == format.IsArchive() {
			t.Errorf("whether %s can be pasted is %v", format, canBePasted)
		}
	}
	s.get("/frontend/settings").has(200, `["`+strings.Join(document.Extensions(), `","`)+`"]`)
}

func TestTheSampleGrowsWithTheSlots(t *testing.T) {
	for slots, want := range map[int]int{1: 3, 8: 8, 65: 64} {
		ready := strings.Replace(oneSlot, `"slots":1`, fmt.Sprintf(`"slots":%d`, slots), 1)
		s := startFront(t, Config{}).attach(enginetest.NewFakeEngine(t, ready).Command(), server.Config{})
		if got := strings.Count(s.get("/page/sample.txt").body, sample.Sentences()[0]); got != want {
			t.Errorf("with %d slots the sample has %d copies, want %d", slots, got, want)
		}
	}
}

func TestOwnRoutesGiveTheCauseOfAnError(t *testing.T) {
	starting := startFront(t, Config{})
	starting.get("/v1/status").has(503, `"code":"starting"`)

	locked := serve(t, Config{}, withKeys(t, "- {name: a, key: a}"))
	locked.get("/v1/status").has(400, `"code":"key_required"`)
	locked.get("/page/limits.json").has(400, `"code":"key_required"`)
	locked.do(bearer(locked.request("GET /v1/status", "", ""), "b")).has(403, `"code":"key_invalid"`)

	s := serve(t, Config{MaxBodyBytes: 4096}, server.Config{MaxTextBytes: 300})
	upload := func(name, content string, fields ...string) reply {
		return s.do(s.upload("/v1/document", name, content, fields...))
	}
	upload("a.pdf", "%PDF-").has(400, `"code":"unknown_format"`)
	upload("a.txt", "caf\xe9").has(400, `"code":"bad_encoding"`)
	upload("a.txt", "One.\n\n"+strings.Repeat("word ", 61)).has(400, `"code":"sentence_too_long","where":"line 3"`)
	upload("a.txt", russian, "source", "auto").has(400, `"code":"unsupported_language","language":"ru"`)
	upload("a.txt", strings.Repeat("a", 4096)).has(413, `"code":"too_large","limit":4096`)
	s.get("/page/limits.json").has(200, `"max_body_bytes":4096`)
	if got := s.do(s.upload("/translate_file", "a.pdf", "%PDF-")); strings.Contains(got.body, `"code"`) {
		t.Errorf("LibreTranslate's error has become %s", got.body)
	}
}

func TestAnUploadMayNameItsEncoding(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	s.do(s.upload("/v1/document", "a.txt", "Caf\xe9", "encoding", "windows-1252")).has(200, `"text":"CAFÉ"`)
	s.download(s.do(s.upload("/translate_file", "a.txt", "Caf\xe9", "encoding", "latin1"))).has(200, "CAFÉ")
	s.do(s.upload("/v1/document", "a.txt", "One.", "encoding", "morse")).has(400, "encoding: expected")
}

func TestAnOutlineSaysHowItsSourceWasFound(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	s.do(s.upload("/v1/document", "a.txt", "The house is small.", "source", "auto")).has(200, `"source_confidence":`)
	s.do(s.upload("/v1/document", "a.txt", "Das Haus.", "source", "de-AT")).has(200, `"after":"","same_language":true}`)
}

func TestAParagraphListsItsFlaggedSentences(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	s.do(s.upload("/v1/document", "a.md", "One.\n\nTwo. I *hesitate*. I refuse.")).has(200, `"text":"ONE."}`,
		`"flagged":[{"where":"line 3","source":"I *hesitate*.","text":"I *HESITATE*.","warnings":["unsure"],`,
		`{"where":"line 3","source":"I refuse.","text":"I refuse.","error":"will not say`, `"flagged_count":2`)

	s.do(s.upload("/v1/document", "a.html", `<p>I hesitate <img alt="A cat"> here.</p>`)).
		has(200, `"text":"I HESITATE <img alt=\"A CAT\"> HERE.","warnings":["unsure"],"warning_codes":["low_confidence"]}]`)

	for sentences, listed := range map[int]int{100: 100, 101: 100} {
		got := s.do(s.upload("/v1/document", "a.txt", strings.Repeat("I hesitate. ", sentences)))
		got.has(200, fmt.Sprintf(`"flagged_count":%d`, sentences))
		if n := strings.Count(got.body, `"where"`); n != listed {
			t.Errorf("%d of %d sentences are listed, want %d", n, sentences, listed)
		}
	}
}

func TestThePagesGlossaryIsReadForItsLanguages(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	read := func(query, file string) reply { return s.post("/page/glossary?"+query, "text/csv", file) }
	const file = "\uFEFFen;de;fr\r\nqueue;Reihe;file\r\n"
	read("source=en&target=de", file).has(200, `[{"source":"queue","target":"Reihe"}]`)
	read("source=auto&target=de", file).has(200, `"language":"en"`, `{"source":"file","target":"Reihe","language":"fr"}`)
	read("source=en&target=ro", file).has(400, `"code":"no_column","language":"ro"`)
	read("source=en&target=de", "en,de\na,b,c").has(400, "line 2")

	full := "en,de\n"
	for i := range 1000 {
		full += fmt.Sprintf("a%d,b\n", i)
	}
	read("source=en&target=de", full).has(200, "a999")
	read("source=en&target=de", full+"c,d").has(400, `"code":"too_many_terms","limit":1000`)

	const terms = `[{"source": "queue", "target": "Reihe", "language": "en"}, {"source": "full", "target": "voll", "language": "fr"}]`
	s.do(s.upload("/v1/document", "a.txt", "The queue is full.", "terms", terms)).has(200, "THE Reihe IS FULL.")
	s.do(s.text(`"The queue is full.", "terms": `+terms)).has(200, "THE Reihe IS FULL.")
}
