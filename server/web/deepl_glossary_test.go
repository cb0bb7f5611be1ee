package web

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/tarry/tarry/server"
)

// createGlossary makes a glossary from English into German, whose entries are encoded for a form.
func (s *fixture) createGlossary(key, entries string, headers ...string) reply {
	s.t.Helper()
	return s.deepl(key, "POST /v2/glossaries", "name=n&source_lang=EN&target_lang=DE&entries_format=tsv&entries="+entries, headers...)
}

func TestADeepLGlossaryBelongsToItsKeyAndSurvivesARestart(t *testing.T) {
	cfg := Config{StateDir: t.TempDir()}
	s := serve(t, cfg, withKeys(t, twoKeys))
	created := s.createGlossary("secret-a", "queue%09Schlange").has(201, `"ready":true`, `"entry_count":1`, `"source_lang":"en"`)
	id, deleted := created.field("glossary_id"), s.createGlossary("secret-a", "a%09b").field("glossary_id")
	s.deepl("secret-a", "DELETE /v2/glossaries/"+deleted, "").has(204)
	stored, err := os.ReadFile(filepath.Join(cfg.StateDir, "glossaries", id+".json"))
	if err != nil || strings.Contains(string(stored), "secret") {
		t.Errorf("the file has %s; %v", stored, err)
	}

	s = serve(t, cfg, withKeys(t, strings.Replace(twoKeys, "secret-a", "rotated", 1)))
	s.deepl("rotated", "GET /v2/glossaries", "").is(`{"glossaries": [` + created.body + `]}`)
	s.deeplText("rotated", "text=The queue is long.&glossary_id="+id).has(200, "THE Schlange IS LONG.")
	s.deeplText("rotated", "text=The <b>queue</b> is long.&tag_handling=xml&glossary_id="+id).has(200, "THE <b>Schlange</b> IS LONG.")
	doc := s.deeplUpload("rotated", "a.md", "The queue is long.", "glossary_id", id)
	s.waitForState("rotated", doc, "done")
	s.askAbout("rotated", doc, "/result").has(200, "THE Schlange IS LONG.")
	s.deepl("rotated", "POST /v2/translate", "text=Hi&target_lang=DE&glossary_id="+id).has(400, "source_lang is required")
	s.deepl("rotated", "POST /v2/translate", "text=Hi&source_lang=EN&target_lang=FR&glossary_id="+id).has(400, "no dictionary from en to fr")

	unknown := s.deepl("rotated", "GET /v2/glossaries/"+deleted, "").has(404)
	s.deepl("secret-b", "GET /v3/glossaries", "").is(`{"glossaries": []}`)
	s.deeplText("secret-b", "text=Hi&glossary_id="+id).has(404, unknown.body)
	for _, route := range []string{
		"GET /v2/glossaries/%s", "GET /v2/glossaries/%s/entries", "DELETE /v2/glossaries/%s", "GET /v3/glossaries/%s", "GET /v3/glossaries/%s/entries",
		"PATCH /v3/glossaries/%s", "DELETE /v3/glossaries/%s", "PUT /v3/glossaries/%s/dictionaries", "DELETE /v3/glossaries/%s/dictionaries",
	} {
		s.deepl("secret-b", fmt.Sprintf(route, id), "source_lang=en&target_lang=de&entries=a%09b").has(404, unknown.body)
	}
}

