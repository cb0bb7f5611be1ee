package openai

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"go.uber.org/zap"

	"github.com/tarry/tarry/worker"
)

func TestABadConfigNamesItsFlag(t *testing.T) {
	for _, c := range []struct {
		change func(*Config)
		want   string
	}{
		{func(c *Config) { c.Models = []string{""} }, "--model openai: needs the server's name"},
		{func(c *Config) { c.URL = "" }, "needs --openai-url"},
		{func(c *Config) { c.URL = "localhost:1" }, "--openai-url: expected an http or https URL"},
		{func(c *Config) { c.URL = "http://me:hush@127.0.0.1:1" }, "a key goes in " + KeyVariable},
		{func(c *Config) { c.URL = "http://127.0.0.1:1?key=hush" }, "a key goes in " + KeyVariable},
		{func(c *Config) { c.Languages = nil }, "needs --openai-languages"},
		{func(c *Config) { c.Languages = []string{"de,DE"} }, "--openai-languages: expected 2 to"},
		{func(c *Config) { c.Languages = []string{"en,German"} }, `"German" is not a language tag`},
		{func(c *Config) { c.Calls = maxCalls + 1 }, "--openai-calls must be from 1 to 1024"},
		{func(c *Config) { c.Key = "hush\nhush" }, KeyVariable + " has a line break"},
	} {
		cfg := configFor("http://127.0.0.1:1")
		c.change(&cfg)
		_, err := New(cfg, zap.NewNop())
		expectError(t, err, c.want)
	}
}

func TestEachLanguageIsTranslatedIntoTheOthers(t *testing.T) {
	got, err := parsePairs([]string{"EN, pt_BR", "eng"})
	if want := []worker.Pair{{Source: "en", Target: "pt-BR"}, {Source: "pt-BR", Target: "en"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestLanguagesAreBounded(t *testing.T) {
	var tags []string
	for i := range maxLanguages + 1 {
		tags = append(tags, fmt.Sprintf("q%c%c", 'a'+i/26, 'a'+i%26)) // the codes for private use
	}
	if _, err := parsePairs(tags[:maxLanguages]); err != nil {
		t.Error(err)
	}
	_, err := parsePairs(tags)
	expectError(t, err, "expected 2 to 512 languages")
}

func TestOnlyEncryptedCallsMayUseAProxy(t *testing.T) {
	for raw, want := range map[string]bool{"http://127.0.0.1:1": false, "https://127.0.0.1:1": true} {
		base, err := parseURL(raw)
		if err != nil {
			t.Fatal(err)
		}
		if got := newClient(base, "", 1, zap.NewNop()).http.Transport.(*http.Transport).Proxy != nil; got != want {
			t.Errorf("%s may use a proxy: %v", raw, got)
		}
	}
}
