package native

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"google.golang.org/protobuf/encoding/protojson"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	"github.com/tarry/tarry/internal/testmodel"
	"github.com/tarry/tarry/worker"
)

// start runs an engine until the test ends. died yields what its Run returned.
func start(t *testing.T, cfg Config) (offer worker.Offer, died <-chan error) {
	t.Helper()
	ready, ended := make(chan worker.Offer, 1), make(chan error, 1)
	var running sync.WaitGroup
	running.Go(func() { ended <- New("native", cfg).Run(t.Context(), func(o worker.Offer) { ready <- o }) })
	t.Cleanup(running.Wait)
	select {
	case offer = <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	return offer, ended
}

func tinyDir(t *testing.T) string {
	t.Helper()
	dir, err := testmodel.Bergamot(t.Context(), "enpt")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func batchOf(model, target string, onAnswer func(int, worker.Result), texts ...string) (*worker.Batch, func(int)) {
	var items []worker.Item
	for _, text := range texts {
		items = append(items, worker.Item{Source: "en", Target: target, Text: text})
	}
	return worker.NewBatch(model, items, make([]int32, len(items)), onAnswer)
}

func TestEverySlotGetsEveryAnswerFromSeveralCores(t *testing.T) {
	offer, _ := start(t, Config{Cores: 3, Models: []Model{{Name: "tiny", Dir: tinyDir(t)}}})
	if offer.Slots != 3*slotsPerCore || offer.Backend != "native" || offer.Kernel == "" {
		t.Errorf("the offer is %+v", offer)
	}
	var slots sync.WaitGroup
	for slot := range offer.Slots {
		slots.Go(func() {
			got := make([]worker.Result, 4)
			texts := []string{fmt.Sprintf("I have %d books.", slot+2), "", strings.Repeat(long+" ", 3), "The house is small."}
			b, _ := batchOf("tiny", "pt", func(i int, r worker.Result) { got[i] = r }, texts...)
			if err := offer.Translate(t.Context(), b); err != nil {
				t.Error(err)
			}
			if !strings.Contains(got[0].Text, fmt.Sprint(slot+2, " livros")) || got[1].Text != "" || got[2].Text == "" || got[3].Text != "A casa é pequena." {
				t.Errorf("slot %d got %+v", slot, got)
			}
		})
	}
	slots.Wait()
}

func TestACancelReachesItsRowAlone(t *testing.T) {
	m := tiny(t)
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.models = &modelCache{dirs: map[string]string{"tiny": "dir"}, permanent: map[string]*model{"dir": m}}
		requests := []request{english(m, "", 0), english(m, long, 0), english(m, "The house is small.", 0)}
		got := make([]result, len(requests))
		cancelled := make(chan int)
		go func() {
			if err := r.translate(t.Context(), "tiny", requests, cancelled, func(i int, res result) { got[i] = res }); err != nil {
				t.Error(err)
			}
		}()
		cancelled <- 0 // It has been answered, and has no row.
		cancelled <- 1
		synctest.Wait()
		for r.turn() {
			continue
		}
		synctest.Wait()
		if got[0].Err != nil || !errors.Is(got[1].Err, errCancelled) || got[2].Text != "A casa é pequena." {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAModelThatCannotBeLoadedFailsOnlyItsSentences(t *testing.T) {
	dir := randomDir(t)
	offer, _ := start(t, Config{Models: []Model{{Name: "gone", Dir: dir, OnDemand: true}}})
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	var got worker.Result
	b, _ := batchOf("gone", "de", func(_ int, r worker.Result) { got = r }, short)
	if err := offer.Translate(t.Context(), b); err != nil || got.Err == nil || !strings.HasPrefix(got.Err.Error(), "the model gone cannot be loaded: ") {
		t.Errorf("got %v and %+v", err, got)
	}
}

func TestAPanicOnACoreEndsTheRun(t *testing.T) {
	offer, died := start(t, Config{Cores: 2, Models: []Model{{Name: "m", Dir: randomDir(t)}}})
	b, _ := batchOf("m", "de", func(int, worker.Result) { panic("a fault") }, short)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		if err := <-died; err == nil || !strings.Contains(err.Error(), "panicked: a fault") {
			t.Errorf("Run returned %v", err)
		}
	}()
	if err := offer.Translate(ctx, b); !errors.Is(err, context.Canceled) {
		t.Errorf("Translate returned %v", err)
	}
}

func TestABadConfigIsNamed(t *testing.T) {
	missing := []Model{{Name: "m", Dir: t.TempDir()}}
	for want, cfg := range map[string]Config{
		"needs a model":  {},
		"not -1":         {Models: missing, Cores: -1},
		"not 513":        {Models: missing, Cores: maxCores + 1},
		"keep -1 models": {Models: missing, MaxLoaded: -1},
		missing[0].Dir:   {Models: missing},
	} {
		if err := New("native", cfg).Run(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestServeSpeaksTheEngineProtocolUntilItsInputEnds(t *testing.T) {
	// Serve tunes the whole process.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	cfg := Config{Cores: 1, Models: []Model{{Name: "tiny", Dir: tinyDir(t)}}}
	in, toEngine := io.Pipe()
	fromEngine, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- Serve(t.Context(), cfg, in, out)
		out.Close()
	}()
	lines := bufio.NewReader(fromEngine)
	next := func() *enginev1.Output {
		line, _ := lines.ReadBytes('\n')
		var message enginev1.Output
		if err := protojson.Unmarshal(line, &message); err != nil {
			t.Fatal(err)
		}
		return &message
	}
	if ready := next().GetReady(); ready.GetReservedSlots() == 0 || ready.GetModels()[0].GetPairs()[0].GetTarget() != "pt" {
		t.Errorf("it offers %v", ready)
	}
	fmt.Fprintln(toEngine, `{"batch": {"id": 7, "model": "tiny", "items": [{"source": "en", "target": "pt", "text": "The house is small."}]}}`)
	if result := next().GetResult(); result.GetBatch() != 7 || result.GetText() != "A casa é pequena." {
		t.Errorf("the result is %v", result)
	}
	toEngine.Close()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
