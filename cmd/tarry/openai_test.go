package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/cmd/tarry/internal/openai"
	"github.com/tarry/tarry/cmd/tarry/internal/openaitest"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/worker/builtin"
)

func openAIFlags(url string) []string {
	return []string{"--model=openai:qwen3:8b", "--openai-url=" + url, "--openai-languages=en,de"}
}

// openStream returns a stream to the server at the address, which ends with the test.
func openStream(t *testing.T, address string) *client.Stream {
	t.Helper()
	conn, err := newConn(address, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(func() {
		cancel()
		conn.Close()
	})
	stream, err := client.New(conn).Stream(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func TestALanguageModelGetsTermsAndPlaceholdersAndItsAnswersAreChecked(t *testing.T) {
	inFolder(t, map[string]string{"terms.csv": "en,de\nqueue,Warteschlange\n"})
	url := openaitest.Start(t, openaitest.ExceptProbes(func(c openaitest.Call) {
		if c.Text == "The [1] queue [2] is at X3." && strings.Contains(c.Prompt, `"queue" as "Warteschlange"`) {
			c.Reply("<think>Easy.</think>Here is the translation:\n\n\"Die [1]Warteschlange[2] ist bei X3.\"")
		} else {
			c.Reply("Es kostet 99 Euro.")
		}
	}))
	translate := append([]string{"translate", "--from=en", "--to=de", "--glossary=terms.csv"}, openAIFlags(url)...)
	tarry(t, "<p>The <b>queue</b> is at https://example.com/q.</p>", append(translate, "--format=html")...).
		expect(t, 0, "<p>Die <b>Warteschlange</b> ist bei https://example.com/q.</p>")
	tarry(t, "It costs 12 euros.\n", translate...).expect(t, 0, "It costs 12 euros.\n", "a number that its source lacks")
}

func TestAJobUsesALanguageModelOfTheConfigurationFile(t *testing.T) {
	t.Setenv(openai.KeyVariable, "ours\n")
	t.Setenv("OPENAI_API_KEY", "another program's")
	url := openaitest.Start(t, func(c openaitest.Call) {
		if c.Request.Header.Get("Authorization") != "Bearer ours" {
			c.Fail(http.StatusUnauthorized)
			return
		}
		c.Reply(c.Fields["model"].(string) + " " + c.Prompt)
	})
	settings := "openai_url: " + url + "\nopenai_languages: [en, de]\nopenai_prompt: ./prompt.txt\noffline: true\n" + jobYAML("prefer-old", "")
	inFolder(t, map[string]string{"tarry.yaml": "models: [openai:org/a]\n" + settings, "prompt.txt": "{{.TargetCode}} {{.Text}}", "en/a": "One"})
	tarry(t, "", "check", "tarry.yaml").expectOutput(t, 0, "is valid")
	tarry(t, "", "models", "fetch", "--config=tarry.yaml", "--cache-dir="+t.TempDir()).expectOutput(t, 0, "need no set-up")
	jobs(t, "run", "docs").expectOutput(t, 0, "completed")
	expectFile(t, "de/a", "org/a de One")

	// The job does not take the first model's translation for the second's.
	if err := os.WriteFile("tarry.yaml", []byte("model: [openai:b, openai:org/a]\n"+settings), 0o600); err != nil {
		t.Fatal(err)
	}
	jobs(t, "run", "docs").expectOutput(t, 0, "completed")
	expectFile(t, "de/a", "b de One")
}

func TestALanguageModelServesBesideAnotherEngine(t *testing.T) {
	url := openaitest.Start(t, func(c openaitest.Call) { c.Reply("Hallo.") })
	address, _ := startServe(t, append(openAIFlags(url), uppercaseEngine())...)
	translate := []string{"translate", "--server", address, "--from=en", "--to=de"}
	tarry(t, "Hello.\n", translate...).expect(t, 0, "Hallo.\n")
	tarry(t, "Hello.\n", append(translate, "--model=m")...).expect(t, 0, "HELLO.\n")
}

func TestTheFirstModelTranslatesAPairThatSeveralHave(t *testing.T) {
	flags := openAIFlags(openaitest.Start(t, openaitest.Shout))
	translate, other := []string{"translate", "--from=en", "--to=de"}, []string{"--model=" + builtin.DefaultModel}
	tarry(t, "Thank you.\n", slices.Concat(translate, flags, other)...).expect(t, 0, "THANK YOU.\n")
	tarry(t, "The house is small.\n", slices.Concat(translate, other, flags)...).expect(t, 0, "Das Haus ist klein.\n")
}

func TestAPromptMayComeFromAPipe(t *testing.T) {
	inFolder(t, map[string]string{"a.txt": "One\n"})
	flags := append(openAIFlags(openaitest.Start(t, openaitest.Shout)), "--from=en", "--to=de", "--openai-prompt=/dev/stdin", "a.txt")
	tarry(t, "say {{.Text}}", append([]string{"translate"}, flags...)...).expect(t, 0, "SAY ONE\n")
}

func TestFlagsOfLanguageModelsAreMissingOrNeedless(t *testing.T) {
	inFolder(t, map[string]string{"named.yaml": "models: [{name: a, from: openai:b}]", "bare.yaml": "model: openai:b"})
	t.Setenv("OPENAI_BASE_URL", openaitest.Start(t, func(openaitest.Call) { t.Error("another program's URL was called") }))
	for command, want := range map[string]string{
		"translate --to=de --model=openai:m --openai-languages=en,de":                "--model openai:m needs --openai-url",
		"worker --nats=127.0.0.1:1 --model=openai:m --openai-url=http://127.0.0.1:1": "--model openai:m needs --openai-languages",
		"serve --listen=127.0.0.1:0 --openai-url=http://127.0.0.1:1":                 "--openai-url needs a model of that server",
		"translate --to=de --openai-calls=2":                                         "--openai-calls needs a model of that server",
		"translate --to=de --server=127.0.0.1:1 --openai-calls=2":                    "leave out --openai-calls",
		"check bare.yaml --openai-prompt=absent.txt":                                 "--openai-prompt: open absent.txt",
		"check named.yaml": "list openai:b by itself",
		"check bare.yaml":  "needs --openai-url",
	} {
		tarry(t, "", strings.Fields(command)...).expect(t, 1, "", want)
	}
}

func TestAFleetNamesARevokedKeyOnceNoWorkerIsLeft(t *testing.T) {
	address, broker := startDispatcher(t, "--nats-listen=:0", "--engine-wait=1h", "--fleet-lease=1h")
	var revoked [2]atomic.Bool
	for i := range revoked {
		url := openaitest.Start(t, func(c openaitest.Call) {
			if revoked[i].Load() {
				c.Fail(http.StatusUnauthorized)
			} else {
				openaitest.Shout(c)
			}
		})
		name := fmt.Sprint("worker", i)
		startWorker(t, append(openAIFlags(url), "--nats", broker, "--name", name)...)
		awaitStatus(t, address, name)
	}
	translate := []string{"translate", "--server", address, "--from=en", "--to=de"}
	revoked[0].Store(true)
	tarry(t, "A b.\nC d.\nE f.\nG h.\nI j.\nK l.\n", translate...).expect(t, 0, "A B.\nC D.\nE F.\nG H.\nI J.\nK L.\n")
	revoked[1].Store(true)
	for range 2 {
		tarry(t, "Hello.\n", translate...).expect(t, 1, "", "401 Unauthorized")
	}
}

func TestARequestThatEndsEndsItsCall(t *testing.T) {
	for name, serve := range map[string]func(t *testing.T, flags []string) (address string){
		"locally": func(t *testing.T, flags []string) string {
			address, _ := startServe(t, flags...)
			return address
		},
		"on a worker": func(t *testing.T, flags []string) string {
			address, broker := startDispatcher(t, "--nats-listen=:0")
			startWorker(t, append(flags, "--nats", broker)...)
			awaitStatus(t, address, "openai:qwen3:8b")
			return address
		},
	} {
		t.Run(name, func(t *testing.T) {
			began, ended := make(chan struct{}, 3), make(chan struct{}, 3)
			url := openaitest.Start(t, func(c openaitest.Call) {
				if c.Text != "Slow." {
					openaitest.Shout(c)
					return
				}
				began <- struct{}{}
				c.Hang()
				ended <- struct{}{}
			})
			expectCallsToEnd(t, openStream(t, serve(t, openAIFlags(url))), began, ended)
		})
	}
}

// expectCallsToEnd has a request cancelled, one superseded and one timed out, each while its call is open.
func expectCallsToEnd(t *testing.T, stream *client.Stream, began, ended <-chan struct{}) {
	t.Helper()
	slow := client.Request{ID: "slow", Text: "Slow.", Source: "en", Target: "de", Key: "k", Overlap: tarryv1.Overlap_OVERLAP_PREFER_NEW}
	quick, timed := slow, slow
	quick.Text, timed.Timeout = "Quick.", 2*time.Second
	for _, c := range []struct {
		request client.Request
		end     func() error
		replies []string
	}{
		{slow, func() error { return stream.Cancel(slow.ID) }, []string{""}},
		{slow, func() error { return stream.Submit(t.Context(), quick) }, []string{"", "QUICK."}},
		{timed, func() error { return nil }, []string{""}},
	} {
		if err := stream.Submit(t.Context(), c.request); err != nil {
			t.Fatal(err)
		}
		<-began
		if err := c.end(); err != nil {
			t.Fatal(err)
		}
		select {
		case <-ended:
		case <-time.After(time.Minute): // The engine itself would end the call only later.
			t.Fatal("the call goes on")
		}
		for _, want := range c.replies {
			if reply, err := stream.Recv(); err != nil || reply.Text != want {
				t.Fatalf("got %+v, %v; want %q", reply, err, want)
			}
		}
	}
}
