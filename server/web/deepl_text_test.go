package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/server"
)

// deepl sends a form or JSON to a route of DeepL's API, with an API key.
func (s *fixture) deepl(key, route, body string, headers ...string) reply {
	s.t.Helper()
	return s.do(s.deeplRequest(key, route, body, headers...))
}

func (s *fixture) deeplRequest(key, route, body string, headers ...string) *http.Request {
	kind := formType
	if strings.HasPrefix(body, "{") {
		kind = jsonType
	}
	return s.request(route, kind, body, append(headers, "Authorization", "DeepL-Auth-Key "+key)...)
}

// deeplText translates from English into German, with more fields of a form.
func (s *fixture) deeplText(key, fields string) reply {
	s.t.Helper()
	return s.deepl(key, "POST /v2/translate", "source_lang=EN&target_lang=DE&"+fields)
}

// field returns a string of a JSON object.
func (a reply) field(name string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(a.body), &fields)
	value, _ := fields[name].(string)
	return value
}

// servePairs serves pairs such as "en de" with an engine that the test controls.
func servePairs(t *testing.T, pairs ...string) (*fixture, *enginetest.FakeEngine) {
	t.Helper()
	for i, p := range pairs {
		source, target, _ := strings.Cut(p, " ")
		pairs[i] = fmt.Sprintf(`{"source":%q,"target":%q}`, source, target)
	}
	fake := enginetest.NewFakeEngine(t, `{"ready":{"slots":1,"batchSentences":1,"models":[{"name":"m","pairs":[`+strings.Join(pairs, ",")+`]}]}}`)
	return startFront(t, Config{}).attach(fake.Command(), server.Config{}), fake
}

func TestDeepLTakesTextsAsAFormAsJSONAndInTheQuery(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	const want = `{"translations": [
		{"detected_source_language": "EN", "text": "ONE CAFÉ.\r\nTWO.", "billed_characters": 15},
		{"detected_source_language": "EN", "text": "", "billed_characters": 0}]}`
	const fields = "text=One+caf%C3%A9.%0D%0ATwo.&text=&source_lang=en&target_lang=de-DE&show_billed_characters=1"
	s.deepl("any", "POST /v2/translate", fields).is(want)
	s.deepl("any", "POST /v2/translate?"+fields, "").is(want)
	s.get("/v2/translate?" + fields).is(want)
	s.deepl("any", "POST /v2/translate", `{"text": ["One café.\r\nTwo.", ""], "source_lang": "EN", "target_lang": "DE", "show_billed_characters": true}`).is(want)
	s.deepl("any", "GET /v2/usage", "").is(`{"character_count": 60, "character_limit": 1000000000000}`)
	s.deeplText("any", "text=Fine.&text=I+hesitate.").hasHeader(warningHeader, `"text[1]: unsure"`).hasHeader("Tarry-Warning-Code", "low_confidence")
}

func TestDeepLRefusesAnOptionByItsNameUnlessItIsAPreferenceOrEmpty(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	for _, field := range []string{
		"formality=more", "formality=less", "formality=rude", "model_type=quality_optimized", "context=a", "custom_instructions=a",
		"style_id=a", "style_profile_id=a", "translation_memory_id=a", "tag_handling=sgml", "tag_handling_version=v9", "split_sentences=2",
		"preserve_formatting=maybe", "outline_detection=0&tag_handling=html", "splitting_tags=a&non_splitting_tags=b,a", "patience=x",
		"ignore_tags=" + strings.Repeat("a,", 257), "glossary_ids=a,b,c,d,e,f", "glossary_id=a&glossary_ids=b", "text=%FF",
	} {
		name, _, _ := strings.Cut(field, "=")
		s.deeplText("any", "text=Hi&"+field).has(400, `{"message":`, name)
	}
	for _, field := range []string{
		"formality=prefer_more", "formality=default", "formality=", "model_type=prefer_quality_optimized", "context=", "glossary_id=",
		"tag_handling=", "tag_handling=xml&tag_handling_version=v2", "ignore_tags=" + strings.Repeat("a,", 256), "enable_beta_languages=1",
	} {
		s.deeplText("any", "text=Hi&"+field).has(200, `"text":"HI"`)
	}
	const start = `{"text": "Hi", "target_lang": "DE", `
	s.deepl("any", "POST /v2/translate", start+`"source_lang": null, "context": null, "custom_instructions": [], "style_id": "", "ignore_tags": null}`).has(200)
	s.deepl("any", "POST /v2/translate", start+`"custom_instructions": ["Be brief"]}`).has(400, "custom_instructions")
	s.deepl("any", "POST /v2/translate", start+`"ignore_tags": [1]}`).has(400, "ignore_tags must be an array of strings")
	s.deepl("any", "POST /v2/translate", "target_lang=DE").has(400, "text is required")
	s.deepl("any", "POST /v2/translate", "text=Hi").has(400, "target_lang is required")
	s.deepl("any", "POST /v2/translate", "text=42&target_lang=JA").has(400, "nothing translates")
	s.deepl("any", "POST /v2/write/rephrase", "").has(404, `{"message":"this server does not have POST /v2/write/rephrase`)
	s.deepl("any", "GET /v3/style_rules", "").has(404, `{"message":`)
}

func TestDeepLHandlesTags(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	// This is what Weblate sends.
	s.deepl("any", "POST /v2/translate", `{"text": ["It&#x27;s <x id=\"5\"></x> o&#x27;clock &amp; late."], "source_lang": "EN", "target_lang": "DE",
		"formality": "default", "tag_handling": "xml", "ignore_tags": ["x"]}`).has(200, `IT'S <x id=\"5\"></x> O'CLOCK &amp; LATE.`)
	s.deeplText("any", "tag_handling=html&ignore_tags=B,i&text=<p>Keep <b>this</b> here.<br>Go").has(200, "<p>KEEP <b>this</b> HERE.<br>GO")
	s.deeplText("any", "tag_handling=xml&text=Fine&text=<a>b").has(400, "text[1]: line 1: not well-formed XML")
}

