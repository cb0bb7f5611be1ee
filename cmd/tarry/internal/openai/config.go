package openai

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/worker"
)

const (
	// Prefix starts the name of each model, as in "openai:qwen3:8b".
	Prefix = "openai:"
	// KeyVariable is the environment variable that has the key. It is not OPENAI_API_KEY,
	// because a key that is set for other programs must not go to whichever server Tarry is given.
	KeyVariable = "TARRY_OPENAI_API_KEY"
	// DefaultCalls is as many calls as llama.cpp runs at once by default.
	DefaultCalls = 4

	maxCalls = 1024
	// maxLanguages bounds the list of languages, because it expands to every pair of them.
	maxLanguages = 512
)

// Config describes a server, and what to ask of it. Its errors name the flags that set it.
type Config struct {
	// URL is what comes before /chat/completions. If it has no path, that is /v1.
	URL string
	// Key, unless it is empty, is sent as a bearer token.
	Key string
	// Models are the server's names for the models, without [Prefix].
	Models []string
	// Languages are tags, each of which is translated into all the others. An element may
	// list several, with commas.
	Languages []string
	// Calls is the most calls that may be open at once, over all models.
	Calls int
	// Prompt is from [ReadPrompt]. Required.
	Prompt Prompt
	// StartTimeout bounds the check of each model when the engine starts. Required.
	StartTimeout time.Duration
	// BatchTimeout is the pool's. The engine is done with each sentence within it. Required.
	BatchTimeout time.Duration
}

func (c Config) validate() error {
	switch {
	case len(c.Models) == 0 || slices.Contains(c.Models, ""):
		return fmt.Errorf("--model %s needs the server's name for the model, as in %[1]sqwen3:8b", Prefix)
	case c.URL == "":
		return fmt.Errorf("--model %s%s needs --openai-url, as in http://127.0.0.1:8080/v1", Prefix, c.Models[0])
	case len(c.Languages) == 0:
		return fmt.Errorf("--model %s%s needs --openai-languages, as in en,de,fr", Prefix, c.Models[0])
	case c.Calls < 1 || c.Calls > maxCalls:
		return fmt.Errorf("--openai-calls must be from 1 to %d", maxCalls)
	case !httpguts.ValidHeaderFieldValue(c.Key):
		return fmt.Errorf("%s has a line break or another control character", KeyVariable)
	}
	return nil
}

// parseURL reads [Config.URL]. Its errors do not quote that, since it may hold a secret.
func parseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("expected an http or https URL, as in http://127.0.0.1:8080/v1")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return nil, fmt.Errorf("it may have no user, password, query or fragment; a key goes in %s", KeyVariable)
	case strings.HasSuffix(u.Path, "/chat/completions"):
		return nil, errors.New("leave out /chat/completions, which Tarry adds")
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = "/v1"
	}
	return u, nil
}

// parsePairs returns every direction between the languages of [Config.Languages].
func parsePairs(lists []string) ([]worker.Pair, error) {
	var tags []string
	for code := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		tag, err := lang.Parse(strings.TrimSpace(code))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(tags, tag.String()) {
			tags = append(tags, tag.String())
		}
	}
	if len(tags) < 2 || len(tags) > maxLanguages {
		return nil, fmt.Errorf("expected 2 to %d languages, sources and targets alike, as in en,de,fr", maxLanguages)
	}

	var pairs []worker.Pair
	for _, source := range tags {
		for _, target := range tags {
			if source != target {
				pairs = append(pairs, worker.Pair{Source: source, Target: target})
			}
		}
	}
	return pairs, nil
}
