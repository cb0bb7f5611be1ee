package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

const (
	// maxResponseBytes bounds a response. The longest answer, with its reasoning, has a few percent of that.
	maxResponseBytes = 1 << 20
	// connectTimeout bounds the wait for a connection, and for its TLS handshake.
	connectTimeout = 10 * time.Second
	// idleTimeout is how long a connection is kept for another call.
	idleTimeout = time.Minute
)

// A client calls one server. Its methods are safe for concurrent use.
type client struct {
	base *url.URL
	key  string
	http *http.Client

	pause     pause
	log       *zap.Logger
	warnRetry rate.Sometimes
}

func newClient(base *url.URL, key string, calls int, log *zap.Logger) *client {
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleTimeout,
		MaxIdleConnsPerHost: calls,
	}
	// A proxy is used only where it cannot read the text or the key.
	if base.Scheme == "https" {
		transport.Proxy = http.ProxyFromEnvironment
	}
	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{
		base: base, key: key, http: &http.Client{Transport: transport, CheckRedirect: refuseRedirect},
		log: log, warnRetry: rate.Sometimes{Interval: retryLogInterval},
	}
}

type chatRequest struct {
	Model               string        `json:"model"`
	Messages            []chatMessage `json:"messages"`
	Temperature         *float64      `json:"temperature,omitempty"`
	MaxTokens           int           `json:"max_tokens,omitempty"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
}

type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A choice is the model's reply to a chatRequest.
type choice struct {
	FinishReason string `json:"finish_reason"`
	Message      struct {
		Content string `json:"content"`
		Refusal string `json:"refusal"`
		// Servers differ in their name for the reasoning that they have taken out of the content.
		Reasoning        string `json:"reasoning"`
		ReasoningContent string `json:"reasoning_content"`
	} `json:"message"`
}

// complete makes one call, once the pause that the server has asked for is over.
func (c *client) complete(ctx context.Context, request chatRequest) (choice, error) {
	if err := c.pause.wait(ctx); err != nil {
		return choice{}, err
	}
	body, err := json.Marshal(request)
	if err != nil {
		return choice{}, err
	}
	content, err := c.call(ctx, http.MethodPost, "chat/completions", body)
	if err != nil {
		return choice{}, err
	}
	var completion struct {
		Choices []choice `json:"choices"`
	}
	if json.Unmarshal(content, &completion) != nil || len(completion.Choices) == 0 {
		return choice{}, &callError{kind: transient, summary: "the server's response is not a chat completion"}
	}
	return completion.Choices[0], nil
}

type listedModel struct {
	ID          string   `json:"id"`
	Aliases     []string `json:"aliases"`       // only llama.cpp has them
	MaxModelLen int      `json:"max_model_len"` // vLLM's context, in tokens
}

// listModels returns the server's models, or nil if it does not list them. Not every server or key may.
func (c *client) listModels(ctx context.Context) []listedModel {
	var list struct {
		Data []listedModel `json:"data"`
	}
	content, err := c.call(ctx, http.MethodGet, "models", nil)
	if err != nil || json.Unmarshal(content, &list) != nil {
		return nil
	}
	return list.Data
}

// call returns the body of a successful response.
func (c *client) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.connectionError(ctx, err)
	}
	defer response.Body.Close()

	content, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch {
	case response.StatusCode != http.StatusOK:
		failed := c.statusError(response.StatusCode, content)
		if failed.isRetried() {
			c.pause.extend(retryAfter(response.Header.Get("Retry-After")), failed)
		}
		return nil, failed
	case err != nil:
		return nil, c.connectionError(ctx, err)
	case len(content) > maxResponseBytes:
		return nil, &callError{kind: badRequest, summary: "the server's response has more than 1 MiB"}
	}
	return content, nil
}
