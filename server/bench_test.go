package server

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"strconv"
	"testing"
	"time"

	"google.golang.org/grpc"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/worker"
)

const (
	benchText = "The committee met on Tuesday to discuss the budget for the coming year."
	// markedText has digits and signs, and so misses the shortcut that package text has for plain sentences.
	markedText = "The committee met on 3 May (a Tuesday) to discuss next year's budget."
)

// An idleEngine gives each text back as it is, or if it is stuck gives nothing.
type idleEngine struct{ stuck bool }

func (idleEngine) Name() string { return "idle" }

func (e idleEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	ready(worker.Offer{
		Slots:  2,
		Models: []worker.Model{{Name: "m", Pairs: []worker.Pair{{Source: "en", Target: "de"}}}},
		Translate: func(ctx context.Context, b *worker.Batch) (err error) {
			if e.stuck {
				<-ctx.Done()
			}
			for i, item := range b.Items {
				err = errors.Join(err, b.Answer(i, worker.Result{Text: item.Text}))
			}
			return err
		},
	})
	<-ctx.Done()
	return nil
}

// echo is the least that a gRPC server can do with the same messages.
type echo struct {
	tarryv1.UnimplementedTranslationServiceServer
}

func (echo) Translate(stream translateStream) error {
	for {
		in, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = stream.Send(&tarryv1.TranslateResponse{Id: in.GetSubmit().GetId(), Text: in.GetSubmit().GetText()})
		}
		if err != nil {
			return err
		}
	}
}

// pump times n requests on one stream, sent as fast as it takes them.
func pump(s stream, text string, n int, patience int32) time.Duration {
	start := time.Now()
	go func() {
		for i := range n {
			_ = s.Send(submitMessage(&tarryv1.Submit{Id: strconv.Itoa(i), Text: text, Target: "de", Patience: &patience}))
		}
		_ = s.CloseSend() // Recv reports a broken stream
	}()
	for range n {
		if r := s.recv(); len(r.GetText()) != len(text) {
			s.t.Fatalf("reply = %v", r)
		}
	}
	return time.Since(start)
}

// BenchmarkOverhead reports requests a second with an engine that does no translating, as a
// ratio to those of a bare echo. The client shares the process.
func BenchmarkOverhead(b *testing.B) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	bare := grpc.NewServer()
	tarryv1.RegisterTranslationServiceServer(bare, echo{})
	go bare.Serve(listener) //nolint:errcheck // A failure shows as a broken stream.
	defer bare.Stop()

	for _, c := range []struct {
		name, text string
		engines    []worker.Engine
		patience   int32
	}{
		{"inside", benchText, []worker.Engine{idleEngine{}}, 0},
		{"inside-marked", markedText, []worker.Engine{idleEngine{}}, 0},
		{"inside-grouped", benchText, []worker.Engine{idleEngine{}}, 1_000_000},
		{"child", benchText, engineOf(enginetest.UppercaseEngine()), 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			tarry := serve(b, Config{Engines: c.engines, CacheBytes: -1})
			baseline := (&testServer{t: b, address: listener.Addr().String()}).dial()
			const each = 100_000
			var ours, theirs time.Duration
			for b.Loop() {
				theirs += pump(tarry.openOn(baseline), c.text, each, c.patience)
				ours += pump(tarry.open(), c.text, each, c.patience)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(each*b.N)/ours.Seconds(), "tarry/s")
			b.ReportMetric(float64(each*b.N)/theirs.Seconds(), "echo/s")
			b.ReportMetric(theirs.Seconds()/ours.Seconds(), "ratio")
		})
	}
}

// BenchmarkWaitingMemory reports the live heap for each waiting request of one sentence,
// beyond its text, as a ratio to 1 KiB.
func BenchmarkWaitingMemory(b *testing.B) {
	const n = 90_000
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	ts := serve(b, Config{Engines: []worker.Engine{idleEngine{stuck: true}}, StreamWindow: 2 * n, StreamWindowBytes: 1 << 30})
	var each float64
	for b.Loop() {
		s := ts.open()
		s.sync()
		before := live()
		for i := range n {
			s.send(submitMessage(&tarryv1.Submit{Id: strconv.Itoa(i), Text: benchText, Target: "de"}))
		}
		s.sync()
		each = max(each, (live()-before)/n-float64(len(benchText)))
		s.abort()
		ts.untilWaiting(0)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(each, "B/sentence")
	b.ReportMetric(each/1024, "ratio")
}
