package form

import (
	"encoding/json"
	"net/url"
	"testing"
	"unicode/utf8"
)

func FuzzUnescapeAgreesWithTheLibraryWhereThatAccepts(f *testing.F) {
	f.Add("a+b%20c%e2%82%AC%")
	f.Add("%41")
	f.Fuzz(func(t *testing.T, escaped string) {
		got := unescape([]byte(escaped))
		if want, err := url.QueryUnescape(escaped); err == nil && got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzJSONAgreesWithTheLibrary(f *testing.F) {
	f.Add(`{"b": {"a": 1}, "\u0061" : [1, "}"] , "c":null}`)
	f.Add(`{"a":1,"a":-2e3}`)
	f.Fuzz(func(t *testing.T, object string) {
		got := newFields(Once("a"))
		err := got.addJSON([]byte(object))
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(object), &want) != nil || want == nil || !utf8.ValidString(object) {
			return
		}
		if err != nil || string(got.JSON("a")) != string(want["a"]) || got.JSON("b") != nil {
			t.Errorf("got %q, %v; want only %q", got.json, err, want["a"])
		}
	})
}
