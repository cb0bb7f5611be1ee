package lines

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/internal/loopback"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/process"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	m.Run()
}

// events is a Sink that tells of each call.
type events chan string

func (e events) Progress(bytes int) { e <- fmt.Sprint(bytes, " bytes") }

func (e events) Write(_ Piece, reply client.Reply) error {
	e <- reply.Text
	return nil
}

func (e events) Finish() error {
	e <- "finish"
	return nil
}

func TestProgressDoesNotWaitForAnEarlierLine(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	engine, err := process.New(process.Config{Command: fake.Command()})
	if err != nil {
		t.Fatal(err)
	}
	srv, err := server.Start(ctx, server.Config{Engines: []worker.Engine{engine}})
	if err != nil {
		t.Fatal(err)
	}
	defer srv.Shutdown()

	sink := make(events, 8)
	input := Input{Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("Slow.\nVery quick.\n")), nil }}
	go func() {
		sink <- fmt.Sprint(loopback.With(srv.Register, func(conn grpc.ClientConnInterface) error {
			return Translate(ctx, client.New(conn), client.Request{Target: "de"}, []Input{input}, sink)
		}))
	}()
	expect := func(wants ...string) {
		t.Helper()
		for _, want := range wants {
			if got := <-sink; got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}

	answers := map[string]func(){} // the lines come in one batch or two, in either order
	for len(answers) < 2 {
		batch := fake.Batch()
		for i, text := range batch.Texts() {
			answers[text] = func() { fake.AnswerItem(batch, i) }
		}
	}
	answers["Very quick."]()
	expect("12 bytes")
	answers["Slow."]()
	expect("6 bytes", "SLOW.", "VERY QUICK.", "finish", "<nil>")
}
