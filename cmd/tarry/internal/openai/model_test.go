package openai

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/cmd/tarry/internal/openaitest"
)

func TestTheStartNamesWhatIsWrong(t *testing.T) {
	fail := func(status int) func(call) { return func(c call) { c.Fail(status) } }
	elsewhere := openaitest.Start(t, func(call) { t.Error("a redirect was followed") })
	redirect := func(c call) {
		http.Redirect(c, c.Request, elsewhere+"/v1/chat/completions", http.StatusTemporaryRedirect)
	}
	spent := func(c call) { c.FailWith(http.StatusTooManyRequests, map[string]any{"type": "insufficient_quota"}) }
	olderVLLM := func(c call) { http.Error(c, `{"object":"error","message":"no chat template"}`, http.StatusBadRequest) }
	closed := httptest.NewServer(nil)
	closed.Close()
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()

	for want, url := range map[string]string{
		"401 Unauthorized: it refuses the key":                       openaitest.Start(t, fail(http.StatusUnauthorized)),
		`400 Bad Request: "no chat template"`:                        openaitest.Start(t, olderVLLM),
		"leave out /chat/completions":                                elsewhere + "/v1/chat/completions",
		"the key's quota is spent":                                   openaitest.Start(t, spent),
		`no model "m"; it has "a", "b"`:                              openaitest.Start(t, fail(http.StatusNotFound), "a", "b"),
		`no model "m"; it has "only.gguf"`:                           openaitest.Start(t, openaitest.Shout, "only.gguf"),
		`"x", and 1 more`:                                            openaitest.Start(t, fail(http.StatusNotFound), strings.Split(strings.Repeat("x", maxListedModels+1), "")...),
		`400 Bad Request: "cannot do Good morning. for Bearer [key]`: openaitest.Start(t, fail(http.StatusBadRequest), "m"),
		"the model's name or --openai-url is wrong":                  openaitest.Start(t, openaitest.Shout) + "/v2",
		"follows no redirect":                                        openaitest.Start(t, redirect),
		"cannot be reached":                                          closed.URL,
		"certificate is not trusted":                                 untrusted.URL,
		"speaks http, not https":                                     strings.Replace(elsewhere, "http", "https", 1),
	} {
		t.Run(want, func(t *testing.T) {
			_, err := tryStart(t, configFor(url), nil)
			expectError(t, err, want)
		})
	}
}

func TestAModelNeedNotBeListedByItsExactName(t *testing.T) {
	for _, listed := range [][]string{nil, {"m"}, {"M:latest"}, {"models/m", "models/n"}} {
		r := start(t, configFor(openaitest.Start(t, openaitest.Shout, listed...)+"/v1/"), nil)
		expectText(t, r.translate(t, "yes"), "YES")
	}
}

func TestALimitThatMayNotFitTheContextIsLeftOut(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"m","max_model_len":2048}]}`)
	})
	mux.Handle("/", openaitest.Handler(func(c call) { c.Reply(fmt.Sprint("limit ", c.Fields["max_tokens"])) }))
	server := httptest.NewServer(mux)
	defer server.Close()
	r := start(t, configFor(server.URL), nil)
	expectText(t, r.translate(t, "Hello."), "limit 82")
	expectText(t, r.translate(t, strings.Repeat("Hello ", 100)), "limit <nil>")
}

func TestACallHasOnlyTheFieldsThatItsModelTakes(t *testing.T) {
	const text = "Hello."
	tokens := float64(baseTokens + tokensPerByte*len(text))
	withReasoning := map[string]any{"model": "m", "temperature": 0.0, "max_tokens": tokens + reasoningTokens}
	for name, c := range map[string]struct {
		probe func(call)
		want  map[string]any
	}{
		"plain":     {openaitest.Shout, map[string]any{"model": "m", "temperature": 0.0, "max_tokens": tokens}},
		"llama.cpp": {func(c call) { c.Finish("stop", map[string]any{"content": "Ja", "reasoning_content": "Hm"}) }, withReasoning},
		"Ollama":    {func(c call) { c.Finish("stop", map[string]any{"content": "Ja", "reasoning": "Hm"}) }, withReasoning},
		"inline":    {func(c call) { c.Finish("length", map[string]any{"content": "<think>Hm"}) }, withReasoning},
		"hidden":    {func(c call) { c.Finish("length", map[string]any{"content": nil}) }, withReasoning},
		"OpenAI": {func(c call) {
			for _, field := range []string{"max_tokens", "temperature"} {
				if c.Fields[field] != nil {
					c.FailWith(http.StatusBadRequest, map[string]any{"param": field})
					return
				}
			}
			if c.Fields["max_completion_tokens"].(float64) < reasoningTokens {
				c.Fail(http.StatusBadRequest)
				return
			}
			openaitest.Shout(c)
		}, map[string]any{"model": "m", "max_completion_tokens": tokens + reasoningTokens}},
	} {
		t.Run(name, func(t *testing.T) {
			calls := make(chan call, 1)
			r := start(t, configFor(openaitest.Start(t, func(got call) {
				if got.Text != text {
					c.probe(got)
					return
				}
				calls <- got
				openaitest.Shout(got)
			})), nil)
			expectText(t, r.translate(t, text), "HELLO.")
			got := <-calls
			delete(got.Fields, "messages")
			if diff := cmp.Diff(c.want, got.Fields); diff != "" {
				t.Error(diff)
			}
			if header := got.Request.Header.Get("Authorization"); header != "Bearer "+testKey {
				t.Errorf("the authorization is %q", header)
			}
		})
	}
}
