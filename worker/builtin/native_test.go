package builtin

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	"github.com/tarry/tarry/internal/native"
	"github.com/tarry/tarry/internal/testmodel"
	"github.com/tarry/tarry/worker"
)

// startNative runs the native engine until the test ends, and returns its offer.
func startNative(t *testing.T, cfg native.Config) (offer worker.Offer) {
	t.Helper()
	ready, ended := make(chan worker.Offer, 1), make(chan error, 1)
	var running sync.WaitGroup
	running.Go(func() { ended <- inProcessEngine{cfg: cfg}.Run(t.Context(), func(o worker.Offer) { ready <- o }) })
	t.Cleanup(running.Wait)
	select {
	case offer = <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	return offer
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
	const long = "The committee will meet again next week to discuss the budget, and its members hope to agree before the summer."
	offer := startNative(t, native.Config{Cores: 3, Models: []native.Model{{Name: "tiny", Dir: tinyDir(t)}}})
	if offer.Slots != 3*native.BatchesPerCore || offer.Backend != "native" || offer.Kernel == "" {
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

func TestServeNativeSpeaksTheEngineProtocolUntilItsInputEnds(t *testing.T) {
	// ServeNative tunes the whole process.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	argument, err := json.Marshal(native.Config{Cores: 1, Models: []native.Model{{Name: "tiny", Dir: tinyDir(t)}}})
	check(t, err)
	in, toEngine := io.Pipe()
	fromEngine, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- ServeNative(t.Context(), string(argument), in, out)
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
