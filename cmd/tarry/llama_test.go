//go:build llama

package main

import (
	"encoding/json"
	"flag"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/cmd/tarry/internal/openai"
)

// "make test-llama" installs what these name.
var (
	llamaServer = flag.String("llama-server", "llama-server", "llama.cpp's server")
	llamaModel  = flag.String("llama-model", "", "SmolLM2-135M-Instruct as a GGUF file")
)

const llamaKey = "hush"

// startLlama runs llama.cpp until the test ends, and returns once it listens. It may still be loading its model.
func startLlama(t *testing.T, address string, flags ...string) *serveProcess {
	t.Helper()
	host, port, _ := net.SplitHostPort(address)
	// Several threads would spin on a machine that is busy with other work.
	flags = append(flags, "--model", *llamaModel, "--alias", "smol", "--api-key", llamaKey,
		"--host", host, "--port", port, "--threads", "1", "--parallel", "2", "--ctx-size", "4096")
	p := start(t, exec.Command(*llamaServer, flags...))
	p.awaitLog(t, "loading model")
	return p
}

// awaitBusySlots waits until llama.cpp is working on so many calls.
func awaitBusySlots(t *testing.T, address string, want int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/slots", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+llamaKey)
	request.Close = true
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(50 * time.Millisecond) {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		var slots json.RawMessage
		err = json.NewDecoder(response.Body).Decode(&slots)
		response.Body.Close()
		if err == nil && strings.Count(string(slots), `"is_processing":true`) == want {
			return
		}
	}
	t.Fatalf("llama.cpp does not come to %d busy slots", want)
}

func llamaFlags(address string) []string {
	return []string{"--openai-url=http://" + address, "--openai-languages=en,fr", "--openai-calls=2"}
}

// streamToLlama starts tarry serve before llama.cpp. The model cannot translate, so the prompt
// passes each sentence on as a task that it can do.
func streamToLlama(t *testing.T, address string) (*client.Stream, *serveProcess) {
	t.Helper()
	t.Setenv(openai.KeyVariable, llamaKey)
	inFolder(t, map[string]string{"prompt.txt": "{{.Text}}"})
	server, serve := startServe(t, append(llamaFlags(address), "--model=openai:smol", "--openai-prompt=prompt.txt", "--engine-wait=5m")...)
	return openStream(t, server), serve
}

func submitTask(t *testing.T, stream *client.Stream, text string, patience int32) {
	t.Helper()
	if err := stream.Submit(t.Context(), client.Request{ID: text, Text: text, Source: "en", Target: "fr", Patience: patience}); err != nil {
		t.Fatal(err)
	}
}

func TestLlamaTakesTheDefaultPromptAndOnlyItsKeyAndModel(t *testing.T) {
	address := unusedAddress(t)
	startLlama(t, address)
	translate := func(model string) outcome {
		return tarry(t, "The house is small.\n", append([]string{"translate", "--from=en", "--to=fr", "--model", model}, llamaFlags(address)...)...)
	}
	t.Setenv(openai.KeyVariable, "wrong")
	translate("openai:smol").expect(t, 1, "", "refuses the key")
	t.Setenv(openai.KeyVariable, llamaKey)
	translate("openai:other").expect(t, 1, "", `no model "other"; it has "smol"`)
	got := translate("openai:smol")
	if got.status != 0 || len(strings.Fields(got.stdout)) < 2 || strings.Count(got.stdout, "\n") != 1 {
		t.Errorf("got %+v, want a line of words", got)
	}
}

func TestLlamaGoesAwayAndReturns(t *testing.T) {
	address := unusedAddress(t)
	llama := startLlama(t, address)
	stream, serve := streamToLlama(t, address)
	llama.stop()
	submitTask(t, stream, "Name the capital of France in one short sentence.", 0)
	serve.awaitLog(t, "cannot be reached")
	startLlama(t, address)
	expectReply(t, stream, "Paris")
}

// Here no answer ends by itself, so each takes as long as its source allows.
func TestLlamaLetsUrgentWorkPassAndStopsOnACancel(t *testing.T) {
	address := unusedAddress(t)
	llama := startLlama(t, address, "--ignore-eos")
	stream, _ := streamToLlama(t, address)
	const bulk = "Write a long story about a dragon, a knight, a castle, a forest and a river, in many chapters and with much detail."
	submitTask(t, stream, bulk, 1_000_000)
	submitTask(t, stream, bulk, 1_000_000)
	awaitBusySlots(t, address, 1)
	submitTask(t, stream, "Hi.", -1)
	expectReply(t, stream, "cut off")

	if err := stream.Cancel(bulk); err != nil {
		t.Fatal(err)
	}
	expectReply(t, stream, "cancelled")
	expectReply(t, stream, "cancelled")
	llama.awaitLog(t, "cancel task")
	awaitBusySlots(t, address, 0)
}

// expectReply checks that the next reply has the words, in its text or in its error.
func expectReply(t *testing.T, stream *client.Stream, want string) {
	t.Helper()
	reply, err := stream.Recv()
	if err != nil {
		t.Fatal(err)
	}
	got := reply.Text
	if reply.Err != nil {
		got = reply.Err.Error()
	}
	if !strings.Contains(got, want) {
		t.Fatalf("the reply to %q is %q, want %q in it", reply.ID, got, want)
	}
}
