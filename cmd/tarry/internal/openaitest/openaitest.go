// Package openaitest is an OpenAI-compatible server for tests.
package openaitest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// ProbeText is the sentence with which the engine checks a server.
const ProbeText = "Good morning."

// A Call is one request for a chat completion, with the means to answer it.
type Call struct {
	http.ResponseWriter
	Request *http.Request
	// Fields are those of the request's body.
	Fields map[string]any
	// Prompt is the message, and Text its last line, where the default prompt has the sentence.
	Prompt, Text string
}

// Reply answers with a whole message.
func (c Call) Reply(content string) { c.Finish("stop", map[string]any{"content": content}) }

// Finish answers with any message, and its finish_reason.
func (c Call) Finish(reason string, message map[string]any) {
	c.write(map[string]any{"choices": []any{map[string]any{"finish_reason": reason, "message": message}}})
}

// Fail answers with an error whose message repeats the sentence and the key.
func (c Call) Fail(status int) {
	c.FailWith(status, map[string]any{"message": "cannot do " + c.Text + " for " + c.Request.Header.Get("Authorization")})
}

// FailWith answers with any error.
func (c Call) FailWith(status int, fields map[string]any) {
	c.WriteHeader(status)
	c.write(map[string]any{"error": fields})
}

// Hang blocks until the client ends the call.
func (c Call) Hang() { <-c.Request.Context().Done() }

func (c Call) write(body any) { _ = json.NewEncoder(c).Encode(body) } // It fails only if the client has gone.

// Shout translates into capitals.
func Shout(c Call) { c.Reply(strings.ToUpper(c.Text)) }

// ExceptProbes returns a function that answers the engine's checks itself, and leaves the other calls to handle.
func ExceptProbes(handle func(Call)) func(Call) {
	return func(c Call) {
		if c.Text == ProbeText {
			Shout(c)
		} else {
			handle(c)
		}
	}
}

// Handler serves under /v1. It lists the models, and leaves each completion to handle.
func Handler(handle func(Call), models ...string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		var data []any
		for _, id := range models {
			data = append(data, map[string]any{"id": id})
		}
		Call{ResponseWriter: w}.write(map[string]any{"data": data})
	})
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		c := Call{ResponseWriter: w, Request: r}
		var request struct{ Messages []struct{ Content string } }
		body, err := io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(body, &request) != nil || json.Unmarshal(body, &c.Fields) != nil || len(request.Messages) != 1 {
			http.Error(w, "expected one message", http.StatusBadRequest)
			return
		}
		c.Prompt = request.Messages[0].Content
		c.Text = c.Prompt[strings.LastIndex(c.Prompt, "\n")+1:]
		handle(c)
	})
	return mux
}

// Start runs [Handler] on a loopback port until the test ends, and returns its URL.
func Start(t *testing.T, handle func(Call), models ...string) string {
	server := httptest.NewServer(Handler(handle, models...))
	t.Cleanup(server.Close)
	return server.URL
}
