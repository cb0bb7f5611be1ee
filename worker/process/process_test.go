package process

import (
	"bytes"
	"context"
	"io"
	"strings"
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
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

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