func TestAMultilingualGlossaryIsEditedWholeOrNotAtAll(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	dictionary := func(target, entries string) string {
		return fmt.Sprintf(`{"source_lang": "en", "target_lang": %q, "entries": %q}`, target, entries)
	}
	body := func(dictionaries ...string) string {
		return `{"name": "n", "dictionaries": [` + strings.Join(dictionaries, ",") + `]}`
	}
	id := s.deepl("any", "POST /v3/glossaries", body(dictionary("de", "cat\tKatze\ndog\tHund"), dictionary("fr", "cat\tchat"))).has(201).field("glossary_id")
	path := "/v3/glossaries/" + id
	s.get("/v2/glossaries/"+id).has(400, "2 dictionaries")
	s.get("/v2/glossaries").is(`{"glossaries": []}`)

	s.deepl("any", "PATCH "+path, body(dictionary("de", "cat\tKater\nhen\tHuhn"))).has(200, `"entry_count":3`)
	s.deepl("any", "PATCH "+path, body(dictionary("de", "ox\tOchse"), dictionary("fr", "ox\tbœuf\nalone"))).has(400, "dictionaries[1].entries: line 2: ")
	s.get(path + "/entries?source_lang=EN&target_lang=DE").is(`{"dictionaries": [
		{"source_lang": "en", "target_lang": "de", "entries": "dog\tHund\ncat\tKater\nhen\tHuhn", "entries_format": "tsv"}]}`)
	s.deepl("any", "PUT "+path+"/dictionaries", dictionary("de", "cat\tMieze")).is(`{"source_lang": "en", "target_lang": "de", "entry_count": 1}`)
	s.deepl("any", "DELETE "+path+"/dictionaries?source_lang=en&target_lang=fr", "").has(204)
	s.deepl("any", "DELETE "+path+"/dictionaries?source_lang=en&target_lang=fr", "").has(404, "no dictionary")
	s.get("/v2/glossaries/"+id+"/entries").has(200, "cat\tMieze")

	other := s.createGlossary("any", "cat%09Katze%0Adog%09Hund").field("glossary_id")
	s.deeplText("any", "text=My cat and my dog.&glossary_ids="+id+","+other).has(200, "MY Mieze AND MY Hund.")
	s.deepl("any", "POST /v3/glossaries", body(dictionary("de", "a\tb"), dictionary("de-AT", "c\td"))).has(400, "two dictionaries")
	s.deepl("any", "POST /v3/glossaries", "name=n&dictionaries[100].entries=a").has(400, "at most 100")
	s.deepl("any", "POST /v3/glossaries", "name=n&dictionaries[99].entries=a").has(400, "dictionaries[0].source_lang is required")
}

func TestWebSitesCannotReachTheGlossariesOfAServerWithoutKeys(t *testing.T) {
	const site = "https://example.com"
	underName := func(s *fixture, key, host string) reply {
		r := s.deeplRequest(key, "GET /v2/glossaries", "")
		r.Host = host
		return s.do(r)
	}
	s := serve(t, Config{}, server.Config{})
	id := s.createGlossary("any", "a%09b").field("glossary_id")
	s.createGlossary("any", "a%09b", "Origin", site).has(403, "--allow-origin")
	s.deepl("any", "GET /v3/glossaries", "", "Origin", "null").has(403)
	s.deepl("any", "DELETE /v2/glossaries/"+id, "", "Origin", site).has(403)
	s.deepl("any", "POST /v2/translate", "text=Hi&target_lang=DE", "Origin", site).has(200).hasHeader("Access-Control-Allow-Origin", "*")
	for host, status := range map[string]int{
		"example.com:5050": 403, "EXAMPLE.com.": 403, "a.github.io": 403, "a.co.za": 403,
		"localhost:5050": 200, "[::1]:5050": 200, "tarry": 200, "tarry.default.svc": 200, "tarry.internal": 200,
	} {
		underName(s, "another", host).has(status)
	}

	s = serve(t, Config{AllowOrigins: []string{site}}, server.Config{})
	s.createGlossary("any", "a%09b", "Origin", site).has(201)
	underName(s, "any", "example.com").has(200)
	underName(s, "any", "example.org").has(403)

	s = serve(t, Config{}, withKeys(t, twoKeys))
	s.createGlossary("secret-a", "a%09b", "Origin", site).has(201)
	underName(s, "secret-a", "example.org").has(200)
}

func TestTheLogSaysWhenGlossariesAreNotKept(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	serve(t, Config{Logger: zap.New(core)}, server.Config{}).createGlossary("any", "a%09b").has(201)
	if logs.FilterMessageSnippet("will be lost when the server stops").Len() != 1 {
		t.Errorf("the log has %v", logs.All())
	}

	s := serve(t, Config{Logger: zap.New(core), StateDir: filepath.Join(os.Args[0], "below-a-file")}, server.Config{})
	s.createGlossary("any", "a%09b").has(500, "--state-dir")
	s.get("/v2/glossaries").is(`{"glossaries": []}`)
	if logs.FilterMessageSnippet("cannot store a glossary").Len() != 1 {
		t.Errorf("the log has %v", logs.All())
	}
}