func TestDeepLSplitsSentencesAsItIsAsked(t *testing.T) {
	s, fake := servePairs(t, "en de")
	for fields, want := range map[string][]string{
		"":                                    {"One.", "Two and", "three."},
		"split_sentences=1":                   {"One.", "Two and", "three."},
		"split_sentences=nonewlines":          {"One.", "Two and three."},
		"split_sentences=0":                   {"One. Two and three."},
		"tag_handling=xml":                    {"One.", "Two and", "three."},
		"tag_handling=html":                   {"One.", "Two and three."},
		"tag_handling=html&split_sentences=1": {"One.", "Two and", "three."},
	} {
		wait := s.doAsync(s.deeplRequest("any", "POST /v2/translate", "source_lang=EN&target_lang=DE&text=One. Two and%0Athree.&"+fields))
		answerInOrder(t, fake, want...)
		wait().has(200, `ONE. TWO AND\nTHREE.`)
	}
}

func TestDeepLRefusesTooManySentencesBeforeItTranslatesAny(t *testing.T) {
	s, _ := servePairs(t, "en de")
	half := "text=" + strings.Repeat("a\n", 50_000)
	s.deeplText("any", half+"&"+half+"a").has(400, "more than 100000 sentences")
}

func TestDeepLDetectsEachTextByItself(t *testing.T) {
	s, fake := servePairs(t, "de en", "fr en")
	texts := []string{"Wo ist der Bahnhof, bitte?", "Je voudrais un verre de vin.", "This is in English already."}
	wait := s.doAsync(s.deeplRequest("any", "POST /v2/translate", "target_lang=EN-US&text="+strings.Join(texts, "&text=")))
	answerInOrder(t, fake, texts[:2]...)
	wait().is(`{"translations": [
		{"detected_source_language": "DE", "text": "WO IST DER BAHNHOF, BITTE?"},
		{"detected_source_language": "FR", "text": "JE VOUDRAIS UN VERRE DE VIN."},
		{"detected_source_language": "EN", "text": "This is in English already."}]}`)
	s.deepl("any", "POST /v2/translate", "target_lang=EN-GB&text=Hallo&text=Где находится вокзал, скажите пожалуйста?").has(400, "text[1]: ", "seems to be in ru")
}

func TestDeepLAcceptsEveryLanguageThatItLists(t *testing.T) {
	s, _ := servePairs(t, "en pt", "en zh-Hans", "en zh-Hant", "en no", "en fil", "en es-MX", "no en", "zh-Hans en", "pt-BR en")
	codes := func(kind string) (all []string) {
		var languages []struct{ Language string }
		_ = json.Unmarshal([]byte(s.deepl("any", "GET /v2/languages", "type="+kind).body), &languages)
		for _, l := range languages {
			all = append(all, l.Language)
		}
		return all
	}
	sources, targets := codes("source"), codes("target")
	if !slices.Equal(sources, strings.Fields("EN NB PT ZH")) || !slices.Equal(targets, strings.Fields("EN-GB EN-US ES-MX NB PT-BR PT-PT TL ZH ZH-HANS ZH-HANT")) {
		t.Errorf("the sources are %q, and the targets %q", sources, targets)
	}
	for _, source := range sources {
		for _, target := range targets {
			s.deepl("any", "POST /v2/translate", "text=42&source_lang="+source+"&target_lang="+target).has(200, `"detected_source_language":"`+source+`"`)
		}
	}
	s.get("/v3/languages?resource=translate_text").has(200, `{"lang":"en-US","name":"English (American)","usable_as_source":false,"usable_as_target":true`)
	s.get("/v3/languages?resource=glossary").has(200, `{"lang":"pt",`, `"status":"stable","features":{}`)
	s.get("/v3/languages/resources").has(200, `{"features":[],"name":"glossary"}`, `{"name":"tag_handling","needs_source_support":true`)
	s.get("/v2/glossary-language-pairs").has(200, `{"source_lang":"en","target_lang":"nb"},{"source_lang":"en","target_lang":"pt"}`)
}

func TestDeepLChecksKeysAndRatesAndLogsNeitherKeyNorText(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	s := serve(t, Config{Logger: zap.New(core)}, withKeys(t, "- {name: ann, key: secret-a, rate: 20}\n- {name: bob, key: secret-b}"))
	s.get("/v2/usage").has(403, `{"message":`, "DeepL-Auth-Key")
	s.deeplText("secret-x", "text=Private").has(403)
	s.get("/v2/translate?text=Private&target_lang=DE&auth_key=secret-b").has(200, "PRIVATE")
	s.deepl("secret-b", "GET /v2/usage", "").has(200, `"character_count":7,`)
	s.deepl("secret-a", "GET /v2/usage", "").is(`{"character_count": 0, "character_limit": 20}`)

	s.deeplText("secret-a", "text=Private one. Private.").has(400, "21 characters", "rate is 20")
	s.deeplText("secret-a", "text=Private on. Private.&patience=-1").has(200).hasHeader("Tarry-Warning-Code", "patience_raised")
	if s.deeplText("secret-a", "text=Private on. Private.").has(429, `{"message":`).header.Get("Retry-After") == "" {
		t.Error("429 has no Retry-After")
	}
	for _, entry := range logs.All() {
		if line := fmt.Sprint(entry.Message, entry.ContextMap()); strings.Contains(line, "secret") || strings.Contains(line, "Private") {
			t.Errorf("the log has %s", line)
		}
	}
}
