package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/protobuf/encoding/protojson"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	"github.com/tarry/tarry/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A funcEngine is an engine that is only its Translate function.
type funcEngine func(context.Context, *worker.Batch) error

func (funcEngine) Name() string { return "func" }

func (e funcEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	ready(worker.Offer{Slots: 2, Translate: e})
	<-ctx.Done()
	return ctx.Err()
}

// A parent is the other end of a call of Serve.
type parent struct {
	t     *testing.T
	in    *io.PipeWriter
	out   *bufio.Scanner
	ended chan error
}

func startServe(t *testing.T, engine funcEngine) *parent {
	in, toChild := io.Pipe()
	fromChild, out := io.Pipe()
	t.Cleanup(func() { _ = toChild.Close() })
	p := &parent{t: t, in: toChild, out: bufio.NewScanner(fromChild), ended: make(chan error, 1)}
	go func() { p.ended <- Serve(t.Context(), engine, in, out) }()
	if ready := p.next().GetReady(); ready.GetSlots() != 2 {
		t.Fatalf("ready = %v", ready)
	}
	return p
}

func (p *parent) send(line string) { fmt.Fprintln(p.in, line) }

func (p *parent) next() *enginev1.Output {
	p.out.Scan()
	var output enginev1.Output
	if err := protojson.Unmarshal(p.out.Bytes(), &output); err != nil {
		p.t.Fatal(err)
	}
	return &output
}

func TestServeHoldsBackOnlyPatientResultsAndRelaysCancels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startServe(t, func(_ context.Context, b *worker.Batch) (err error) {
			if b.Model != "m" || b.Urgent || !slices.Equal(b.Patience, []int32{0, 9, 9}) {
				t.Errorf("batch of model %s, urgent %v, patience %v", b.Model, b.Urgent, b.Patience)
			}
			for range b.Items {
				item := <-b.Cancelled()
				err = errors.Join(err, b.Answer(item, worker.Result{Text: b.Items[item].Text}))
			}
			return err
		})
		p.send(`{"batch":{"id":7,"model":"m","future":1,"items":[{"text":"0"},{"text":"1","patience":9},{"text":"2","patience":9}]}}`)
		p.send(`{"cancel":{"batch":8}}`)
		p.send(`{"cancel":{"batch":7,"item":3}}`)
		for item, want := range []time.Duration{0, linger, 0} { // the last frees a slot
			start := time.Now()
			for range 2 {
				p.send(fmt.Sprintf(`{"cancel":{"batch":7,"item":%d}}`, item))
			}
			got := p.next().GetResult()
			if got.GetBatch() != 7 || int(got.GetItem()) != item || got.GetText() != fmt.Sprint(item) || time.Since(start) != want {
				t.Errorf("item %d: %v after %v", item, got, time.Since(start))
			}
		}
		_ = p.in.Close()
		if err := <-p.ended; err != nil {
			t.Errorf("at the end of the input: %v", err)
		}
	})
}

func TestServeEndsWithTheCauseOfAFailure(t *testing.T) {
	for line, want := range map[string]string{
		`secret`:                                  "line 1 of its input",
		`{"batch":{"items":[{}]}}`:                "unanswered",
		`{"batch":{"urgent":true,"items":[{}]}}`:  "broken at patience -1",
		`{"batch":{"items":[{"text":"secret"}]}}`: "panic: a value of type string",
	} {
		p := startServe(t, func(_ context.Context, b *worker.Batch) error {
			if text := b.Items[0].Text; text != "" {
				panic(text)
			}
			if b.Urgent {
				return fmt.Errorf("broken at patience %d", b.Patience[0])
			}
			return nil
		})
		p.send(line)
		if err := <-p.ended; err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("after %s: %v, want %q in it", line, err, want)
		}
	}
}
