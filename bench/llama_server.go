package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tarry/tarry/internal/child"
)

// llamaAlias is the name under which llama.cpp serves its model.
const llamaAlias = "bench"

// shortSentenceGrammar holds each answer to one short sentence, as a translation would be. A small
// model otherwise rambles on, to several times that length.
const shortSentenceGrammar = `root ::= [A-Z] [^\n.!?:"0-9]{1,35} [.!?]`

// A llamaServer is a running server of llama.cpp.
type llamaServer struct{ url string }

// startLlama starts a server on every core. The caller must call stop.
func (b bench) startLlama(ctx context.Context) (l llamaServer, stop func(), err error) {
	address, err := freeAddress()
	if err != nil {
		return l, nil, err
	}
	l.url = "http://" + address.String()
	cmd := child.Command(ctx, b.llamaServer, "--model", b.llamaModel, "--alias", llamaAlias, "--metrics",
		"--host", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--threads", strconv.Itoa(cores()),
		"--parallel", strconv.Itoa(llamaSlots), "--ctx-size", strconv.Itoa(512*llamaSlots),
		"--grammar", shortSentenceGrammar,
		// A second pass must not find its whole prompts in memory.
		"--cache-ram", "0")
	stop, err = startServer(ctx, cmd, func(ctx context.Context) error {
		_, err := l.call(ctx, http.MethodGet, "/health", nil)
		return err
	})
	return l, stop, err
}

func (l llamaServer) complete(ctx context.Context, body []byte) error {
	_, err := l.call(ctx, http.MethodPost, "/v1/chat/completions", body)
	return err
}

// generatedTokens returns how many tokens the server has written since it started.
func (l llamaServer) generatedTokens(ctx context.Context) (float64, error) {
	metrics, err := l.call(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(metrics)) {
		if value, ok := strings.CutPrefix(line, "llamacpp:tokens_predicted_total "); ok {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, errors.New("llama.cpp's metrics do not count its tokens")
}

func (l llamaServer) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, l.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Close = true // An idle connection would hold one of the server's threads.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("llama.cpp answered %s", response.Status)
	}
	return io.ReadAll(response.Body)
}

// recordCalls returns the body of Tarry's call for each sentence, so that a direct call can ask exactly
// the same. It leaves out the sentences that Tarry asks for again if a number, a name or a
// placeholder is lost, because the small model loses them all, and a direct caller would not notice.
func (b bench) recordCalls(ctx context.Context, sentences []string) (map[string][]byte, error) {
	var calls atomic.Int32
	var latest atomic.Pointer[[]byte]
	recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // llama.cpp would refuse a body that is cut short.
		latest.Store(&body)
		calls.Add(1)
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"Das ist ein Satz."}}]}`)
	}))
	defer recorder.Close()
	s, err := b.startTarryBefore(ctx, recorder.URL)
	if err != nil {
		return nil, err
	}
	defer s.stop()

	bodies := make(map[string][]byte)
	for _, sentence := range sentences {
		calls.Store(0)
		if err := s.translateOne(ctx, sentence, 0); err != nil {
			return nil, err
		}
		if calls.Load() == 1 {
			bodies[sentence] = *latest.Load()
		}
	}
	return bodies, nil
}
