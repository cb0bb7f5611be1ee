package openai

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testKey      = "sk-hush"
	bulkPatience = 1_000_000
)

func configFor(url string) Config {
	prompt, _ := ReadPrompt("") // Another test reads the default.
	return Config{
		Prompt: prompt, URL: url, Key: testKey, Models: []string{"m"}, Languages: []string{"en,de"}, Calls: DefaultCalls,
		StartTimeout: 2 * time.Minute, BatchTimeout: 2 * time.Minute,
	}
}

// A rig is the engine in a pool. Its test fails if the log has the key, or the word "secret".
type rig struct {
	*worker.Pool
	live chan bool // each change of the engine's state
}

func tryStart(t *testing.T, cfg Config, adjust func(*engine, *worker.Config)) (*rig, error) {
	t.Helper()
	core, logs := observer.New(zap.DebugLevel)
	e, err := New(cfg, zap.New(core))
	if err != nil {
		return nil, err
	}
	r := &rig{live: make(chan bool, 1000)}
	poolConfig := worker.Config{
		Engines: []worker.Engine{e}, Queue: scheduler.Config{MaxQueued: 1000}, Logger: zap.New(core),
		BatchTimeout: cfg.BatchTimeout, EngineWait: time.Minute,
		OnChange: func(engines []worker.Status) { r.live <- engines[0].Live },
	}
	if adjust != nil {
		adjust(e.(*engine), &poolConfig)
	}
	r.Pool, err = worker.Start(t.Context(), poolConfig)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() {
		r.Close()
		for _, entry := range logs.All() {
			expectNoSecret(t, fmt.Sprint(entry.Message, entry.ContextMap()))
		}
	})
	r.await(true)
	return r, nil
}

func start(t *testing.T, cfg Config, adjust func(*engine, *worker.Config)) *rig {
	t.Helper()
	r, err := tryStart(t, cfg, adjust)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// await returns once the engine has come up, or gone down.
func (r *rig) await(live bool) {
	for <-r.live != live {
		continue
	}
}

func (r *rig) submit(t *testing.T, model string, patience int32, texts ...string) (*worker.Ticket, <-chan worker.Outcome) {
	t.Helper()
	done := make(chan worker.Outcome, len(texts))
	ticket, err := r.Submit(t.Context(), worker.Work{
		Terms: scheduler.Terms{Model: Prefix + model, Patience: patience}, Pair: worker.Pair{Source: "en", Target: "de"},
		Texts: texts, Done: func(_ int, outcome worker.Outcome) { done <- outcome },
	})
	if err != nil {
		t.Fatal(err)
	}
	return ticket, done
}

func (r *rig) translate(t *testing.T, text string) worker.Outcome {
	t.Helper()
	_, done := r.submit(t, "m", 0, text)
	return <-done
}

func (r *rig) expectRestarts(t *testing.T, want int) {
	t.Helper()
	if got := r.Status()[0].Restarts; got != want {
		t.Errorf("the engine was restarted %d times, want %d", got, want)
	}
}

func expectText(t *testing.T, got worker.Outcome, want string) {
	t.Helper()
	if got.Text != want || got.Err != nil {
		t.Errorf("got %q, %v; want %q", got.Text, got.Err, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want %q", err, want)
	}
	expectNoSecret(t, err.Error())
}

func expectNoSecret(t *testing.T, s string) {
	t.Helper()
	if strings.Contains(s, "hush") || strings.Contains(s, "secret") {
		t.Errorf("the key or a user's text is in %q", s)
	}
}
