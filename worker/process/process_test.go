package process

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/worker"
)

// Package server tests the protocol and its faults with real processes.
func TestMain(m *testing.M) {
	enginetest.Main()
	goleak.VerifyTestMain(m)
}

func TestOutputKeepsAStartingProgramAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, fail := context.WithCancelCause(t.Context())
		s := newStderr(zap.NewNop(), time.Minute, fail)
		start := time.Now()
		for range 3 {
			time.Sleep(59 * time.Second)
			_, _ = io.WriteString(s, "still loading\n")
		}
		<-ctx.Done()
		if got, want := time.Since(start), 3*59*time.Second+time.Minute; got != want {
			t.Errorf("it failed after %v, want %v", got, want)
		}
	})
}

func TestStandardErrorIsLoggedInBoundedPieces(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	s := newStderr(zap.New(core), time.Hour, nil)
	_, _ = io.WriteString(s, "one\ntwo\n")
	for range 1024 {
		_, _ = s.Write(bytes.Repeat([]byte("x"), 1024))
	}
	s.close()

	all := logs.All()
	if all[0].Message != "one" || all[1].Message != "two" {
		t.Errorf("logged %q, %q", all[0].Message, all[1].Message)
	}
	for _, entry := range all {
		if len(entry.Message) > 2*maxLogLineBytes {
			t.Errorf("a line of %d bytes", len(entry.Message))
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(enginetest.Ready + "\r\n\n{}\n" + `{"result":{"text":"secret"}}`)
	f.Add(enginetest.Ready + "\n" + enginetest.Ready)
	f.Add(`{"result":secret}`)
	f.Fuzz(func(t *testing.T, output string) {
		offers := 0
		err := newConn(io.Discard).read(strings.NewReader(output), func(worker.Offer) { offers++ })
		if offers > 1 || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%d offers, and the error %v", offers, err)
		}
	})
}

func TestAPanicOnTheReaderEndsTheRunAndIsNotQuoted(t *testing.T) {
	e, err := New(Config{Command: enginetest.UppercaseEngine()})
	if err != nil {
		t.Fatal(err)
	}
	var translating sync.WaitGroup
	defer translating.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	b, _ := worker.NewBatch("m", []worker.Item{{Text: "secret"}}, []int32{0}, func(_ int, r worker.Result) { panic(r.Text) })
	err = e.Run(ctx, func(o worker.Offer) { translating.Go(func() { _ = o.Translate(ctx, b) }) })
	if !strings.Contains(err.Error(), "(*conn).answer") || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("the run ended with: %v", err)
	}
}
