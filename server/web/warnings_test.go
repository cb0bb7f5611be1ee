package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/server"
)

const warningCodeHeader = "Tarry-Warning-Code"

func (a reply) hasHeaders(name string, want ...string) reply {
	a.t.Helper()
	if got := a.header.Values(name); !slices.Equal(got, want) {
		a.t.Errorf("%s is %q, want %q", name, got, want)
	}
	return a
}

func TestEachWarningHeaderHasACodeThatNoEngineCanSpell(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{}, server.Config{})
	wait := s.doAsync(s.text(`"one"`))
	fake.Say(fmt.Sprintf(`{"result": {"batch": %d, "text": "eins", "warnings": ["a", "b", "c"], "warningCodes": ["x\r\nSet-Cookie: a", "omission"]}}`,
		fake.Batch().ID))
	wait().has(200).hasHeaders(warningHeader, `"a"`, `"b"`, `"c"`).hasHeaders(warningCodeHeader, "unspecified", "omission", "unspecified")
}

func TestAFileHasTheCodesOfItsWarnings(t *testing.T) {
	s := serve(t, Config{}, withKeys(t, "- {name: a, key: a, min_patience: 5}"))
	const content = "One.\n\nI hesitate."
	file := s.do(bearer(s.upload("/translate_file", "a.txt", content, "patience", "4"), "a"))
	file.has(200).hasHeaders(warningCodeHeader, "patience_raised", "low_confidence")
	file = s.do(bearer(s.upload("/translate_file", "a.txt", content), "a"))
	file.has(200).hasHeaders(warningHeader, `"line 3: unsure"`).hasHeaders(warningCodeHeader, "low_confidence")

	s.do(bearer(s.upload("/v1/document", "a.txt", content), "a")).
		has(200, `"text":"ONE."}`, `"text":"I HESITATE.","warnings":["unsure"],"warning_codes":["low_confidence"],`)
}

func TestAPageOfAnotherOriginMayReadTheCodes(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	got := s.do(s.text(`"I mumble."`, "Origin", "https://example.com")).hasHeaders(warningCodeHeader, "untranslated")
	if exposed := got.header.Get("Access-Control-Expose-Headers"); !strings.Contains(exposed, warningCodeHeader) {
		t.Errorf("the exposed headers are %q", exposed)
	}
}
